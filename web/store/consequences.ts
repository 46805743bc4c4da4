import type { Removal } from '../../shared/store.ts'
import { visibleName } from '../paths.ts'
import { describeProblem, formatBytes } from '../text/index.ts'
import type { Action } from './model.ts'
import { text } from './text.ts'

export function titleOf(action: Action): string {
  if (action.kind === 'delete' && action.targets.length > 1) return text.deleteSeveral(action.targets.length)
  return action.kind === 'gc' && action.all ? text.gcEverywhere : text.titles[action.kind]
}

export function subjectsOf(action: Action): string[] {
  switch (action.kind) {
    case 'gc':
    case 'trim':
      return []
    case 'delete':
      return action.targets.map(({ title }) => title)
    case 'deleteStore':
      return [visibleName(action.workspace)]
    case 'purge':
      return [visibleName(action.path.path)]
  }
}

/** A dry run in sentences. */
export function describeForecast(action: Action, removal: Removal): Record<'frees' | 'lost' | 'stays', string[]> {
  const { bytes, points, rescues, named, keptPoints, damagedCopyBytes, repositoryCopies } = removal
  const isPurge = action.kind === 'purge'
  const lost = [isPurge ? text.lostDeclared : action.kind === 'deleteStore' ? text.lostStore : text.nothingLost]
  if (points > 0) lost[0] = isPurge ? text.lostPath(points) : text.lostPoints(points)
  if (rescues > 0) lost.push(text.lostRescues(rescues))
  if (named.length > 0) lost.push(text.lostNamed(visibleName(named.join(', '))))
  if (repositoryCopies) lost.push(text.lostRepositoryCopies(repositoryCopies))
  if (removal.lastRepository) lost.push(text.lostLastRepository)
  if (damagedCopyBytes) lost.push(text.lostDamagedCopy(formatBytes(damagedCopyBytes)))
  const stays = {
    gc: [],
    trim: [text.trimStays],
    delete: [text.conversationStays],
    deleteStore: [text.workspaceStays],
    purge: [text.pathStays, text.logStays, text.gitStays],
  }[action.kind]
  return {
    frees: [bytes > 0 ? text.about(formatBytes(bytes)) : text.noSpace],
    lost,
    stays: keptPoints > 0 ? [...stays, text.forkKeeps(keptPoints)] : stays,
  }
}

/** `isDone` is false for an action that stopped halfway or found nothing to do. */
export function describeOutcome(action: Action, removal: Removal): { message: string; isDone: boolean } {
  const { bytes, points, unfinished, pathCount } = removal
  if (unfinished !== undefined)
    return { message: `${text.unfinished[action.kind]} ${describeProblem(unfinished)}`, isDone: false }
  if (pathCount === 0) return { message: text.noneHeld, isDone: false }
  if (action.kind === 'purge') return { message: text.done.purge(visibleName(action.path.path), points), isDone: true }
  const freed = formatBytes(bytes)
  return { message: action.kind === 'gc' ? text.done.gc(freed) : text.done.delete(points, freed), isDone: true }
}
