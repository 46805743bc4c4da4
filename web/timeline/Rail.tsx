import { useSignal, useSignalEffect } from '@preact/signals'
import type { JSX } from 'preact'
import { useId, useLayoutEffect, useMemo, useRef } from 'preact/hooks'
import { useSize, addStyles } from '../ui/index.ts'
import { Bars } from './Bars.tsx'
import { announce } from './describe.ts'
import css from './rail.css?inline'
import { clamp, type Scale } from './scale.ts'
import { StopCard } from './StopCard.tsx'
import { at, StopMarks } from './StopMarks.tsx'
import { nearest, STEPS_SPAN, type Stop } from './stops.ts'
import { text } from './text.ts'

addStyles(css)

export interface RailProps {
  scale: Scale
  stops: readonly Stop[]
  /** The stop that the thumb is on: one of `stops` or one of `steps`. */
  thumb: Stop | undefined
  onMove(stop: Stop): void
  /** The steps that are open, under the thumb's turn. */
  steps?: readonly Stop[]
  onStep?(delta: 1 | -1): void
  pin?: Stop | undefined
  onPin?(stop: Stop): void
  /** The part of the rail that the review covers, in columns. */
  range?: [number, number] | undefined
  /** The ids of the stops to highlight. The others fade. */
  lit?: ReadonlySet<string> | undefined
  reverted?: ReadonlySet<string>
  /** The id of the turn that a search found to have broken its command. */
  culprit?: string | undefined
  compact?: boolean
}

const PAGE = 10
/** Steps that are closer together than this cannot be aimed at, and are left to the list of steps. */
const STEP_PIXELS = 11
const GRAB_PIXELS = 10

