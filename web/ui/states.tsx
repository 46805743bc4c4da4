import type { ComponentChildren, JSX, RenderableProps } from 'preact'
import { useErrorBoundary } from 'preact/hooks'
import type { Refusal } from '../../shared/refusal.ts'
import { PACKAGE_NAME } from '../../shared/rpc.ts'
import type { Progress } from '../../shared/timeline.ts'
import { common, describeProgress, explainRefusal } from '../text/index.ts'
import { Button } from './controls.tsx'
import { Icon, type IconName } from './Icon.tsx'

export function ProgressBar({ progress }: { progress: Progress }): JSX.Element | null {
  if (progress.total === 0) return null
  const percent = Math.min(100, Math.round((100 * progress.done) / progress.total))
  return (
    <div class="progress" role="progressbar" aria-label={common.phase[progress.phase]} aria-valuenow={percent}>
      <div style={{ width: `${percent}%` }} />
    </div>
  )
}

export function Loading({ label, progress }: { label?: string; progress?: Progress }): JSX.Element {
  return (
    <div class="state" role="status">
      <Icon name="spinner" size={20} />
      <p>{progress ? describeProgress(progress) : (label ?? common.loading)}</p>
      {progress && <ProgressBar progress={progress} />}
    </div>
  )
}

type EmptyProps = RenderableProps<{ icon?: IconName; title: string }>

export function Empty({ icon = 'history', title, children }: EmptyProps): JSX.Element {
  return (
    <div class="state">
      <Icon name={icon} size={28} />
      <strong>{title}</strong>
      {children}
    </div>
  )
}

type RefusedProps = RenderableProps<{ refusal: Refusal; onRetry?(): void }>

/** A refusal in place of a whole view. Children are further ways out. */
export function Refused({ refusal, onRetry, children }: RefusedProps): JSX.Element {
  const { cause, next, detail } = explainRefusal(refusal)
  return (
    <div class="state" role="alert">
      <Icon name="error" size={28} />
      <strong>{cause}</strong>
      <p>{next}</p>
      {detail && <code>{detail}</code>}
      {onRetry && (
        <Button small onClick={onRetry}>
          {common.retry}
        </Button>
      )}
      {children}
    </div>
  )
}

type Tone = 'info' | 'warning' | 'error'

export function Notice({ tone = 'info', children }: RenderableProps<{ tone?: Tone }>): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === 'error' ? 'alert' : undefined}>
      <Icon name={tone} />
      <div>{children}</div>
    </div>
  )
}

export function RefusalNotice({ refusal }: { refusal: Refusal }): JSX.Element {
  const { cause, next, detail } = explainRefusal(refusal)
  return (
    <Notice tone="error">
      <strong>{cause}</strong> {next} {detail && <code>{detail}</code>}
    </Notice>
  )
}

/** Keeps a bug in one view from reaching the others. `quiet` shows nothing, for places too small for a message. */
export function ErrorBoundary({ quiet, children }: RenderableProps<{ quiet?: boolean }>): ComponentChildren {
  const [error, reset] = useErrorBoundary((caught) => console.error(PACKAGE_NAME, caught))
  if (!error) return children
  return (
    !quiet && (
      <Empty icon="error" title={common.crashed}>
        <code>{String(error)}</code>
        <Button small onClick={reset}>
          {common.retry}
        </Button>
      </Empty>
    )
  )
}
