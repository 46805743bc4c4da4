// Rewinding the conversation alone changes no file, so it goes on when the store or the engine does not work.
// Nothing records it then: there is no redo, and the source conversation is the way back.
import { STORE_FAILURES } from '../../shared/advice.ts'
import type { PlanRequest, Report, Restore } from '../../shared/plan.ts'
import type { Conversation, Forks } from '../dsh/harness.ts'
import { causeOf, hasCode, refuse } from '../support/refusal.ts'
import type { Landing } from './landing.ts'
import type { CheckedPlan } from './running.ts'
import { findTurn, plainTurn, turnSubject } from './targets.ts'

const PREFIX = 'without-store-'

export const needsNoStore = (plan: string): boolean => plan.startsWith(PREFIX)

/** Throws `failure` on, unless it is the store's and the request can do without. */
export function planDespite(failure: unknown, self: Conversation, request: PlanRequest): CheckedPlan {
  const turn = request.kind === 'rewind' && request.conversationOnly ? plainTurn(request.target) : undefined
  if (turn === undefined || !STORE_FAILURES.some((code) => hasCode(failure, code))) throw failure
  return planWithoutStore(self, PREFIX + turn)
}

/** Its id says all there is to know, so it is kept nowhere. */
export function planWithoutStore(self: Conversation, id: string): CheckedPlan {
  const subject = turnSubject(findTurn(self, Number(id.slice(PREFIX.length))))
  return {
    id,
    kind: 'nothing',
    session: self.id,
    subject,
    files: [],
    left: [],
    leftCount: 0,
    units: [],
    onlyCopies: [],
    byProducts: [],
    yours: [],
    overlaps: [],
    whileJobs: [],
    laterTurns: [],
    running: [],
    otherProject: false,
    reduced: false,
  }
}

export async function forkWithoutStore(forks: Forks, plan: CheckedPlan, landing: Landing): Promise<Report> {
  const { cut, session, fresh, lesson = {} } = landing
  if (!cut || !session || !fresh) throw refuse('into-without-store')
  try {
    await forks.create(cut.source.id, cut.turn, session)
    await forks.equip(cut.source.id, { turn: cut.turn.turn, step: cut.step }, session, lesson)
  } catch (error) {
    await forks.discard(session).catch(() => {})
    throw refuse('fork-failed', { cause: causeOf(error) })
  }
  const lists = { failed: [], left: [], replaced: [] }
  const restore: Restore = {
    ...lists,
    id: plan.id,
    kind: 'nothing',
    session,
    source: cut.source.id,
    subject: plan.subject,
    state: 'complete',
    at: Date.now(),
    written: 0,
    deleted: 0,
    leftCount: 0,
    replacedCount: 0,
    keptCount: 0,
    undone: false,
    isPartial: false,
    withRepository: false,
  }
  return { ...lists, restore, outcome: 'complete', written: [], deleted: [], kept: [], repeated: false }
}
