// Where on the line the runs of a search belong.
import type { Bisection, Trial, Verdict } from '../../shared/bisect.ts'
import { type Stop, turnId } from './stops.ts'

/** The command's verdict on the files after each stop, by the stop's id. */
export type Verdicts = ReadonlyMap<string, Verdict | 'running'>

export function verdictsOn(stops: readonly Stop[], bisection: Bisection | undefined): Verdicts {
  const verdicts = new Map<string, Verdict | 'running'>()
  if (!bisection) return verdicts
  const isRunning = bisection.outcome === 'running'
  const changes = stops.filter(({ kind }) => kind === 'turn' || kind === 'outside').map(({ id }) => id)

  function placeOf({ side, key, step }: Trial): string | undefined {
    // The workspace keeps changing, so a verdict on Now is shown only while the search runs.
    if (side === 'now') return isRunning ? 'now' : undefined
    if (key === undefined || step !== undefined) return undefined
    return side === 'after' ? turnId(key) : changes[changes.indexOf(turnId(key)) - 1]
  }

  for (const trial of bisection.trials) {
    const id = placeOf(trial)
    if (id && (trial.verdict || isRunning)) verdicts.set(id, trial.verdict ?? 'running')
  }
  if (bisection.key) verdicts.set(turnId(bisection.key), 'fail')
  return verdicts
}
