import type { JSX } from 'preact'
import type { SessionProps } from '../app.ts'
import { loadedTimeline } from '../live-timeline.ts'
import { lazyView } from '../ui/index.ts'

const Banner = lazyView(
  async () => (await import('./LooseEndsBanner.tsx')).LooseEndsBanner,
  // Most restores leave nothing, so a placeholder would only make the composer jump.
  () => <></>,
)

/** Loads the banner only where there has been a restore, or a remedy may be running. */
export function LooseEndsSlot({ app, session }: SessionProps): JSX.Element | null {
  const { redo, marks = [], running = [] } = loadedTimeline(app.timeline(session)) ?? {}
  const isNeeded = redo || marks.some(({ kind }) => kind === 'rescue') || running.some(({ kind }) => kind === 'job')
  return isNeeded ? <Banner app={app} session={session} /> : null
}
