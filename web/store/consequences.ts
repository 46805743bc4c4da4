import type { Removal } from '../../shared/store.ts'
import { visibleName } from '../paths.ts'
import { formatBytes } from '../text/index.ts'
import type { Action } from './model.ts'
import { text } from './text.ts'

/** A dry run in sentences. */
export function describeForecast(action: Action, removal: Removal): Record<'frees' | 'lost' | 'stays', string[]> {
  const { bytes, points, rescues, named, keptPoints } = removal
  const isPurge = action.kind === 'purge'
  const lost = [isPurge ? text.noneHeld : text.nothingLost]
  if (points > 0) lost[0] = isPurge ? text.lostPath(points) : text.lostPoints(points)
  if (rescues > 0) lost.push(text.lostRescues(rescues))
  if (named.length > 0) lost.push(text.lostNamed(visibleName(named.join(', '))))
  const stays = { gc: [], delete: [text.conversationStays], purge: [text.pathStays] }[action.kind]
  return {
    frees: [bytes > 0 ? text.about(formatBytes(bytes)) : text.noSpace],
    lost,
    stays: keptPoints > 0 ? [...stays, text.forkKeeps(keptPoints)] : stays,
  }
}

export function describeOutcome(action: Action, { bytes, points, unfinished }: Removal): string {
  if (unfinished !== undefined) return `${text.unfinished[action.kind]} ${unfinished}`
  if (action.kind === 'purge') return text.done.purge(visibleName(action.path.path), points)
  return action.kind === 'gc' ? text.done.gc(formatBytes(bytes)) : text.done.delete(points, formatBytes(bytes))
}
