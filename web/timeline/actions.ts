import type { WirePath } from '../../shared/files.ts'
import type { PlanRequest } from '../../shared/plan.ts'
import type { Timeline } from '../../shared/timeline.ts'
import type { Mode } from '../app.ts'
import { common } from '../text/index.ts'
import type { Entry } from './history.ts'
import type { Stop } from './stops.ts'
import { text } from './text.ts'

/** A preview that the user can open. In a list of them, the last is the main one. */
export interface Action {
  label: string
  hint?: string
  request: PlanRequest
  mode?: Mode
}

function restore(label: string, target: string | undefined, extra?: { keepMine: false; paths?: WirePath[] }): Action[] {
  return target === undefined ? [] : [{ label, request: { kind: 'rewind', target, ...extra }, mode: 'files' }]
}

/** What can be done at a stop, while `branch` is on the rail. */
export function actionsAt(stop: Stop, branch: string, timeline: Timeline): Action[] {
  const actions = restoresAt(stop, timeline)
  if (branch === timeline.session) return actions
  return [...actions.slice(-1), { label: text.switchBranch, request: { kind: 'switch', branch } }]
}

function restoresAt(stop: Stop, timeline: Timeline): Action[] {
  switch (stop.kind) {
    case 'turn': {
      const { turn, key, point, counts, state } = stop.turn
      // Turn numbers repeat across branches, so a number may only name a turn of the open conversation.
      if (!timeline.turns.some((own) => own.key === key)) return restore(text.restoreTurn, point)
      const request = { kind: 'rewind', target: turn } as const
      if (!point)
        return state === 'capturing' ? [] : [{ label: text.rewindConversation, request, mode: 'conversation' }]
      const revert: Action = { label: text.revert(turn), hint: text.revertHint, request: { kind: 'revert', turn } }
      return [...(counts.files > 0 ? [revert] : []), { label: common.rewindTo(turn), request }]
    }
    case 'step':
      return [...restore(text.restoreBefore, stop.step.before), ...restore(text.restoreAfter, stop.step.after)]
    case 'outside':
      // This stop is the outside changes, so a restore that kept them would do nothing.
      return restore(text.restoreOutside, stop.turn.outside?.from, { keepMine: false })
    case 'mark':
      return restore(text.restorePoint, stop.mark.point)
    case 'now':
    case 'tip':
      return []
  }
}

/** Restores one file to exactly one side of a change in its history. */
export function actionsOnFile(path: WirePath, entry: Entry): Action[] {
  const only = { keepMine: false as const, paths: [path] }
  return [...restore(text.restoreFileBefore, entry.from, only), ...restore(text.restoreFileAfter, entry.to, only)]
}
