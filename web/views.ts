import type { ComponentType } from 'preact'
import type { Target } from '../shared/plan.ts'
import type { SessionProps } from './app.ts'
import { lazyView, type LazyView } from './ui/lazyView.tsx'

const entries = import.meta.glob(['./timeline/{TimelineTab,CompactScrubber}.tsx', './store/StorePanel.tsx'])

const view = <Props extends object>(folder: string, name: string): LazyView<Props> =>
  lazyView(async () => {
    const module = (await entries[`./${folder}/${name}.tsx`]?.()) as Record<string, ComponentType<Props>> | undefined
    return module?.[name] ?? (() => null)
  })

export const TimelineTab = view<SessionProps>('timeline', 'TimelineTab')
export const StorePanel = view<SessionProps>('store', 'StorePanel')
export const CompactScrubber = view<SessionProps & { point: Target | undefined; onPick(target: Target): void }>(
  'timeline',
  'CompactScrubber',
)
