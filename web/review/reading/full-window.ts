import type { RefObject } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'

export interface FullWindow {
  isOn: boolean
  set(on: boolean): void
}

/** Lifts an element over the whole page. As a popover it stays mounted, so the reader keeps their place. */
export function useFullWindow(root: RefObject<HTMLElement | null>): FullWindow {
  const [isOn, set] = useState(false)
  useLayoutEffect(() => {
    if (!isOn) return
    const element = root.current!
    element.popover = 'manual'
    element.showPopover()
    return () => void (element.popover = null)
  }, [isOn])
  return { isOn, set }
}
