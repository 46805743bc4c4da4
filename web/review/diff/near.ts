import type { RefObject } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'

export const LINE_HEIGHT = 20

/** Whether an element is within a screen of what its scroller shows. */
export function useNear(element: RefObject<HTMLElement | null>, scroller: RefObject<HTMLElement | null>): boolean {
  const [near, setNear] = useState(false)
  useLayoutEffect(() => {
    const observer = new IntersectionObserver((entries) => setNear(entries.at(-1)!.isIntersecting), {
      root: scroller.current,
      rootMargin: '100% 0px',
    })
    observer.observe(element.current!)
    return () => observer.disconnect()
  }, [])
  return near
}
