import type { PlannedFile } from '../../shared/plan.ts'
import { isOutsideWorkspace } from '../paths.ts'
import type { SelectionModel } from '../review/selection.ts'

/** What the user should know about the files as they are ticked now. */
export interface Consequences {
  /** Indexes of the conflicts that stay as they are. */
  conflicts: number[]
  /** The ticked files that may exist nowhere else. */
  onlyCopies: PlannedFile[]
  /** The files that lose a change which is the user's, or may be. */
  replaced: PlannedFile[]
  outsideWorkspace: PlannedFile[]
}

export function consequencesOf(selection: SelectionModel): Consequences {
  const consequences: Consequences = {
    conflicts: [],
    onlyCopies: [],
    replaced: [],
    outsideWorkspace: [],
  }
  selection.files.forEach((file, index) => {
    if (selection.tick(index) === 'off') {
      if (file.conflict) consequences.conflicts.push(index)
      return
    }
    if (selection.onlyCopies.has(index)) consequences.onlyCopies.push(file)
    // Bringing back a deleted file overwrites nothing.
    else if (selection.replacesYours(index) && file.before.kind !== 'absent') consequences.replaced.push(file)
    if (isOutsideWorkspace(file.path)) consequences.outsideWorkspace.push(file)
  })
  return consequences
}
