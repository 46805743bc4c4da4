import { homedir } from 'node:os'
import { isAbsolute, join, relative, resolve, sep } from 'node:path'

export const expandHome = (path: string): string => (/^~($|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : path)

export function isOutside(folder: string, path: string): boolean {
  const inside = relative(folder, path)
  return inside.split(sep)[0] === '..' || isAbsolute(inside)
}

/** A path as the engine spells it: relative to the workspace with `/`, or absolute outside it. */
export function wirePath(workspace: string, path: string): string {
  const absolute = resolve(workspace, path)
  return (isOutside(workspace, absolute) ? absolute : relative(workspace, absolute)).split(sep).join('/')
}
