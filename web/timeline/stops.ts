import type { Target } from '../../shared/plan.ts'
import type { Mark, Step, Turn } from '../../shared/timeline.ts'
import type { Span as ReviewSpan } from '../review/props.ts'

interface Placed {
  /** A stop keeps its id across updates, and in every branch that has it. */
  id: string
  /**
   * The stop's place on the rail, in columns. The nth turn is at n - 1, and stops between two turns are at fractions.
   */
  x: number
  at: number
}

export type TurnStop = Placed & { kind: 'turn'; turn: Turn }
export type StepStop = Placed & { kind: 'step'; turn: Turn; step: Step }

/** A place that the thumb can rest on. `outside` lies before its turn, and `tip` ends a branch that is not open. */
export type Stop =
  | TurnStop
  | StepStop
  | (Placed & { kind: 'outside'; turn: Turn })
  | (Placed & { kind: 'mark'; mark: Mark })
  | (Placed & { kind: 'now'; last?: string })
  | (Placed & { kind: 'tip'; last?: string })

export interface Span extends ReviewSpan {
  /** The conversation whose view of the authors is wanted, if it is not the open one. */
  session?: string
}

/** The part of a column that lies before the first stop, and where a fork leaves before its first turn. */
export const LEAD = 0.25
/** The part of a column over which a turn's steps open out. */
export const STEPS_SPAN = 0.36

export const turnId = (key: string): string => `turn:${key}`
export const markId = (point: string): string => `mark:${point}`
export const stepId = (key: string, step: number): string => `step:${key}:${step}`

export const stopOfMark = (mark: Mark, x: number): Stop => ({
  kind: 'mark',
  id: markId(mark.point),
  x,
  at: mark.at,
  mark,
})

/** The stops of one branch, in order. Steps are left out, since they open under their turn. */
export function stopsOf(
  turns: Turn[],
  marks: Mark[],
  branch: { session: string; open: boolean; end?: string },
): Stop[] {
  const gaps = Map.groupBy(marks, (mark) => turns.findLastIndex((turn) => turn.at <= mark.at) + 1)
  const stops: Stop[] = []
  for (let column = 0; column <= turns.length; column++) {
    const turn = turns[column]
    const between = (gaps.get(column) ?? []).map((mark) => stopOfMark(mark, 0))
    if (turn?.outside && turn.point)
      between.push({ kind: 'outside', id: `outside:${turn.key}`, x: 0, at: turn.at, turn })
    // The first part of a gap belongs to the steps of the turn before it.
    const [start, width] = column === 0 ? [-LEAD, LEAD] : [column - 0.6, 0.6]
    between.forEach((stop, index) =>
      stops.push({ ...stop, x: start + (width * (index + 0.5)) / (between.length + 0.5) }),
    )
    if (turn) stops.push({ kind: 'turn', id: turnId(turn.key), x: column, at: turn.at, turn })
  }
  const last = turns.findLast((turn) => turn.end)?.end
  const x = turns.length
  const at = (stops.at(-1)?.at ?? 0) + 1
  if (branch.open) stops.push({ kind: 'now', id: 'now', x, at: Infinity, last })
  else stops.push({ kind: 'tip', id: `tip:${branch.session}`, x, at, last: branch.end ?? last })
  return stops
}

/** The steps of a turn that ran tools. */
export function stepsOf({ turn, x, at }: TurnStop): StepStop[] {
  const steps = turn.steps.filter((step) => step.tools.length > 0)
  return steps.map((step, index) => ({
    kind: 'step',
    id: stepId(turn.key, step.step),
    x: x + (STEPS_SPAN * (index + 1)) / steps.length,
    at,
    turn,
    step,
  }))
}

/** The point that going back to a stop would restore. Now has none, and neither has a failed capture. */
export function pointOf(stop: Stop): string | undefined {
  switch (stop.kind) {
    case 'turn':
      return stop.turn.point
    case 'step':
      return stop.step.before
    case 'outside':
      return stop.turn.outside?.from
    case 'mark':
      return stop.mark.point
    case 'tip':
      return stop.last
    case 'now':
      return undefined
  }
}

/** The point that holds a stop's own changes too. */
export function pointAfter(stop: Stop): string | undefined {
  if (stop.kind === 'turn') return stop.turn.end ?? stop.turn.point
  return stop.kind === 'step' ? stop.step.after : pointOf(stop)
}

export const pointsOf = ({ point, steps, end }: Turn): string[] =>
  [point, ...steps.flatMap(({ before, after }) => [before, after]), end].filter((id) => id !== undefined)

/** The newest point among the turns' ends and the marks. */
export function latestPoint(turns: readonly Turn[], marks: readonly Mark[]): string | undefined {
  const points = [...turns.flatMap(({ at, end }) => (end ? { at, point: end } : [])), ...marks]
  return points.toSorted((a, b) => a.at - b.at).at(-1)?.point
}

/** Names a stop of the open conversation to the host. A turn goes by its number, which works without a point. */
export const targetOf = (stop: Stop): Target | undefined => (stop.kind === 'turn' ? stop.turn.turn : pointOf(stop))

/** The points before and after what happened at a stop. A mark or an end is compared with the disk. */
export function changesOf(stop: Stop): Span | undefined {
  const from = stop.kind === 'now' ? stop.last : pointOf(stop)
  if (!from) return undefined
  switch (stop.kind) {
    case 'turn':
      return { from, to: stop.turn.end ?? from }
    case 'step':
      // Until its closing capture, a running step is compared with the disk.
      return stop.step.after || stop.turn.running ? { from, to: stop.step.after } : undefined
    case 'outside':
      return { from, to: stop.turn.point }
    case 'now':
    case 'mark':
    case 'tip':
      return { from }
  }
}

export function inOrder(a: Stop, b: Stop): [Stop, Stop] {
  return (a.at === b.at ? a.x <= b.x : a.at < b.at) ? [a, b] : [b, a]
}

export function nearest<Item extends Placed>(stops: readonly Item[], x: number): Item | undefined {
  let best = stops[0]
  for (const stop of stops) if (best && Math.abs(stop.x - x) < Math.abs(best.x - x)) best = stop
  return best
}

/** The stop that a point belongs to. A turn comes first, since it may share its point with its first step. */
export function stopOfPoint(stops: readonly Stop[], point: string): Stop | undefined {
  const steps = stops.flatMap((stop) => (stop.kind === 'turn' ? stepsOf(stop) : []))
  return (
    stops.find((stop) => stop.kind !== 'outside' && pointOf(stop) === point) ??
    steps.find(({ step }) => step.before === point || step.after === point) ??
    steps.findLast(({ turn }) => turn.end === point)
  )
}
