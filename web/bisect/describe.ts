import type { Bisection } from '../../shared/bisect.ts'
import { notesOn } from '../../shared/text/bisect.ts'
import { describeChange, describeMoment } from '../../shared/text/subjects.ts'
import type { Search } from './model.ts'
import { text } from './text.ts'

/** The part of the result's headline that comes before the command. */
export function headline({ outcome, turn, step, suspects = [], fileCount, withTest, wasInterrupted }: Search): string {
  if (wasInterrupted) return text.interrupted
  if (outcome === 'running') return text.searching
  if (outcome === 'cancelled') return text.cancelled
  if (outcome === 'error') return text.stopped
  if (outcome !== 'found' || fileCount === 0) return text.noAnswer
  if (turn === undefined) return suspects.length > 0 ? text.severalBroke(suspects) : text.otherBroke
  if (withTest) return text.testChanged(describeChange({ turn, step }))
  return step === undefined ? text.turnBroke(turn) : text.stepBroke(`${turn}.${step}`)
}

/** What the user has to know besides the headline. */
export function explain(bisection: Bisection): string[] {
  const { turn, good, bad, fileCount } = bisection
  const between = good && bad && turn === undefined ? [text.between(describeMoment(good), describeMoment(bad))] : []
  return [...between, ...(fileCount === 0 ? [text.flaky] : []), ...notesOn(bisection)]
}
