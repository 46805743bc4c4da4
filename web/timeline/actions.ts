import type { WirePath } from '../../shared/files.ts'
import type { PlanRequest } from '../../shared/plan.ts'
import type { Branch, Timeline } from '../../shared/timeline.ts'
import type { Mode } from '../app.ts'
import { pathKey } from '../paths.ts'
import { common } from '../text/index.ts'
import { stepNumber } from './describe.ts'
import type { Entry } from './entries.ts'
import { type Presence, revertOf } from './presence.ts'
import type { StepStop, Stop, TurnStop } from './stops.ts'
import { text } from './text.ts'

/** An action opens a preview. In a list of actions, the last is the main one. */
export interface Action {
  label: string
  hint?: string
  request: PlanRequest
  mode?: Mode
}

function restore(label: string, target: string | undefined, extra?: { keepMine: false; paths?: WirePath[] }): Action[] {
  return target === undefined ? [] : [{ label, request: { kind: 'rewind', target, ...extra }, mode: 'files' }]
}

/**
 * Turn numbers repeat across conversations, so a number alone may only name a turn of the open one. That may have only
 * half of the turn.
 */
function isOwn(stop: TurnStop | StepStop, { turns }: Timeline): boolean {
  const own = turns.find(({ key }) => key === stop.turn.key)
  if (!own) return false
  return stop.kind === 'turn' ? own.cutAt === stop.turn.cutAt : stop.step.step < (own.cutAt ?? Infinity)
}

/** What can be done at a stop, while `branch` is on the rail. */
export function actionsAt(
  stop: Stop,
  branch: Branch,
  timeline: Timeline,
  reverted?: ReadonlySet<string>,
  presence?: Presence,
): Action[] {
  const restores = restoresAt(stop, branch, timeline).filter(
    ({ request }) => request.kind !== 'revert' || !reverted?.has(stop.id),
  )
  if (branch.session === timeline.session) return restores
  const actions = [...restores.slice(-1), ...applyAt(stop, branch, timeline, presence)]
  if (branch.unrelated) {
    const isHeld = presence !== undefined && presence !== 'none' && !reverted?.has(stop.id)
    if (!isHeld || (stop.kind !== 'turn' && stop.kind !== 'step')) return actions
    const label = stop.kind === 'step' ? text.revertStep(stepNumber(stop)) : text.revert(stop.turn.turn)
    return [...actions, { label, hint: text.revertHint, request: revertOf(stop, branch.session) }]
  }
  return [
    ...actions,
    { label: text.switchTo, hint: text.switchHint, request: { kind: 'switch', branch: branch.session } },
  ]
}

/** Merges another conversation's turn or step into the files here: all of it, or these paths. */
export function applyAt(
  stop: Stop,
  branch: Branch,
  timeline: Timeline,
  presence?: Presence,
  paths?: WirePath[],
): Action[] {
  if (branch.unrelated && (presence === undefined || presence === 'whole')) return []
  if ((stop.kind !== 'turn' && stop.kind !== 'step') || isOwn(stop, timeline) || !hasChanges(stop)) return []
  const step = stop.kind === 'step' ? stop.step.step : undefined
  const request = { kind: 'apply', from: branch.session, turn: stop.turn.turn, step, paths } as const
  const label = paths
    ? text.applyFile
    : stop.kind === 'step'
      ? text.applyStep(stepNumber(stop))
      : text.apply(request.turn)
  return [{ label, hint: text.applyHint, request }]
}

const hasChanges = (stop: TurnStop | StepStop): boolean =>
  stop.kind === 'turn' ? !!stop.turn.point && stop.turn.counts.files > 0 : stop.step.files > 0

function restoresAt(stop: Stop, branch: Branch, timeline: Timeline): Action[] {
  switch (stop.kind) {
    case 'turn': {
      const { turn, point, state } = stop.turn
      if (!isOwn(stop, timeline)) return restore(text.rewindOther, point)
      const request = { kind: 'rewind', target: turn } as const
      if (!point)
        return state === 'capturing' ? [] : [{ label: text.rewindConversation, request, mode: 'conversation' }]
      const revert: Action = { label: text.revert(turn), hint: text.revertHint, request: { kind: 'revert', turn } }
      return [...(hasChanges(stop) ? [revert] : []), { label: common.rewindTo(turn), request }]
    }
    case 'step': {
      const { before, step } = stop.step
      const restores = restore(common.rewindToStep(stepNumber(stop)), before).map((action): Action =>
        isOwn(stop, timeline) ? { ...action, mode: 'both' } : action,
      )
      if (branch.session !== timeline.session || !hasChanges(stop)) return restores
      const request = { kind: 'revert', turn: stop.turn.turn, step } as const
      return [...restores, { label: text.revertStep(stepNumber(stop)), hint: text.revertHint, request }]
    }
    case 'outside':
      // This stop is the outside changes, so a restore that kept them would do nothing.
      return restore(text.rewindOutside, stop.turn.outside?.from, { keepMine: false })
    case 'mark':
      return restore(text.rewindPoint, stop.mark.point)
    case 'tip':
      // A related conversation's end is restored by switching to it.
      return branch.unrelated ? restore(text.rewindPoint, stop.last) : []
    case 'now':
      return []
  }
}

/**
 * Restores one file to exactly one side of a change in its history, if it existed on that side.
 * A file that has moved since goes back to where it was, and does not stay at its `present` path too.
 */
export function actionsOnFile(entry: Entry, present: WirePath | undefined): Action[] {
  const side = (label: string, point: string | undefined, path: WirePath | undefined): Action[] => {
    if (!path) return []
    const paths = present && pathKey(present) !== pathKey(path) ? [path, present] : [path]
    return restore(label, point, { keepMine: false, paths })
  }
  const before = entry.change === 'delete' ? text.restoreDeleted : text.restoreFileBefore
  return [...side(before, entry.from, entry.before), ...side(text.restoreFileAfter, entry.to, entry.after)]
}
