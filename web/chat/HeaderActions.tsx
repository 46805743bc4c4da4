import type { JSX } from 'preact'
import type { SessionProps } from '../app.ts'
import { describeRestore } from '../redo/describe.ts'
import { common, describeRefusal, formatBytes } from '../text/index.ts'
import { Button, IconButton, Tooltip } from '../ui/index.ts'
import { text } from './text.ts'

/** Redo, which stays within reach after its banner is dismissed, and the store's status. */
export function HeaderActions({
  app,
  session,
  inTimeline,
}: SessionProps & { inTimeline?: boolean }): JSX.Element | null {
  const state = app.timeline(session).state.value
  if (state.status === 'loading') return null
  if (state.status === 'refused') {
    return (
      <StoreButton
        label={text.unavailable}
        tooltip={describeRefusal(state.refusal)}
        warn
        onClick={() => app.openStore(session)}
      />
    )
  }
  const { redo, storeBytes, unprotected } = state.value
  const size = text.store(formatBytes(storeBytes))
  return (
    <div class={inTimeline ? 'header-actions in-timeline' : 'header-actions'}>
      {redo && (
        <IconButton
          icon="redo"
          label={text.takeBack}
          tooltip={`${common.redo}\n${describeRestore(redo)}`}
          onClick={() => app.openPreview(session, { kind: 'redo' })}
        />
      )}
      <StoreButton
        label={unprotected > 0 ? `${size} · ${text.unprotected(unprotected)}` : size}
        tooltip={text.storeTip}
        onClick={() => app.openStore(session)}
      />
    </div>
  )
}

function StoreButton({
  label,
  tooltip,
  warn,
  onClick,
}: {
  label: string
  tooltip: string
  warn?: boolean
  onClick(): void
}): JSX.Element {
  return (
    <Tooltip text={tooltip}>
      <Button
        variant="ghost"
        small
        icon={warn ? 'warning' : 'store'}
        class={warn ? 'header-store warn' : 'header-store'}
        aria-label={label}
        onClick={onClick}
      >
        <span>{label}</span>
      </Button>
    </Tooltip>
  )
}
