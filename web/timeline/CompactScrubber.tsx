import { computed } from '@preact/signals'
import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import type { Target } from '../../shared/plan.ts'
import type { SessionProps } from '../app.ts'
import { loadedTimeline } from '../live-timeline.ts'
import { Cursor } from './cursor.ts'
import { Rail } from './Rail.tsx'
import { Scale } from './scale.ts'
import { stopOfPoint, targetOf, type Stop } from './stops.ts'

export interface CompactScrubberProps extends SessionProps {
  /** A point id, or the number of a turn. */
  point: Target | undefined
  onPick(target: Target): void
}

/** The rail alone, for choosing another target without leaving the preview. */
export function CompactScrubber({ app, session, point, onPick }: CompactScrubberProps): JSX.Element | null {
  const { shown, scale } = useMemo(() => {
    const cursor = new Cursor(computed(() => loadedTimeline(app.timeline(session))))
    const shown = computed(() => cursor.stops.value.filter((stop) => stop.kind !== 'outside'))
    return { shown, scale: new Scale(computed(() => shown.value.at(-1)?.x ?? 0)) }
  }, [app, session])

  const stops = shown.value
  const thumb =
    typeof point === 'string' ? stopOfPoint(stops, point) : stops.find((stop) => point && targetOf(stop) === point)
  if (stops.length <= 2) return null

  function move(wanted: Stop): void {
    // Now is drawn at the end of the rail, but cannot be picked.
    const stop = wanted.kind === 'now' ? stops.at(-2)! : wanted
    const target = targetOf(stop)
    if (target !== undefined && stop.id !== thumb?.id) onPick(target)
  }

  return (
    <Rail compact scale={scale} stops={stops} thumb={thumb} range={thumb && [thumb.x, stops.at(-1)!.x]} onMove={move} />
  )
}
