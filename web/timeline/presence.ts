// Whether the files hold what an unrelated conversation's turn did. Git, an editor or any restore may have taken it
// out, so only a plan to revert it can tell.
import type { PlannedFile, PlanRequest } from '../../shared/plan.ts'
import type { Timeline } from '../../shared/timeline.ts'
import type { StepStop, TurnStop } from './stops.ts'

export type Presence = 'whole' | 'part' | 'none'

export function revertOf(stop: TurnStop | StepStop, from: string): PlanRequest {
  return { kind: 'revert', from, turn: stop.turn.turn, step: stop.kind === 'step' ? stop.step.step : undefined }
}

/** `planned` is what a revert of the stop would write. */
export function presenceOf(stop: TurnStop | StepStop, planned: PlannedFile[], { marks }: Timeline): Presence {
  const held = planned.filter(({ selected, conflict }) => selected || conflict)
  if (held.length === 0) return 'none'
  const changed = stop.kind === 'turn' ? stop.turn.counts.files : stop.step.files
  // A conflict is later work on the same lines, unless a restore had taken them out first.
  const isDoubtful = held.some(({ conflict }) => conflict) && marks.some(({ restore, at }) => restore && at > stop.at)
  return planned.length < changed || isDoubtful ? 'part' : 'whole'
}
