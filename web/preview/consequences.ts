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
  const consequences: Consequences = {
    conflicts: [],
    conflicted: [],
    newerRows: [],
    onlyCopies: [],
    replaced: [],
    outsideWorkspace: [],
  }
  selection.files.forEach((file, index) => {
    if (selection.tick(index) === 'off') {
      if (file.conflict) {
        consequences.conflicts.push(index)
        consequences.conflicted.push(file)
      }
      return
    }
    if (selection.onlyCopies.has(index)) consequences.onlyCopies.push(file)
    // Bringing back a deleted file overwrites nothing.
    else if (selection.replacesYours(index) && file.before.kind !== 'absent') consequences.replaced.push(file)
    if (selection.unitOf(index)?.hasNewerRows) consequences.newerRows.push(file)
    if (isOutsideWorkspace(file.path)) consequences.outsideWorkspace.push(file)
  })
  const mains = mainFilesOf(selection)
  return {
    conflicts: consequences.conflicts,
    conflicted: databasesAsOne(consequences.conflicted, mains),
    newerRows: databasesAsOne(consequences.newerRows, mains),
    onlyCopies: databasesAsOne(consequences.onlyCopies, mains),
    replaced: databasesAsOne(consequences.replaced, mains),
    outsideWorkspace: databasesAsOne(consequences.outsideWorkspace, mains),
  }
}
