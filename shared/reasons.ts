// Why a path stays as it is, in English. The commands and the browser both say it with these sentences.
import type { LeftCause, LeftPath } from './files.ts'
import type { Conflict } from './plan.ts'

/** A few words with no full stop, and a sentence on what the user can do. */
export type Explanation = [why: string, next: string]

/** One language's sentences. */
export interface ReasonTexts {
  reasons: Record<LeftPath['reason'], Explanation>
  causes: Record<LeftCause, (by: string | undefined) => Explanation>
}

export const ENGLISH_REASONS: ReasonTexts = {
  reasons: {
    'too-large': ['Too large', 'Raise maxFileBytes in the plugin’s settings to cover it.'],
    unreadable: ['Could not be read', 'Check its permissions.'],
    changing: ['Was still being written', 'It is captured once the program writing it stops.'],
    budget: ['Git-ignored and over the budget', 'List build output in .filesnapignore to make room.'],
    reduced: ['The workspace is too large', 'Raise maxEntries, or list large folders in .filesnapignore.'],
    dependency: ['Dependencies or cache', 'Reinstall or rebuild it after a rewind.'],
    excluded: ['Excluded by .filesnapignore', 'Remove its rule to cover it.'],
    purged: ['Purged from the store', 'Its earlier contents cannot be brought back.'],
    special: ['Socket, pipe or device', 'It has no contents to keep.'],
    'own-data': ['The store or the dsh home', 'A rewind never changes it.'],
    'version-control': ['Version control', 'A rewind never changes it.'],
    unvisited: ['Not looked at', 'The capture did not reach this path.'],
    blocked: ['Something that stays is in its way', 'Move that out of the way and rewind again.'],
  },
  causes: {
    open: (by = 'another program') => [`Open in ${by}`, 'Stop that program, then restore the files again.'],
    database: (by = 'another part') => [
      `Part of a database of which ${by} stays`,
      'A database goes back whole or not at all.',
    ],
    repository: (by) => [
      by === undefined ? 'A repository that was cloned or moved here since' : `A repository that is now at ${by}`,
      'It stays whole, with its commits. Move or delete it yourself if you want to.',
    ],
    move: (by = 'its other half') => [`Half of a move, and ${by} stays`, 'A move goes back whole or not at all.'],
    'only-copy': () => [
      'Moved here, and the point has no copy of it',
      'Move it back yourself, or choose it by name to have it removed.',
    ],
    vanished: () => [
      'Gone, and the point has no copy of it',
      'If it was moved, check that it is not among the files to delete.',
    ],
  },
}

/** Each completes "Conflict: …". */
export const ENGLISH_CONFLICTS: Record<Conflict, string> = {
  overlap: 'the same lines were changed on both sides',
  binary: 'both sides changed this file, and it cannot be merged by line',
  'edited-and-deleted': 'one side edited this file, and the other does not have it',
  kind: 'the two sides are different kinds of file',
  'changed-since': 'this file has changed again since',
}

/** A cause says more than its reason, so it wins. */
export function explainLeft(
  { reason, cause, by }: Pick<LeftPath, 'reason' | 'cause' | 'by'>,
  { reasons, causes }: ReasonTexts = ENGLISH_REASONS,
): Explanation {
  return cause ? causes[cause](by) : reasons[reason]
}
