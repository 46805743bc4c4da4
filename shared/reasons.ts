// Why a path stays as it is, in English. The sentences are the engine's, so that the terminal says the same.
import type { LeftCause, LeftPath } from './files.ts'
import type { Conflict } from './plan.ts'
import { CAUSES, REASONS } from './wire.ts'

/** A few words with no full stop, and a sentence on what the user can do. */
export type Explanation = [why: string, next: string]

/** One language's sentences. */
export interface ReasonTexts {
  reasons: Record<LeftPath['reason'], Explanation>
  causes: Record<LeftCause, (by: string | undefined) => Explanation>
}

const filledIn =
  ([why, next]: Explanation) =>
  (by: string | undefined): Explanation => [
    why.replace(/\{by\|(.*?)\}/, (_, otherWords: string) => by ?? otherWords),
    next,
  ]

export const ENGLISH_REASONS: ReasonTexts = {
  reasons: REASONS,
  causes: Object.fromEntries(
    Object.entries(CAUSES).map(([cause, sentences]) => [cause, filledIn(sentences)]),
  ) as ReasonTexts['causes'],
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
