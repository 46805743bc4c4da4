import type { Bisection } from '../../shared/bisect.ts'
import { describeMoment } from '../../shared/text/subjects.ts'
import type { Search } from './model.ts'
import { text } from './text.ts'

/** The part of the result's headline that comes before the command. */
export function headline({ outcome, turn, step, suspects = [], fileCount, wasInterrupted }: Search): string {
  if (wasInterrupted) return text.interrupted
  if (outcome === 'running') return text.searching
  if (outcome === 'cancelled') return text.cancelled
  if (outcome === 'error') return text.stopped
  if (outcome !== 'found' || fileCount === 0) return text.noAnswer
  if (turn === undefined) return suspects.length > 0 ? text.severalBroke(suspects) : text.otherBroke
  return step === undefined ? text.turnBroke(turn) : text.stepBroke(`${turn}.${step}`)
}

/** What the user has to know when no turn is named. */
export function explain({ outcome, turn, good, bad, fileCount, trials, lent }: Bisection): string[] {
  if (outcome === 'passes') return [text.passes]
  if (outcome === 'untestable') return [text.untestable]
  if (good && bad && turn === undefined) {
    return [text.between(describeMoment(good), describeMoment(bad)), ...(fileCount === 0 ? [text.flaky] : [])]
  }
  const early = trials.at(-1)
  if (outcome !== 'fails' || !early) return []
  return [
    text.fails(describeMoment(early)),
    text.editable,
    ...(lent.length > 0 ? [text.lent(lent.join(', '))] : []),
    ...(trials.some(({ denied }) => denied) ? [text.denied] : []),
  ]
}
