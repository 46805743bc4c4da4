import { signal } from '@preact/signals'
import type { ComponentType, JSX } from 'preact'
import { common } from '../text/index.ts'
import { Button } from './controls.tsx'
import { Empty, Loading } from './states.tsx'

export interface LazyView<Props> {
  (props: Props): JSX.Element
  preload(): void
}

/**
 * A component whose code loads on first use: `lazyView(async () => (await import('./Big.tsx')).Big)`.
 * `frame` wraps what is shown in its place while it loads, or if it cannot.
 */
export function lazyView<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
  frame: (placeholder: JSX.Element, props: NoInfer<Props>) => JSX.Element = (placeholder) => placeholder,
): LazyView<Props> {
  const loaded = signal<ComponentType<Props> | 'failed' | undefined>(undefined)
  let started: Promise<unknown> | undefined

  function preload(): void {
    started ??= load().then(
      (View) => (loaded.value = View),
      () => (loaded.value = 'failed'),
    )
  }

  function Lazy(props: Props): JSX.Element {
    preload()
    const View = loaded.value
    if (!View) return frame(<Loading />, props)
    if (View !== 'failed') return <View {...props} />
    // Browsers remember a failed import until the page is loaded again.
    return frame(
      <Empty icon="error" title={common.notLoaded}>
        <Button small onClick={() => location.reload()}>
          {common.reload}
        </Button>
      </Empty>,
      props,
    )
  }

  return Object.assign(Lazy, { preload })
}
