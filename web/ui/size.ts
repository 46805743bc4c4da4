import type { RefObject } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'

/** The inner width or height of an element, from its first layout on. */
export function useSize(ref: RefObject<HTMLElement | null>, side: 'clientWidth' | 'clientHeight'): number {
  const [size, setSize] = useState(0)
  useLayoutEffect(() => {
    const element = ref.current!
    const observer = new ResizeObserver(() => setSize(element[side]))
    observer.observe(element)
    setSize(element[side])
    return () => observer.disconnect()
  }, [])
  return size
}
