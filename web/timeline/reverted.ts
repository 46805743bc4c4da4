import { extentOf } from '../../shared/extent.ts'
import { stepId, stepsOf, stopOfPoint, turnId, type Stop } from './stops.ts'

/** The ids of the turns and steps on one conversation's line whose changes a revert has taken out whole. */
export function revertedOn(stops: readonly Stop[], session: string): ReadonlySet<string> {
  let reverts: { key: string; step: number | undefined; at: number }[] = []
  for (const stop of stops) {
    const restore = stop.kind === 'mark' ? stop.mark.restore : undefined
    if (restore?.state !== 'complete' || restore.undone || restore.isPartial || restore.source === session) continue
    const { subject, target } = restore
    if (subject?.kind === 'revert' && subject.key && extentOf(restore) === 'whole') {
      reverts.push({ key: subject.key, step: subject.step, at: stop.at })
    } else if (subject?.kind === 'rewind' && target) {
      // Files that go back to before a revert have the reverted changes again.
      const backTo = stopOfPoint(stops, target)?.at ?? Infinity
      reverts = reverts.filter(({ at }) => at < backTo)
    }
  }

  const ids = new Set<string>()
  for (const [key, ofTurn] of Map.groupBy(reverts, ({ key }) => key)) {
    const turn = stops.find(({ id }) => id === turnId(key))
    for (const { step } of ofTurn) ids.add(step === undefined ? turnId(key) : stepId(key, step))
    if (turn?.kind !== 'turn') continue
    const isWhole = ofTurn.some(({ step }) => step === undefined)
    const changing = stepsOf(turn).filter(({ step }) => step.files > 0)
    const gone = changing.filter(({ step }) => isWhole || ofTurn.some((revert) => revert.step === step.step))
    for (const { id } of gone) ids.add(id)
    if (isWhole || (gone.length > 0 && gone.length === changing.length)) ids.add(turn.id)
  }
  return ids
}
