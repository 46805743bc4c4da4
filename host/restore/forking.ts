// The conversation's half of a rewind.
import type { Restore } from '../../shared/plan.ts'
import type { EnginePlan } from '../engine/protocol.ts'
import { type Conversation, type LoggedTurn, sharedTurns } from '../dsh/harness.ts'
import type { Parts } from '../parts.ts'
import { hasCode, refuse } from '../support/refusal.ts'
import type { CheckedPlan } from './running.ts'
import { findTurn } from './targets.ts'

/** A turn to fork before, and the conversation that holds it. */
export interface Cut {
  source: Conversation
  turn: LoggedTurn
  /** The source's folder, if that is no longer where it works. */
  movedTo: string | undefined
}

export async function findCut(parts: Parts, self: Conversation, about: CheckedPlan | Restore): Promise<Cut> {
  const { source, turn } = await findTurnToCut(parts, self, about)
  const isKnown = source === self && 'files' in about
  const { movedTo } = isKnown ? about : await parts.engine.call(source, 'whereabouts', {})
  return { source, turn, movedTo }
}

async function findTurnToCut(
  { families }: Parts,
  self: Conversation,
  { subject, target }: EnginePlan | Restore,
): Promise<Pick<Cut, 'source' | 'turn'>> {
  if (subject?.point !== 'turn' || subject.turn === undefined) throw refuse('not-before-turn')
  if (!target) return { source: self, turn: findTurn(self, subject.turn) }
  const isTarget = ({ key }: LoggedTurn): boolean => key === target
  const sources = self.turns.some(isTarget) ? [self] : await families.everyone(self)
  for (const source of sources) {
    const turn = source.turns.find(isTarget)
    if (turn) return { source, turn }
  }
  throw refuse('not-before-turn')
}

/** dsh cannot delete a conversation, so the store, which may refuse, is told before the fork is made. */
export async function createFork(parts: Parts, cut: Cut, session: string): Promise<void> {
  await registerFork(parts, cut, session)
  await parts.harness.forks.create(cut.source.id, cut.turn.key, session, cut.movedTo)
}

export async function adoptFork(parts: Parts, cut: Cut, session: string): Promise<void> {
  await parts.harness.forks.adopt(cut.source.id, session)
  await registerFork(parts, cut, session)
}

async function registerFork({ engine, families }: Parts, { source, turn }: Cut, session: string): Promise<void> {
  const inherited = source.turns.filter((earlier) => earlier.turn < turn.turn)
  const turns = inherited.map(({ key }) => key)
  await engine.call(source, 'register', { sessions: [{ session, parent: source.id, turns }] })
  await families.numbers.tell(source, [{ id: session, turns: inherited }])
}

/** The request is journalled before the fork is made, so a crash can leave it naming a fork that does not exist. */
export async function forkIfInterrupted(parts: Parts, restore: Restore): Promise<void> {
  const { conversations } = parts.harness
  if (!restore.source || restore.subject?.kind !== 'rewind') return
  try {
    await conversations.header(restore.session)
  } catch (error) {
    if (!hasCode(error, 'unknown-session')) throw error
    await createFork(parts, await findCut(parts, await conversations.read(restore.source), restore), restore.session)
  }
}

/** Refuses a conversation that the caller offers as the fork, unless it is a fresh one that ends at the cut. */
export async function checkInto(
  parts: Parts,
  { source, turn, movedTo }: Cut,
  id: string,
  plan: EnginePlan,
): Promise<void> {
  const child = await parts.harness.conversations.read(id)
  const { restores } = await parts.families.outline(source)
  const folders = [source.workspace, movedTo]
  const kept = source.turns.indexOf(turn)
  // Before the first turn a new conversation will do, since the shell cannot fork there.
  const parentless = child.parent === undefined && child.at >= source.at && (child.forked || kept === 0)
  const problems = {
    'into-unrelated': id === source.id || (child.parent !== source.id && !parentless),
    'into-elsewhere': !folders.includes(child.workspace),
    'into-wrong-end': child.turns.length !== kept || sharedTurns(child, source) !== kept,
    'into-running': parts.harness.running().some(({ session }) => session === id),
    'into-used': restores.some(({ session, target, undone }) => session === id && (undone || target !== plan.target)),
  }
  const problem = (Object.keys(problems) as (keyof typeof problems)[]).find((name) => problems[name])
  if (problem) throw refuse(problem, { session: id, turn: turn.turn })
}