/** The slider: stops on a line, with a thumb to drag and, in a comparison, a pin. */
export function Rail(props: RailProps): JSX.Element {
  const { scale, stops, thumb, onMove, onStep, pin, onPin, range, lit, reverted, culprit, compact } = props
  const element = useScroller(scale)
  const hovered = useSignal<Stop | undefined>(undefined)
  const dragged = useRef<'thumb' | 'pin' | undefined>(undefined)
  const help = useId()

  const column = scale.column.value
  const stride = scale.stride.value
  const steps = props.steps && (column * STEPS_SPAN) / props.steps.length >= STEP_PIXELS ? props.steps : []
  const index = thumb ? stops.findLastIndex(({ x }) => x <= thumb.x) : -1
  const { density } = scale
  const [from, to] = scale.nearby
  const marks = useMemo(
    () => <StopMarks {...{ stops, from, to, density, stride, lit, reverted, culprit }} />,
    [stops, from, to, density, stride, lit, reverted, culprit],
  )
  const bars = useMemo(() => <Bars stops={stops} lit={lit} />, [stops, lit])

  // Scroll to the thumb, except while dragging: the rail would slide under the pointer, and the thumb would run away.
  useLayoutEffect(() => {
    if (thumb && !dragged.current && scale.width.value > 0) scale.reveal(thumb.x)
  }, [scale, thumb?.x, scale.width.value])

  const pixelOf = (event: MouseEvent): number => event.clientX - element.current!.getBoundingClientRect().left
  const stopAt = (event: MouseEvent): Stop | undefined => nearest([...stops, ...steps], scale.columnAt(pixelOf(event)))

  function track(event: MouseEvent, canHover = false): void {
    const pixel = pixelOf(event)
    const overshoot = pixel - clamp(pixel, 0, scale.width.value)
    if (dragged.current && overshoot !== 0) scale.scrollTo(scale.offset.value + overshoot / 2)
    const stop = stopAt(event)
    hovered.value = canHover && !dragged.current ? stop : undefined
    if (stop && dragged.current === 'thumb') onMove(stop)
    if (stop && dragged.current === 'pin') onPin?.(stop)
  }

  function grab(event: PointerEvent & { currentTarget: HTMLElement }): void {
    if (event.button !== 0) return
    const onThePin = pin && pin.id !== thumb?.id && Math.abs(scale.pixelOf(pin.x) - pixelOf(event)) < GRAB_PIXELS
    dragged.current = onPin && (onThePin || event.shiftKey) ? 'pin' : 'thumb'
    event.currentTarget.setPointerCapture(event.pointerId)
    if (event.pointerType !== 'mouse') track(event)
  }

  /**
   * Only a mouse event counts clicks. The first half of a double click may have hit the button that opened this rail.
   */
  function click(event: MouseEvent): void {
    if (event.detail > 1) dragged.current = undefined
    else track(event)
  }

  function press(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return
    const go = (to: number) => () => onMove(stops[clamp(to, 0, stops.length - 1)]!)
    const zoom = (factor: number) => () => scale.zoom(factor, thumb?.x ?? 0)
    const keys: Record<string, () => void> = {
      // Going left from a step leads to the turn that holds it.
      ArrowLeft: go(thumb?.kind === 'step' ? index : index - 1),
      ArrowRight: go(index + 1),
      ArrowUp: onStep ? () => onStep(-1) : go(index + 1),
      ArrowDown: onStep ? () => onStep(1) : go(index - 1),
      PageUp: go(index + PAGE),
      PageDown: go(index - PAGE),
      Home: go(0),
      End: go(Infinity),
      '+': zoom(2),
      '=': zoom(2),
      '-': zoom(0.5),
    }
    hovered.value = undefined
    if (!Object.hasOwn(keys, event.key)) return
    event.preventDefault()
    keys[event.key]!()
  }

  function wheel(event: WheelEvent): void {
    hovered.value = undefined
    // A pinch on a trackpad arrives as a wheel with Ctrl.
    if (event.ctrlKey || event.metaKey)
      scale.zoom(2 ** clamp(-event.deltaY / 100, -1, 1), scale.columnAt(pixelOf(event)))
    else if (scale.canZoomOut.value) scale.scrollTo(scale.offset.value + event.deltaX + event.deltaY)
    else return
    event.preventDefault()
  }

  const [first, last] = [Math.min(0, stops[0]?.x ?? 0), stops.at(-1)?.x ?? 0]
  return (
    <div class={`rail ${density} ${compact ? 'compact' : ''}`}>
      <div
        ref={element}
        class="rail-scroller"
        role="slider"
        tabIndex={0}
        aria-label={text.slider}
        aria-describedby={onStep && help}
        aria-valuemin={0}
        aria-valuemax={stops.length - 1}
        aria-valuenow={Math.max(0, index)}
        aria-valuetext={thumb && announce(thumb)}
        onKeyDown={press}
        onWheel={wheel}
        onScroll={(event) => scale.scrollTo(event.currentTarget.scrollLeft)}
      >
        <div
          class="rail-track"
          style={{ ...axisOf(scale), width: `${scale.length.value}px` }}
          onPointerDown={grab}
          onMouseDown={click}
          onPointerMove={(event) => track(event, event.pointerType === 'mouse')}
          onPointerLeave={() => (hovered.value = undefined)}
          onLostPointerCapture={() => (dragged.current = undefined)}
        >
          <i class="rail-line" style={between(first, last)} />
          {range && <i class="rail-line covered" style={between(...range)} />}
          {bars}
          {marks}
          {steps.map((step) => (
            <i key={step.id} class="rail-step" style={at(step.x)} />
          ))}
          {pin && <i class="rail-pin" style={at(pin.x)} />}
          {thumb && <i class="rail-thumb" style={at(thumb.x)} />}
        </div>
      </div>
      <span id={help} hidden>
        {text.keys}
      </span>
      <StopCard stop={hovered} scale={scale} />
    </div>
  )
}

/** The variables by which the style sheet places things at columns. */
export const axisOf = (scale: Scale): Record<string, string> => ({
  '--column': `${scale.column.value}px`,
  '--origin': `${scale.origin}px`,
})

export const between = (from: number, to: number): Record<string, number> => ({ '--x': from, '--span': to - from })

/** Tells the scale how wide the element is, and scrolls the element as the scale says. */
function useScroller(scale: Scale): { current: HTMLDivElement | null } {
  const element = useRef<HTMLDivElement>(null)
  const width = useSize(element, 'clientWidth')
  useLayoutEffect(() => {
    if (width > 0) scale.width.value = width
  }, [scale, width])

  const scroll = (offset: number): void => {
    if (element.current && Math.abs(element.current.scrollLeft - offset) >= 1) element.current.scrollLeft = offset
  }
  useSignalEffect(() => scroll(scale.offset.value))
  // After a zoom, the offset fits only once the track has its new width.
  useLayoutEffect(() => scroll(scale.offset.peek()), [scale, scale.length.value])
  return element
}
