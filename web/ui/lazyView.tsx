import { signal } from '@preact/signals'
import type { ComponentType, JSX } from 'preact'
import { common } from '../text/index.ts'
import { Button } from './controls.tsx'
import { Empty, Loading } from './states.tsx'

export interface LazyView<Props> {
  (props: Props): JSX.Element
  /** Starts loading before the first render. */
  preload(): void
}

/** A component whose code loads on first use: `lazyView(async () => (await import('./Big.tsx')).Big)`. */
export function lazyView<Props extends object>(load: () => Promise<ComponentType<Props>>): LazyView<Props> {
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
    if (!View) return <Loading />
    if (View !== 'failed') return <View {...props} />
    // Browsers remember a failed import until the page is loaded again.
    return (
      <Empty icon="error" title={common.notLoaded}>
        <Button small onClick={() => location.reload()}>
          {common.reload}
        </Button>
      </Empty>
    )
  }

  return Object.assign(Lazy, { preload })
}
