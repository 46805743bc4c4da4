// Which of a comparison's files the review lists, and what they add up to.
import type { FileChange, WirePath } from '../../../shared/files.ts'
import type { Counts } from '../../../shared/timeline.ts'
import { pathKey } from '../../paths.ts'

/** `renamePair` is an index into the list, so it is worked out again. A half that is left alone is no rename. */
function keepOnly(files: readonly FileChange[], isKept: (file: FileChange) => boolean): readonly FileChange[] {
  const kept = files.filter(isKept)
  if (kept.length === files.length) return files
  const indexes = new Map(kept.map((file, index) => [file, index]))
  return kept.map((file) =>
    file.renamePair === undefined ? file : { ...file, renamePair: indexes.get(files[file.renamePair]!) },
  )
}

export function onlyPaths(files: readonly FileChange[], paths: readonly WirePath[]): readonly FileChange[] {
  const keys = new Set(paths.map(pathKey))
  return keepOnly(files, (file) => keys.has(pathKey(file)))
}

const isOthers = ({ authors }: FileChange): boolean =>
  authors.length > 0 && authors.every(({ kind }) => kind === 'outside')

/** Leaves out the files that only others changed, as a turn's counts do. */
export const withoutOthers = (files: readonly FileChange[]): readonly FileChange[] =>
  keepOnly(files, (file) => !isOthers(file) || (file.renamePair !== undefined && !isOthers(files[file.renamePair]!)))

/** A move is one file, with only its edited lines. */
export function countsOf(files: readonly FileChange[]): Counts {
  const counts = { files: 0, added: 0, removed: 0 }
  for (const file of files) {
    const isMoved = file.renamePair !== undefined
    if (isMoved && file.change !== 'create') continue
    const [added, removed] = isMoved ? (file.renameLines ?? [0, 0]) : [file.added, file.removed]
    counts.files += 1
    counts.added += added
    counts.removed += removed
  }
  return counts
}
