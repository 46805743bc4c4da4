import type { JSX } from 'preact'
import type { Timeline } from '../../shared/timeline.ts'
import type { SessionProps } from '../app.ts'
import { loadedTimeline } from '../live-timeline.ts'
import { describeRestore } from '../redo/describe.ts'
import { hasRedoBanner } from '../redo/dismissed.ts'
import { common, describeRefusal, formatBytes } from '../text/index.ts'
import { Button, IconButton, Tooltip } from '../ui/index.ts'
import { text } from './text.ts'

/** Redo, once its banner has gone, and the way to the store, which is an icon until something needs attention. */
export function HeaderActions({
  app,
  session,
  inTimeline,
}: SessionProps & { inTimeline?: boolean }): JSX.Element | null {
  const live = app.timeline(session)
  const state = live.state.value
  if (state.status === 'loading') return null
  const timeline = loadedTimeline(live)
  const trouble = timeline ? troubleOf(timeline) : text.unavailable
  const about =
    state.status === 'refused' ? describeRefusal(state.refusal) : text.store(formatBytes(state.value.storeBytes))
  // dsh hides the banners while a question is open.
  const isAsking = timeline?.redo?.subject?.asks && timeline.turns.at(-1)?.running
  const openStore = (): void => app.openStore(session)
  return (
    <div class={inTimeline ? 'header-actions in-timeline' : 'header-actions'}>
      {timeline?.redo && (isAsking || !hasRedoBanner(timeline)) && (
        <IconButton
          icon="redo"
          label={common.redo}
          tooltip={`${common.redo}\n${describeRestore(timeline.redo)}`}
          onClick={() => app.openPreview(session, { kind: 'redo' })}
        />
      )}
      {trouble ? (
        <Tooltip text={about}>
          <Button small icon="warning" class="header-trouble" aria-label={`${about} · ${trouble}`} onClick={openStore}>
            <span>{trouble}</span>
          </Button>
        </Tooltip>
      ) : (
        <IconButton icon="store" label={about} onClick={openStore} />
      )}
    </div>
  )
}

function troubleOf({ isDamaged, turns, unprotected }: Timeline): string | undefined {
  if (isDamaged) return text.damaged
  const latest = turns.at(-1)
  if (latest?.state === 'failed' || latest?.unreadable) return text.notCaptured
  return unprotected > 0 ? text.unprotected(unprotected) : undefined
}
