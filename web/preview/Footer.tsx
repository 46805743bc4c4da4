import type { ComponentChildren, JSX } from 'preact'
import type { Progress } from '../../shared/timeline.ts'
import { common, describeProgress } from '../text/index.ts'
import { Button, Icon, ProgressBar } from '../ui/index.ts'
import type { PreviewModel } from './model.ts'
import { text } from './text.ts'

interface FooterProps {
  model: PreviewModel
  progress: Progress | undefined
  menu: ComponentChildren
  onCancel(): void
  onConfirm(): void
}

export function Footer({ model, progress, menu, onCancel, onConfirm }: FooterProps): JSX.Element {
  const activity = model.activity.value
  const isApplying = activity === 'applying'
  const verbs = text.verbs[model.action]
  return (
    <div class="preview-footer">
      <div class="preview-activity" aria-live="polite">
        {model.ready.value && activity !== 'idle' && (
          <>
            <Icon name="spinner" size={14} />
            {progress ? describeProgress(progress) : isApplying ? text.applying : common.loading}
            {progress && <ProgressBar progress={progress} />}
          </>
        )}
      </div>
      <div inert={isApplying}>{menu}</div>
      <Button disabled={isApplying} onClick={onCancel}>
        {common.cancel}
      </Button>
      <Button
        variant="primary"
        // Not `disabled`, which would drop the keyboard's focus while a stale plan is replaced.
        aria-disabled={!model.canConfirm.value}
        aria-keyshortcuts="Control+Enter Meta+Enter"
        // The second click of a double click could land on a refreshed plan that nobody has read.
        onClick={(event) => event.detail < 2 && onConfirm()}
      >
        {model.toStop.value.length > 0 ? verbs.stopFirst : verbs.confirm}
      </Button>
    </div>
  )
}
