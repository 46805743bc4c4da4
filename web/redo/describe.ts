import { extentOf } from '../../shared/extent.ts'
import type { Restore, Subject } from '../../shared/plan.ts'
import type { Timeline, Turn } from '../../shared/timeline.ts'
import type { CarriedAnswer } from '../app.ts'
import { isRetried } from './dismissed.ts'
import { formatExactTime } from '../text/index.ts'
import { text } from './text.ts'

/** Completes "Rewind to …": `before turn 3`, `after step 3.2`, `“green build”`. */
export function describePlace(subject: Subject): string {
  if (subject.name) return text.named(subject.name)
  return subject.of ? text.ofConversation(describeUnnamed(subject), subject.of) : describeUnnamed(subject)
}

/** Completes "Revert …" and "Apply …": `turn 3`, `step 3.2 of “Add a cache”`. */
export function describeChange({ turn = 0, step, of }: Pick<Subject, 'turn' | 'step' | 'of'>): string {
  const change = step === undefined ? text.turn(turn) : text.step(`${turn}.${step}`)
  if (of === undefined) return change
  return of ? text.ofConversation(change, of) : text.ofAnother(change)
}

function describeUnnamed({ point, turn, step, phase, savedAt }: Subject): string {
  if (savedAt !== undefined) return text.save(formatExactTime(savedAt))
  if (point === 'rescue') return text.rescue
  if (turn === undefined) return text.somePoint
  if (step !== undefined) return (phase === 'after' ? text.afterStep : text.beforeStep)(`${turn}.${step}`)
  return point === 'end' ? text.afterTurn(turn) : text.beforeTurn(turn)
}

/** Whether named files were restored, and the conversation stayed. */
export const isFileRestore = ({ subject, source }: Restore): boolean => !!subject?.isOfFiles && !source

/** What a finished restore did, as a headline. */
export function describeRestore(restore: Restore): string {
  if (isFileRestore(restore)) return text.restoredFiles(restore.written || restore.deleted)
  const { kind, subject } = restore
  if (subject && (kind === 'revert' || kind === 'apply') && extentOf(restore) !== 'whole') {
    if (extentOf(restore) === 'nothing') return text.nothingOf[kind](describeChange(subject))
    return text.inPart(describeAction(restore))
  }
  return restore.isPartial ? text.inPart(describeAction(restore)) : describeAction(restore)
}

/** As `describeRestore`, for the conversation that the restore has led to. */
export function describeLanding(restore: Restore, turns: Turn[]): string {
  const { subject, source, isPartial } = restore
  const isRetry = source && subject?.kind === 'rewind' && subject.point === 'turn' && isRetried(turns, restore)
  return isRetry && !isPartial ? text.retried(describeChange(subject)) : describeRestore(restore)
}

function describeAction({ kind, subject, source }: Restore): string {
  if (subject?.kind === 'revert' && subject.turn !== undefined) return text.reverted(describeChange(subject))
  if (subject?.kind === 'apply') return text.applied(describeChange(subject))
  if (subject?.kind === 'switch') return source ? text.switched(describePlace(subject)) : text.broughtBack
  if (subject?.kind !== 'rewind') return text.restored
  const place = describePlace(subject)
  if (kind === 'nothing') return text.conversationRewound(place)
  return source ? text.rewound(place) : text.filesRewound(place)
}

/** The redo that has just led here, if it was typed elsewhere or did not simply put everything back. */
export function redoToReport(
  { session, marks, turns }: Timeline,
  typed: CarriedAnswer | undefined,
): Restore | undefined {
  const latest = marks.findLast(({ restore }) => restore)?.restore
  if (latest?.kind !== 'redo' || (latest.subject?.leadsTo ?? latest.session) !== session) return undefined
  const hasNews = latest.conflicted || latest.gone || latest.leftCount + latest.replacedCount > 0
  return (hasNews || typed?.restore === latest.id) && turns.every(({ at }) => at < latest.at) ? latest : undefined
}

/** `2 written, 1 conflict`, or `No files changed`. */
export function describeOutcome(restore: Restore): string {
  const conflicts = restore.conflicted && text.conflicts(restore.conflictedCount ?? restore.conflicted.length)
  return [describeWrites(restore) || text.untouched, conflicts].filter(Boolean).join(text.comma)
}

/** `2 written, 1 deleted`, or nothing if both are zero. */
export function describeWrites({ written, deleted }: { written: number; deleted: number }): string {
  return [written > 0 && text.written(written), deleted > 0 && text.deleted(deleted)].filter(Boolean).join(text.comma)
}
