import type { JSX } from 'preact'
import type { Progress } from '../../shared/timeline.ts'
import type { Mode } from '../app.ts'
import { describeWrites } from '../redo/describe.ts'
import { withoutSideFiles } from '../review/database.ts'
import { isVanished } from '../review/entries.ts'
import { common, describeProgress } from '../text/index.ts'
import { Button, Icon, ProgressBar, Segmented } from '../ui/index.ts'
import type { PreviewModel, Shown } from './model.ts'
import { text } from './text.ts'

const MODES: Mode[] = ['both', 'files', 'conversation']

interface FooterProps {
  model: PreviewModel
  session: string
  progress: Progress | undefined
  onCancel(): void
  onConfirm(): void
}

export function Footer({ model, session, progress, onCancel, onConfirm }: FooterProps): JSX.Element {
  const { kind } = model.request.value
  const isApplying = model.activity.value === 'applying'
  const verbs = text.verbs[model.action]
  return (
    <div class="preview-footer">
      {kind === 'rewind' && (
        <Segmented
          label={text.modeLabel}
          value={model.mode.value}
          options={MODES.map((mode) => ({
            value: mode,
            label: text.modes[mode],
            disabled: isApplying || (mode === 'files' ? model.action === 'retry' : !model.canFork.value),
          }))}
          onChange={(mode) => model.setMode(mode)}
        />
      )}
      <p class="preview-effect muted">{describeEffect(model, session)}</p>
      <div class="preview-confirm">
        <div class="preview-summary" role="status">
          <Summary model={model} progress={progress} />
        </div>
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
    </div>
  )
}

function Summary({ model, progress }: Pick<FooterProps, 'model' | 'progress'>): JSX.Element | null {
  const shown = model.ready.value
  const activity = model.activity.value
  if (!shown) return null
  if (activity === 'idle') return <Counts model={model} shown={shown} />
  return (
    <>
      <Icon name="spinner" size={14} />
      {progress ? describeProgress(progress) : activity === 'applying' ? text.applying : common.loading}
      {progress && <ProgressBar progress={progress} />}
    </>
  )
}

/** Counts what the button will write and what it will leave, since a folded group may hide either. */
function Counts({ model, shown: { plan, selection } }: { model: PreviewModel; shown: Shown }): JSX.Element {
  const mayFreeFiles = model.mayFreeFiles.value
  const mayWriteMore = plan.kind !== 'nothing' && model.toStop.value.length > 0
  const nothing = mayFreeFiles ? text.onlyFreed : mayWriteMore ? text.noWritesYet : text.noWrites
  const counts = selection.counts.value
  const left =
    withoutSideFiles(plan.left).filter((path) => !isVanished(path)).length + plan.leftCount - plan.left.length
  const asides = [
    model.bringsRepository.value && text.withRepository,
    counts.unticked > 0 && text.unticked(counts.unticked),
    left > 0 && (mayFreeFiles ? text.leftForNow : text.leftInPlace)(left),
  ].filter(Boolean)
  return (
    <p class="preview-counts">
      <strong>{describeWrites(counts) || nothing}</strong>{' '}
      {asides.length > 0 && <span class="muted">{asides.join(' · ')}</span>}
    </p>
  )
}

/** What becomes of the conversation, which the file list cannot show. */
function describeEffect(model: PreviewModel, session: string): string {
  const subject = model.ready.value?.plan.subject
  if (!subject) return ''
  const { kind, leadsTo = session } = subject
  if (model.action === 'retry') return text.retries
  if (kind === 'rewind' && !model.canFork.value) return text.onlyTurnsFork
  if (kind === 'rewind' && model.mode.value !== 'files') return text.forks
  if (leadsTo !== session) return kind === 'redo' ? text.leadsToSource : text.leadsToBranch
  return kind === 'finish' || kind === 'roll-back' ? text.rescued : text.stays
}
