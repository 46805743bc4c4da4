import { databasesAsOne, mainFilesOf } from '../../shared/databases.ts'
import type { WirePath } from '../../shared/files.ts'
import type { PlannedFile, Restore } from '../../shared/plan.ts'
import { isOutsideWorkspace } from '../paths.ts'
import type { SelectionModel } from '../review/selection.ts'

/** What the user should know about the files as they are ticked now. */
export interface Consequences {
  /** Indexes of the conflicts that stay as they are. */
  conflicts: number[]
  /** The same conflicts as files, of which a database is one. */
  conflicted: PlannedFile[]
  /** The ticked databases that lose rows which the agent's job wrote. */
  newerRows: WirePath[]
  /** The ticked files that may exist nowhere else. */
  onlyCopies: PlannedFile[]
  /** The files that lose an outside change. */
  replaced: PlannedFile[]
  outsideWorkspace: PlannedFile[]
}

/** Whose outside changes these files have. One with an unknown author may be the user's. */
export function whoseChanges(files: PlannedFile[]): NonNullable<Restore['replacedWhose']> {
  const authors = files.flatMap((file) => file.authors).filter(({ kind }) => kind === 'outside' || kind === 'unknown')
  const ofChats = authors.filter((author) => author.kind === 'outside' && author.session).length
  return ofChats === 0 ? 'yours' : ofChats === authors.length ? 'other-chat' : 'both'
}

export function consequencesOf(selection: SelectionModel): Consequences {
  const { files, onlyCopies } = selection
  const mains = mainFilesOf(selection)
  const isTicked = (index: number): boolean => selection.tick(index) !== 'off'
  const ticked = (matches: (file: PlannedFile, index: number) => unknown): PlannedFile[] => {
    const matching = files.filter((file, index) => isTicked(index) && matches(file, index))
    return databasesAsOne(matching, mains)
  }
  // Bringing back a deleted file overwrites nothing.
  const isReplaced = ({ before }: PlannedFile, index: number): boolean =>
    !onlyCopies.has(index) && selection.replacesYours(index) && before.kind !== 'absent'
  const conflicts = files.flatMap((file, index) => (file.conflict && !isTicked(index) ? index : []))
  const conflicted = conflicts.map((index) => files[index]!)
  return {
    conflicts,
    conflicted: databasesAsOne(conflicted, mains),
    newerRows: ticked((_, index) => selection.unitOf(index)?.hasNewerRows),
    onlyCopies: ticked((_, index) => onlyCopies.has(index)),
    replaced: ticked(isReplaced),
    outsideWorkspace: ticked(({ path }) => isOutsideWorkspace(path)),
  }
}
