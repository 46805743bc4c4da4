import type { ReadonlySignal } from '@preact/signals'
import type { JSX } from 'preact'
import type { Counts, Turn } from '../../shared/timeline.ts'
import { common, describeProblem, formatNumber } from '../text/index.ts'
import { detailOf, gitOf, stateOf, steeringOf, timeOf, titleOf } from './describe.ts'
import { clamp, type Scale } from './scale.ts'
import type { Stop } from './stops.ts'
import { text } from './text.ts'

const WIDTH = 260
const SHOWN_STEERING = 3

/** Says what the stop under the pointer is. The slider's value says the same to a screen reader. */
export function StopCard(props: { stop: ReadonlySignal<Stop | undefined>; scale: Scale }): JSX.Element | null {
  const { scale } = props
  const stop = props.stop.value
  if (!stop) return null
  const turn = stop.kind === 'turn' ? stop.turn : undefined
  const left = clamp(scale.pixelOf(stop.x) - WIDTH / 2, 0, scale.width.value - WIDTH)
  return (
    <>
      <i class="rail-hover" style={{ left: `${scale.pixelOf(stop.x)}px` }} />
      <div class="rail-card" style={{ left: `${left}px`, width: `${WIDTH}px` }} aria-hidden="true">
        <div>
          <strong>{titleOf(stop)}</strong>
          <span class="muted">{timeOf(stop)}</span>
        </div>
        <p>{detailOf(stop)}</p>
        {steeringOf(stop)
          .slice(0, SHOWN_STEERING)
          .map((said) => (
            <p class="muted">{said}</p>
          ))}
        {turn && (
          <div class="muted">
            <TurnCounts turn={turn} />
            <span>{stateOf(turn)}</span>
          </div>
        )}
        {turn && gitOf(turn).map((move) => <p class="muted">{move}</p>)}
        {turn?.failure && <p class="removed">{describeProblem(turn.failure)}</p>}
      </div>
    </>
  )
}

/** A turn's line counts. A turn that moved Git, worked elsewhere or cannot be read is not said to have no changes. */
function TurnCounts({ turn: { point, counts, headMoves, unreadable, elsewhere } }: { turn: Turn }): JSX.Element | null {
  return point && (counts.files > 0 || !(unreadable || elsewhere || headMoves?.length)) ? (
    <CountsLine counts={counts} />
  ) : null
}

export function CountsLine({ counts: { files, added, removed } }: { counts: Counts }): JSX.Element {
  return (
    <span class="rail-counts">
      {files > 0 ? common.files(files) : text.noChanges}
      {added > 0 && <span class="added"> +{formatNumber(added)}</span>}
      {removed > 0 && <span class="removed"> −{formatNumber(removed)}</span>}
    </span>
  )
}
