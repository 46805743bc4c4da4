import { common, formatTime, listHeadMoves } from '../text/index.ts'
import type { Lane } from './branches.ts'
import { sideAcross, sideOf, sidesOf } from './describe.ts'
import type { Unreviewed } from './reviewed.ts'
import { changesOf, inOrder, pointAfter, pointOf, type Span, type Stop } from './stops.ts'
import { text } from './text.ts'

/** What happened at the stop, how it differs from a second stop, or all that has changed since the last review. */
export type View = 'own' | 'compare' | 'unreviewed'

/** A stop, and the conversation on whose line the user chose it. */
export interface Side {
  stop: Stop
  lane: Lane
}

export const isAcross = (a: Lane, b: Lane): boolean => a.branch.session !== b.branch.session

/** What the review shows: a span to compare, or else the stop whose point is missing. */
export interface Scene {
  span?: Span
  lacking?: Stop
  labels: { before: string; after: string }
  nothing: string
  hint?: string
  /** The agent's work is on show, so files that only others changed are listed on request. */
  isAgents?: boolean
}

export function unreviewedScene({ from, markedAt }: Unreviewed): Scene {
  const before = markedAt === undefined ? text.atStart : text.reviewedAt(formatTime(markedAt))
  return { span: from ? { from } : undefined, labels: { before, after: common.now }, nothing: text.nothing.unreviewed }
}

function whyNothing(stop: Stop): Pick<Scene, 'nothing' | 'hint'> {
  if (stop.kind !== 'turn') return { nothing: text.nothing[stop.kind === 'tip' ? 'mark' : stop.kind] }
  const { unreadable, headMoves, running } = stop.turn
  if (unreadable) return { nothing: text.nothing.unknown, hint: text.unknownHint }
  if (headMoves?.length) return { nothing: text.nothing.git, hint: listHeadMoves(headMoves) }
  return { nothing: text.nothing[running ? 'running' : 'turn'] }
}

export function sceneOf(view: View, thumb: Side, pin: Side = thumb): Scene {
  const { stop } = thumb
  if (view === 'own') {
    const { session, unrelated } = thumb.lane.branch
    const changes = changesOf(stop)
    // To the open conversation, all that an unrelated one did is an outside change.
    const span = changes && unrelated && stop.kind !== 'mark' && stop.kind !== 'tip' ? { ...changes, session } : changes
    // Before the first turn ends, Now has nothing to be compared with. That is not a missing point.
    const lacking = span || stop.kind === 'now' ? undefined : stop
    return { span, lacking, labels: sidesOf(stop), ...whyNothing(stop), isAgents: stop.kind === 'turn' }
  }

  const [older, newer] = inOrder(stop, pin.stop)
  // Between two conversations, the user compares what each has made, so a turn stands for the files after it.
  const across = isAcross(thumb.lane, pin.lane)
  const point = across ? pointAfter : pointOf
  const name = (side: Stop): string => (across ? sideAcross(side, side === stop ? thumb.lane : pin.lane) : sideOf(side))
  const labels = { before: name(older), after: name(newer) }
  if (older.id === newer.id) return { labels, nothing: text.nothing.samePoint, hint: text.compareHint }
  const lacking = [older, newer].find((side) => side.kind !== 'now' && !point(side))
  const span = lacking ? undefined : { from: point(older), to: point(newer) }
  return { span, lacking, labels, nothing: text.nothing.compare }
}

/** The columns of the rail that a view covers. */
export function rangeOf(view: View, stops: readonly Stop[], thumb: Stop, pin?: Stop): [number, number] | undefined {
  if (view === 'compare') return pin && [Math.min(thumb.x, pin.x), Math.max(thumb.x, pin.x)]
  if (thumb.kind === 'mark') return [thumb.x, stops.at(-1)?.x ?? thumb.x]
  const next = stops.find(({ x }) => x > thumb.x)
  return next && thumb.kind !== 'step' ? [thumb.x, next.x] : undefined
}
