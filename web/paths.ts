import type { WirePath } from '../shared/files.ts'

/** Identifies a path. Two names that are not UTF-8 can display alike, so their bytes decide. */
export const pathKey = (path: WirePath): string => (path.pathBytes ? `\0${path.pathBytes}` : path.path)

export const wirePath = ({ path, pathBytes }: WirePath): WirePath => (pathBytes ? { path, pathBytes } : { path })

export const isOutsideWorkspace = (path: string): boolean => /^(\/|[A-Za-z]:[\\/])/.test(path)

export const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1)

/** With its closing slash, or empty at the top. */
export const folderName = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1)

/** A control character's picture (␊), or else the character's code. */
export function visibleCharacter(character: string): string {
  const code = character.charCodeAt(0)
  return code < 0x20 ? String.fromCharCode(0x2400 + code) : `‹U+${code.toString(16).toUpperCase().padStart(4, '0')}›`
}

/** Spells out the characters of a name that are invisible or would reorder it. */
export const visibleName = (name: string): string =>
  name.replace(/[\p{Cc}\p{Bidi_Control}\u200b\ufeff]/gu, visibleCharacter)
