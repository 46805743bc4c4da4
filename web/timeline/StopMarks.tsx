import type { JSX } from 'preact'
import { Icon } from '../ui/index.ts'
import { detailOf, titleOf } from './describe.ts'
import type { Density } from './scale.ts'
import { STEPS_SPAN, type Stop } from './stops.ts'
import { text } from './text.ts'

export const at = (x: number): Record<string, number> => ({ '--x': x })

/** Where Git's moves are drawn, in columns from their turn: just before it, and just after its steps. */
const GIT_BEFORE = -0.14
const GIT_DURING = STEPS_SPAN + 0.06

interface StopMarksProps {
  stops: readonly Stop[]
  /** The columns to draw. */
  from: number
  to: number
  density: Density
  stride: number
  lit: ReadonlySet<string> | undefined
  reverted: ReadonlySet<string> | undefined
  culprit: string | undefined
}

/** The dots and their labels. Only those that can be seen are drawn, so their number does not grow with the turns. */
export function StopMarks(props: StopMarksProps): JSX.Element {
  const { stops, from, to, density, stride, lit, reverted, culprit } = props
  const end = stops.at(-1)?.x ?? 0
  // The label of the last stop is a word, and needs the room of a number and a half.
  const isNumbered = (x: number): boolean => stride === 1 || ((x === 0 || (x + 1) % stride === 0) && end - x >= stride)

  function labelOf(stop: Stop): JSX.Element | undefined {
    if (stop.kind === 'now') return <b>{titleOf(stop)}</b>
    if (stop.kind === 'tip') return <b>{text.tipLabel}</b>
    if (stop.kind !== 'turn' || !isNumbered(stop.x)) return undefined
    return (
      <>
        <b>{stop.turn.turn}</b>
        {density === 'roomy' && <span class="truncate">{detailOf(stop)}</span>}
      </>
    )
  }

  /** Where dots would touch, only the turns that need attention keep theirs. */
  const hasDot = (stop: Stop): boolean =>
    density !== 'dense' ||
    stop.kind !== 'turn' ||
    stop.turn.running ||
    stop.turn.state === 'failed' ||
    !!lit?.has(stop.id)

  function draw(stop: Stop): JSX.Element | undefined {
    const [label, dot] = [labelOf(stop), hasDot(stop)]
    if (!label && !dot && stop.id !== culprit) return undefined
    const kind = stop.kind === 'mark' ? stop.mark.kind : stop.kind
    const state = stop.kind === 'turn' ? (stop.turn.running ? `${stop.turn.state} running` : stop.turn.state) : ''
    const light = lit ? (lit.has(stop.id) ? 'lit' : 'faded') : ''
    return (
      <div
        key={stop.id}
        class={`rail-stop ${kind} ${state} ${light} ${reverted?.has(stop.id) ? 'gone' : ''}`}
        style={at(stop.x)}
      >
        {dot && (
          <i class="rail-dot">
            {stop.kind === 'mark' && <Icon name={kind === 'named' ? 'bookmark' : 'shield'} size={14} />}
          </i>
        )}
        {stop.id === culprit && (
          <i class="rail-culprit">
            <Icon name="bug" size={12} />
          </i>
        )}
        {label && <span class="rail-label">{label}</span>}
      </div>
    )
  }

  /** Git's moves and the user's messages, which lie above the line. */
  function drawAsides(stop: Stop): JSX.Element[] {
    if (stop.kind !== 'turn' || density === 'dense') return []
    const { headMoveBefore, headMoves, steering } = stop.turn
    const aside = (kind: 'git' | 'steering', offset: number): JSX.Element => (
      <div key={`${stop.id} ${offset}`} class={`rail-stop ${kind}`} style={at(stop.x + offset)}>
        <i class="rail-dot">{kind === 'git' ? <Icon name="commit" /> : <Icon name="comment" size={14} />}</i>
      </div>
    )
    return [
      headMoveBefore ? aside('git', GIT_BEFORE) : [],
      headMoves?.length ? aside('git', GIT_DURING) : [],
      steering ? aside('steering', STEPS_SPAN / 2) : [],
    ].flat()
  }

  const visible = stops.filter(({ x }) => x >= from && x <= to)
  return <>{visible.flatMap((stop) => [draw(stop) ?? [], drawAsides(stop)].flat())}</>
}
