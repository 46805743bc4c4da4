import { homedir } from 'node:os'
import { isAbsolute, join, relative, resolve, sep } from 'node:path'

export const expandHome = (path: string): string => (/^~($|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : path)

/** A path as the engine spells it: relative to the workspace with `/`, or absolute outside it. */
export function wirePath(workspace: string, path: string): string {
  const absolute = resolve(workspace, path)
  const inside = relative(workspace, absolute)
  const outside = inside.split(sep)[0] === '..' || isAbsolute(inside)
  return (outside ? absolute : inside).split(sep).join('/')
}
