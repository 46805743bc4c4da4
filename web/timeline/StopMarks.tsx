import type { JSX } from 'preact'
import type { Counts } from '../../shared/timeline.ts'
import { Icon } from '../ui/index.ts'
import { detailOf, titleOf } from './describe.ts'
import type { Stop, TurnStop } from './stops.ts'

export const at = (x: number): Record<string, number> => ({ '--x': x })

/** A turn that changed only binaries or modes still gets a bar. */
const sizeOf = ({ files, added, removed }: Counts): number => Math.max(added + removed, files)

interface StopMarksProps {
  stops: readonly Stop[]
  stride: number
  lit: ReadonlySet<string> | undefined
}

/** Everything on the rail that stays still while the thumb moves. */
export function StopMarks({ stops, stride, lit }: StopMarksProps): JSX.Element {
  const largest = Math.max(1, ...stops.map((stop) => (stop.kind === 'turn' ? sizeOf(stop.turn.counts) : 0)))
  const end = stops.at(-1)?.x ?? 0
  // The label of the last stop is a word, and needs the room of a number and a half.
  const isNumbered = (x: number): boolean => stride === 1 || ((x === 0 || (x + 1) % stride === 0) && end - x >= stride)

  return (
    <>
      {stops.map((stop) => {
        const kind = stop.kind === 'mark' ? stop.mark.kind : stop.kind
        const state = stop.kind === 'turn' ? (stop.turn.running ? `${stop.turn.state} running` : stop.turn.state) : ''
        const light = lit ? (lit.has(stop.id) ? 'lit' : 'faded') : ''
        return (
          <div key={stop.id} class={`rail-stop ${kind} ${state} ${light}`} style={at(stop.x)}>
            {stop.kind === 'turn' && <Bar stop={stop} largest={largest} />}
            <i class="rail-dot">
              {stop.kind === 'mark' && <Icon name={kind === 'named' ? 'bookmark' : 'shield'} size={14} />}
            </i>
            {stop.kind === 'turn' && isNumbered(stop.x) && (
              <span class="rail-label">
                <b>{stop.turn.turn}</b>
                <span>{detailOf(stop)}</span>
              </span>
            )}
            {(stop.kind === 'now' || stop.kind === 'tip') && (
              <span class="rail-label">
                <b>{stop.kind === 'now' ? titleOf(stop) : <Icon name="branch" size={14} />}</b>
              </span>
            )}
          </div>
        )
      })}
    </>
  )
}

/** The square root keeps a three-line fix visible beside a generated file. */
function Bar({ stop, largest }: { stop: TurnStop; largest: number }): JSX.Element | null {
  const { counts } = stop.turn
  if (counts.files === 0) return null
  const lines = counts.added + counts.removed
  const style = { '--size': Math.sqrt(sizeOf(counts) / largest), '--added': `${(100 * counts.added) / (lines || 1)}%` }
  return <i class={lines > 0 ? 'rail-bar' : 'rail-bar uncounted'} style={style} />
}
