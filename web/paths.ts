import type { WirePath } from '../shared/files.ts'

export { visibleCharacter, visibleName } from '../shared/text/format.ts'

/** Identifies a path. Two names that are not UTF-8 can display alike, so their bytes decide. */
export const pathKey = (path: WirePath): string => (path.pathBytes ? `\0${path.pathBytes}` : path.path)

export const wirePath = ({ path, pathBytes }: WirePath): WirePath => (pathBytes ? { path, pathBytes } : { path })

export const isOutsideWorkspace = (path: string): boolean => /^(\/|[A-Za-z]:[\\/])/.test(path)

export const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1)

/** A path's folder with its closing slash, or an empty string for a path at the top. */
export const folderName = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1)
