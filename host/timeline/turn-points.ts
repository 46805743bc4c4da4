// Which of the store's points stand before, within and after a turn.
import type { Problem } from '../../shared/problem.ts'
import type { Recorders } from '../capture/recorders.ts'
import type { Outline, OutlinedPoint } from '../engine/protocol.ts'
import type { LoggedTurn } from '../dsh/harness.ts'

export interface TurnPoints<Point> {
  /** The turn's points, oldest first. */
  all: Point[]
  /** The point before the turn. */
  start?: Point
  /** The turn's latest point. A running turn will get later ones. */
  end?: Point
  steps: { step: number; tools: string[]; before?: Point; after?: Point }[]
  /** Why the turn has no `start`. */
  failure?: Problem
  capturing: boolean
  running: boolean
}

export const TURN_LOST: Problem = { reason: 'turn-lost' }

export const belongsToTurn = ({ kind, turn }: OutlinedPoint): boolean =>
  turn !== undefined && kind !== 'named' && kind !== 'rescue'

/** Those of a turn's points that a fork from before the step `cutAt` has. */
export function beforeCut<Point extends OutlinedPoint>(points: Point[], cutAt: number | undefined): Point[] {
  const dropped = cutAt === undefined ? -1 : points.findIndex(({ step = 0 }) => step >= cutAt)
  return dropped < 0 ? points : points.slice(0, dropped)
}

export function turnLocator<Point extends OutlinedPoint>(
  recorders: Recorders,
  stored: Pick<Outline, 'failures'> & { points: Point[] },
): (turn: LoggedTurn) => TurnPoints<Point> {
  const pointsByTurn = Map.groupBy(stored.points.filter(belongsToTurn), ({ turn }) => turn)
  const storedFailures = new Map(stored.failures.map(({ turn, message }) => [turn, message]))

  return ({ key, steps, cutAt }) => {
    const all = beforeCut(pointsByTurn.get(key) ?? [], cutAt)
    const captured = all.find(({ id }) => id === key)
    // A capture that was given up on may have left a point, which is not to be trusted.
    const { failure = storedFailures.get(key), ...state } = recorders.turnState(key, captured?.session)
    const start = failure === undefined ? captured : undefined
    const ends = all.filter(({ kind }) => kind === 'end')
    return {
      ...state,
      // The rest of the turn may still be running in the conversation that it was cut from.
      running: state.running && cutAt === undefined,
      all,
      start,
      end: start ? all.at(-1) : ends.at(-1),
      // A repair does not bring the point back, and the header says whether the store still needs one.
      failure: typeof failure === 'object' && failure.reason === 'store-damaged' ? TURN_LOST : failure,
      steps: [...steps].map(([step, tools], index) => {
        const at = (phase: Point['phase']): Point | undefined =>
          all.find((point) => point.kind === 'step' && point.step === step && point.phase === phase)
        // A step that was stopped, or that ended the turn, has no next step whose capture would close it.
        const after = at('after') ?? (index === steps.size - 1 ? ends[0] : undefined)
        return { step, tools, before: at('before'), after }
      }),
    }
  }
}
