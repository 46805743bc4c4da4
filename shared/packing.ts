// How a list of files travels to the browser. Thousands of files share their authors and flags, and receiving a copy
// for each takes the page longer than drawing the list does.
import type { Comparison, FileChange } from './files.ts'
import type { Result } from './refusal.ts'

type Own = 'path' | 'before' | 'after' | 'added' | 'removed'
/** A regular file is `[content, size, mode]`. */
type Side = FileChange['before'] | [string, number, number]
type Row = [path: string, before: Side, after: Side, added: number, removed: number, common: number]

type Packed = Omit<Comparison, 'files'> & { rows: Row[]; common: Omit<FileChange, Own>[] }

const listsFiles = (endpoint: string): boolean => endpoint === 'plan' || endpoint === 'compare'

const packSide = (side: FileChange['before']): Side =>
  side.kind === 'file' ? [side.content, side.size, side.mode] : side

const unpackSide = (side: Side): FileChange['before'] =>
  Array.isArray(side) ? { kind: 'file', content: side[0], size: side[1], mode: side[2] } : side

export function packReply(endpoint: string, reply: Result<unknown>): Result<unknown> {
  if (!reply.ok || !listsFiles(endpoint)) return reply
  const { files, ...rest } = reply.value as Comparison
  const indexes = new Map<string, number>()
  const common: Packed['common'] = []
  const rows = files.map(({ path, before, after, added, removed, ...others }): Row => {
    const key = JSON.stringify(others)
    const index = indexes.get(key) ?? common.push(others) - 1
    indexes.set(key, index)
    return [path, packSide(before), packSide(after), added, removed, index]
  })
  return { ok: true, value: { ...rest, rows, common } satisfies Packed }
}

export function unpackReply(endpoint: string, reply: Result<unknown>): Result<unknown> {
  if (!reply.ok || !listsFiles(endpoint)) return reply
  const { rows, common, ...rest } = reply.value as Packed
  const files = rows.map(([path, before, after, added, removed, index]) =>
    Object.assign({ path, before: unpackSide(before), after: unpackSide(after), added, removed }, common[index]),
  )
  return { ok: true, value: { ...rest, files } satisfies Comparison }
}
