import { common, listHeadMoves } from '../text/index.ts'
import { sideOf, sidesOf } from './describe.ts'
import { changesOf, inOrder, pointOf, type Span, type Stop } from './stops.ts'
import { text } from './text.ts'

/** What happened at the stop, what going back to it would change, or how it differs from a second stop. */
export type View = 'own' | 'rewind' | 'compare'

/** What the review shows: a span to compare, or else the stop whose point is missing. */
export interface Scene {
  span?: Span
  lacking?: Stop
  labels: { before: string; after: string }
  /** Said when no file differs. */
  nothing: string
  hint?: string
}

export function sceneOf(view: View, stop: Stop, pin: Stop | undefined): Scene {
  if (view === 'own') {
    const span = changesOf(stop)
    const kind = stop.kind === 'turn' && stop.turn.running ? 'running' : stop.kind
    const hint = stop.kind === 'turn' && stop.turn.headMoves?.length ? listHeadMoves(stop.turn.headMoves) : undefined
    const nothing = text.nothing[hint ? 'git' : kind === 'mark' || kind === 'tip' ? 'outside' : kind]
    // Before the first turn ends, Now has nothing to be compared with. That is not a missing point.
    return { span, lacking: span || stop.kind === 'now' ? undefined : stop, labels: sidesOf(stop), nothing, hint }
  }

  if (view === 'rewind') {
    const labels = { before: common.now, after: text.afterRewind }
    if (stop.kind === 'now') return { labels, nothing: text.nothing.atNow, hint: text.goEarlier }
    const to = pointOf(stop)
    return { ...(to ? { span: { to } } : { lacking: stop }), labels, nothing: text.nothing.rewind }
  }

  const [older, newer] = inOrder(stop, pin ?? stop)
  const labels = { before: sideOf(older), after: sideOf(newer) }
  if (older.id === newer.id) return { labels, nothing: text.nothing.samePoint, hint: text.compareHint }
  const lacking = [older, newer].find((side) => side.kind !== 'now' && !pointOf(side))
  const span = lacking ? undefined : { from: pointOf(older), to: pointOf(newer) }
  return { span, lacking, labels, nothing: text.nothing.compare }
}

/** The columns of the rail that a view covers. */
export function rangeOf(view: View, stops: readonly Stop[], thumb: Stop, pin?: Stop): [number, number] | undefined {
  if (view === 'compare') return pin && [Math.min(thumb.x, pin.x), Math.max(thumb.x, pin.x)]
  if (view === 'rewind') return [thumb.x, stops.at(-1)?.x ?? thumb.x]
  const next = stops.find(({ x }) => x > thumb.x)
  return next && thumb.kind !== 'step' ? [thumb.x, next.x] : undefined
}
