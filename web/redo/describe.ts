import type { Restore, Subject } from '../../shared/plan.ts'
import { text } from './text.ts'

/** Completes "Rewind to …": `before turn 3`, `after step 3.2`, `“green build”`. */
export function describePlace({ point, turn, step, phase, name }: Subject): string {
  if (name) return text.named(name)
  if (point === 'rescue') return text.rescue
  if (turn === undefined) return text.somePoint
  if (step !== undefined) return (phase === 'after' ? text.afterStep : text.beforeStep)(`${turn}.${step}`)
  return point === 'end' ? text.afterTurn(turn) : text.beforeTurn(turn)
}

/** What a finished restore did, as a headline. */
export const describeRestore = (restore: Restore): string =>
  restore.isPartial ? text.inPart(describeAction(restore)) : describeAction(restore)

function describeAction({ kind, subject, source }: Restore): string {
  if (subject?.kind === 'revert' && subject.turn !== undefined) return text.reverted(subject.turn)
  if (subject?.kind === 'switch') return source ? text.switched(describePlace(subject)) : text.broughtBack
  if (subject?.kind !== 'rewind') return text.restored
  const place = describePlace(subject)
  if (kind === 'nothing') return text.conversationRewound(place)
  return source ? text.rewound(place) : text.filesRewound(place)
}

/** `2 written, 1 deleted`, or nothing if both are zero. */
export function describeWrites({ written, deleted }: { written: number; deleted: number }): string {
  return [written > 0 && text.written(written), deleted > 0 && text.deleted(deleted)].filter(Boolean).join(text.comma)
}
