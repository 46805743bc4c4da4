import { h, render, type ComponentChildren } from 'preact'
import type * as ReactModule from 'react'
import { ErrorBoundary } from '../ui/index.ts'
import { sharedSheet } from '../ui/styles.ts'

export type React = typeof ReactModule

export interface IslandProps {
  /** Preact elements, drawn in a shadow root so that neither side's CSS reaches the other. */
  view: ComponentChildren
  /** Shows nothing in place of a view that has crashed. */
  quiet?: boolean
  /** The attributes of the island's element in the shell's own tree. */
  attributes?: ReactModule.HTMLAttributes<HTMLElement> & Record<`data-${string}`, string | number>
}

/** Makes the React component that carries a Preact view into one of the shell's slots. */
export function defineIsland(React: React): (props: IslandProps) => ReactModule.ReactElement {
  function Island({ view, quiet = true, attributes }: IslandProps): ReactModule.ReactElement {
    const host = React.useRef<HTMLElement>(null)
    React.useLayoutEffect(() => {
      const root = host.current!.shadowRoot ?? host.current!.attachShadow({ mode: 'open' })
      root.adoptedStyleSheets = [sharedSheet()]
      return () => render(null, root)
    }, [])
    React.useLayoutEffect(() => {
      render(h(ErrorBoundary, { quiet }, view), host.current!.shadowRoot!)
    })
    return React.createElement('div', { ref: host, 'data-filesnap': '', ...attributes })
  }
  return (props) => React.createElement(Island, props)
}
