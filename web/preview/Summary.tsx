import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import type { Subject } from '../../shared/plan.ts'
import { groupOf, listEntries, sidesOf } from '../review/entries.ts'
import type { PreviewModel, Shown } from './model.ts'
import { text, type Tally } from './text.ts'

/** Says what the button will do to the files and to the conversation. It counts rows, as the list's groups do. */
export function Summary({ model, shown }: { model: PreviewModel; shown: Shown }): JSX.Element {
  const { plan, selection } = shown
  const entries = useMemo(() => listEntries(plan.files, plan.left, selection), [plan, selection])
  const tally: Tally = { going: 0, deleted: 0, staying: plan.leftCount - plan.left.length, yours: 0 }
  for (const entry of entries) {
    const group = groupOf(entry, selection)
    if (group === 'unticked') tally.staying++
    if (entry.kind === 'left') continue
    if (group === 'unticked') {
      if (entry.badge === 'outside') tally.yours++
    } else {
      tally.going++
      if (sidesOf(entry, selection.isExact(entry.indexes[0])).after.kind === 'absent') tally.deleted++
    }
  }
  return (
    <p class="preview-summary" role="status">
      <strong>{describeFiles(model, shown, tally)}</strong> {model.bringsRepository.value && text.withRepository}{' '}
      {describeConversation(model, shown)}
    </p>
  )
}

/** Whether the files go back to an earlier state. Other actions bring work in. */
export const goesBack = ({ action }: PreviewModel): boolean =>
  ['rewind', 'retry', 'revert', 'restore', 'roll-back'].includes(action)

function describeFiles(model: PreviewModel, { plan }: Shown, tally: Tally): string {
  if (tally.going > 0) return text.summary(tally, goesBack(model))
  if (model.mayFreeFiles.value) return text.onlyFreed
  return plan.kind !== 'nothing' && model.toStop.value.length > 0 ? text.nothingYet : text.summary(tally, false)
}

function describeFork({ step = 1, asks }: Subject): string {
  if (asks) return text.asksAgain
  return step > 1 ? text.forksAtStep : text.forks
}

function describeConversation(model: PreviewModel, { plan }: Shown): string {
  const { session } = model
  const { kind, leadsTo = session } = plan.subject
  if (model.action === 'retry') return text.retries
  if (kind === 'rewind' && model.mode.value !== 'files') return describeFork(plan.subject)
  if (leadsTo !== session) return kind === 'redo' ? text.leadsToSource : text.leadsToBranch
  return text.stays
}
