// The rows of a file's history.
import type { Author, Comparison, WirePath } from '../../shared/files.ts'
import type { FileVersion } from '../../shared/timeline.ts'
import { pathKey, wirePath } from '../paths.ts'

/** What happened to one file between two points. */
export interface Entry {
  from: string
  /** The later point is missing until a capture has followed the change. */
  to?: string
  at: number
  change: 'create' | 'modify' | 'move' | 'delete'
  /** Where the file was before and after. A side on which it did not exist is missing. */
  before?: WirePath
  after?: WirePath
  authors: Author[]
  /** The key of the turn during which the change happened. */
  turn?: string
  step?: number
  elsewhere?: FileVersion['elsewhere']
  /** The background job that ran during the last of the changes. */
  job?: string
}

/**
 * Makes the entries, oldest first. Changes between the same two points become one, since only a point can be restored.
 */
export function entriesOf(versions: FileVersion[]): Entry[] {
  const inTime = versions.toSorted((a, b) => a.at - b.at)
  return [...Map.groupBy(inTime, ({ from }) => from).values()].flatMap((group): Entry | [] => {
    const [first, last] = [group[0]!, group.at(-1)!]
    const before = first.movedFrom ?? (first.before.kind === 'absent' ? undefined : first.path)
    const after = last.after.kind === 'absent' ? undefined : last.path
    // The file came and went between two points, so neither holds it.
    if (!before && !after) return []
    const change = !before ? 'create' : !after ? 'delete' : pathKey(before) === pathKey(after) ? 'modify' : 'move'
    const turn = group.map(({ turn, author }) => turn ?? ('turn' in author ? author.turn : undefined)).findLast(Boolean)
    const { to, at, step, job } = last
    const authors = group.map(({ author }) => author)
    const elsewhere = group.findLast((version) => version.elsewhere)?.elsewhere
    return { from: first.from, to, at, change, before, after, authors, turn, step, elsewhere, job }
  })
}

/** The change that the disk has and the history lacks, such as a delete by hand since the last capture. */
export function uncaptured(path: WirePath, from: string, since: Comparison, last?: FileVersion): FileVersion[] {
  const file = since.files.find((file) => pathKey(file) === pathKey(path))
  if (!file) return []
  const moved = file.change === 'delete' && file.renamePair !== undefined ? since.files[file.renamePair] : undefined
  const { after, authors } = moved ?? file
  if (JSON.stringify(after) === JSON.stringify(last?.after) && !moved) return []
  const where = moved ? { path: wirePath(moved), movedFrom: path } : { path }
  return [{ ...where, before: file.before, after, author: authors.at(-1) ?? { kind: 'outside' }, at: Date.now(), from }]
}

export const isRestore = ({ authors }: Entry): boolean => authors.every(({ kind }) => kind === 'restore')

export const pathsOf = ({ before, after }: Entry): WirePath[] => [before ?? [], after ?? []].flat()
