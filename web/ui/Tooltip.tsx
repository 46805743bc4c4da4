import type { ComponentChildren, JSX } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'

const GAP = 6
const DELAY_MS = 300

export interface TooltipProps {
  text: string
  /** Show the tooltip above the child, where it would otherwise cover what the child acts on. */
  above?: boolean
  children: ComponentChildren
}

/** Shows `text` by its one child on hover and on keyboard focus. It sits in the top layer, so nothing clips it. */
export function Tooltip({ text, above, children }: TooltipProps): JSX.Element {
  const anchor = useRef<HTMLSpanElement>(null)
  const tip = useRef<HTMLSpanElement>(null)
  const [wanted, setWanted] = useState(false)

  useLayoutEffect(() => {
    if (!wanted) return
    const timer = setTimeout(() => {
      const target = anchor.current?.firstElementChild
      if (target && tip.current) show(tip.current, target.getBoundingClientRect(), above)
    }, DELAY_MS)
    return () => clearTimeout(timer)
  }, [wanted])

  const hide = (): void => setWanted(false)
  return (
    <span
      ref={anchor}
      class="tooltip-anchor"
      onPointerEnter={(event) => setWanted(event.pointerType === 'mouse')}
      onPointerLeave={hide}
      onFocusIn={(event) => setWanted((event.target as Element).matches(':focus-visible'))}
      onFocusOut={hide}
      onClick={hide}
      onKeyDown={(event) => event.key === 'Escape' && hide()}
    >
      {children}
      {wanted && (
        <span ref={tip} class="tooltip" role="tooltip" popover="manual">
          {text}
        </span>
      )}
    </span>
  )
}

function show(tip: HTMLElement, target: DOMRect, above = false): void {
  tip.showPopover()
  const { width, height } = tip.getBoundingClientRect()
  const centred = target.left + (target.width - width) / 2
  const goesBelow = above ? target.top < height + 2 * GAP : target.bottom + height + 2 * GAP < innerHeight
  tip.style.left = `${Math.max(GAP, Math.min(centred, innerWidth - width - GAP))}px`
  tip.style.top = `${goesBelow ? target.bottom + GAP : target.top - height - GAP}px`
}
