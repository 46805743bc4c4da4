import { linesOf, type FileEntry } from '../entries.ts'
import type { LineCounts } from '../selection.ts'

export interface Total extends LineCounts {
  files: number
}

function isOthers({ file, source }: FileEntry): boolean {
  const authors = [...file.authors, ...(source?.authors ?? [])]
  return authors.length > 0 && authors.every(({ kind }) => kind === 'outside')
}

/** A turn's counts leave out the files that only others changed, so those are added up apart. */
export function totalsOf(entries: readonly FileEntry[]): { own: Total; others: Total } {
  const totals = { own: { files: 0, added: 0, removed: 0 }, others: { files: 0, added: 0, removed: 0 } }
  for (const entry of entries) {
    const total = isOthers(entry) ? totals.others : totals.own
    const { added, removed } = linesOf(entry)
    total.files++
    total.added += added
    total.removed += removed
  }
  return totals
}
