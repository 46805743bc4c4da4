// The order of a restore: quiet the workspace, hold it and journal the request, fork, then write.
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Applied, ApplyOptions, Destination, Report, Restore, Running } from '../../shared/plan.ts'
import type { EnginePlan } from '../engine/protocol.ts'
import { type Conversation, type Header, type LoggedTurn, sharedTurns } from '../harness.ts'
import type { Parts } from '../parts.ts'
import { describeRunning, listed } from '../support/english.ts'
import { hasCode, messageOf, Refused, refused } from '../support/refusal.ts'
import { cannotFork, readPlan, runningAgainst } from './planning.ts'
import { findTurn } from './targets.ts'

const STOP_LIMIT_MS = 15_000
/** A subagent that ends wakes its parent a moment later. */
const STOP_PAUSE_MS = 100

/** A turn to fork before, and the conversation that holds it. */
interface Cut {
  source: Conversation
  turn: LoggedTurn
}

export async function applyPlan(
  parts: Parts,
  header: Header,
  id: string,
  destination: Destination,
  { stop, ...options }: ApplyOptions,
): Promise<Applied> {
  const self = await parts.harness.conversations.read(header.id)
  await parts.leases.renew()
  const plan = await readPlan(parts, self, id)
  const forking = (plan.subject?.kind ?? 'rewind') === 'rewind' && destination.kind !== 'here'
  if (plan.kind === 'nothing' && !forking) {
    throw refused('bad-destination', 'This plan restores no files, so it needs a fork to rewind the conversation into.')
  }
  const cut = forking ? await findCut(parts, self, plan) : undefined
  const into = cut && destination.kind === 'into' ? destination.session : undefined
  if (cut) await (into ? checkInto(parts, cut, into, plan) : parts.harness.forks.check(cut.source.id, cut.turn.turn))
  await requireQuiet(parts, self, plan, stop)

  const fresh = cut && !into
  const switched =
    plan.subject?.kind === 'switch' && plan.subject.leadsTo !== self.id ? plan.subject.leadsTo : undefined
  const landing = fresh ? `session-${randomUUID()}` : (into ?? switched)
  const hold = await parts.engine
    .hold(self.workspace, 'prepare', { plan: id, ...options, landing, fresh })
    .catch((error: unknown) => {
      const { refusal } = error as Partial<Refused>
      throw refusal?.code === 'busy' ? busy(parts.leases.active(refusal.running)) : error
    })
  try {
    const { restore } = hold.value
    const report = hold.value.report ?? (await carryOut(parts, self, plan, restore, cut, into))
    const session = plan.subject?.leadsTo ?? report.restore.session
    return { ...report, session, prompt: cut?.turn.origin === 'user' ? cut.turn.prompt : undefined }
  } finally {
    await hold.release()
    parts.revisions.touch(self.workspace)
  }
}

async function carryOut(
  parts: Parts,
  self: Conversation,
  plan: EnginePlan,
  restore: Restore,
  cut: Cut | undefined,
  into: string | undefined,
): Promise<Report> {
  const { engine, harness } = parts
  try {
    if (cut) await fork(parts, cut, restore.session, into !== undefined)
    else if (plan.kind === 'finish' && plan.restore) await forkIfInterrupted(parts, plan.restore)
  } catch (error) {
    await engine.call(self.workspace, 'abandon', { restore: restore.id }).catch(() => {})
    if (error instanceof Refused) throw error
    throw refused('cannot-fork', `The conversation could not be forked, so no file was changed: ${messageOf(error)}`)
  }
  try {
    // No time limit: giving up here would report a refusal while the engine goes on writing.
    return await engine.call(self.workspace, 'apply', { restore: restore.id }, { timeoutMs: Infinity })
  } catch (error) {
    if (hasCode(error, 'engine-failed')) {
      const advice = 'Some files may have been written: run `/rewind recover finish` or `/rewind recover roll-back`.'
      throw new Refused({
        code: 'unfinished-restore',
        restore,
        message: `The engine stopped during the restore. ${advice}`,
      })
    }
    if (cut && !into) await harness.forks.discard(restore.session).catch(() => {})
    throw error
  }
}

async function fork({ engine, harness }: Parts, { source, turn }: Cut, session: string, exists = false): Promise<void> {
  await (exists ? harness.forks.adopt(source.id, session) : harness.forks.create(source.id, turn.key, session))
  const turns = source.turns.filter((earlier) => earlier.turn < turn.turn).map(({ key }) => key)
  await engine.call(source.workspace, 'register', { sessions: [{ session, parent: source.id, turns }] })
}

/** The request is journalled before the fork is made, so a crash can leave it naming a fork that does not exist. */
async function forkIfInterrupted(parts: Parts, restore: Restore): Promise<void> {
  const { conversations } = parts.harness
  if (!restore.source || restore.subject?.kind !== 'rewind') return
  try {
    await conversations.header(restore.session)
  } catch (error) {
    if (!hasCode(error, 'unknown-session')) throw error
    await fork(parts, await findCut(parts, await conversations.read(restore.source), restore), restore.session)
  }
}

async function findCut(parts: Parts, self: Conversation, { subject, target }: EnginePlan | Restore): Promise<Cut> {
  if (subject?.point !== 'turn' || subject.turn === undefined) throw cannotFork()
  if (!target) return { source: self, turn: findTurn(self, subject.turn) }
  const holds = ({ key }: LoggedTurn): boolean => key === target
  for (const source of self.turns.some(holds) ? [self] : (await parts.families.family(self)).members) {
    const turn = source.turns.find(holds)
    if (turn) return { source, turn }
  }
  throw cannotFork()
}

async function checkInto(parts: Parts, { source, turn }: Cut, id: string, plan: EnginePlan): Promise<void> {
  const child = await parts.harness.conversations.read(id)
  const { stored } = await parts.families.family(source)
  const kept = source.turns.indexOf(turn)
  // Before the first turn a new conversation will do, since the shell cannot fork there.
  const parentless = child.parent === undefined && child.at >= source.at && (child.forked || kept === 0)
  const problems = {
    'is not a fork of this conversation': id === source.id || (child.parent !== source.id && !parentless),
    'works in another directory': child.workspace !== source.workspace,
    [`does not end just before turn ${turn.turn}`]: child.turns.length !== kept || sharedTurns(child, source) !== kept,
    'is running': parts.harness.running().some(({ session }) => session === id),
    'has been rewound into already': stored.restores.some(
      ({ session, target, undone }) => session === id && (undone || target !== plan.target),
    ),
  }
  const problem = Object.keys(problems).find((name) => problems[name])
  if (problem) throw refused('bad-destination', `${id} ${problem}. Pass a fresh fork from before turn ${turn.turn}.`)
}

export async function requireQuiet(parts: Parts, self: Header, plan: EnginePlan, stop = false): Promise<void> {
  const running = await runningAgainst(parts, self, plan)
  if (stop) await stopWork(parts, parts.leases.active(running))
  await Promise.all(running.map(({ session }) => parts.leases.released(session)))
  const active = parts.leases.active(running)
  if (active.length > 0) throw busy(active)
}

/** Stops all that these conversations run. Nothing is stopped if another process would refuse the restore anyway. */
export async function stopWork(parts: Parts, running: Running[]): Promise<void> {
  if (running.some(({ process }) => process !== undefined)) throw busy(running)
  const sessions = new Set(running.map(({ session }) => session))
  for (const deadline = Date.now() + STOP_LIMIT_MS; Date.now() < deadline; await sleep(STOP_PAUSE_MS)) {
    const work = parts.harness.running().filter(({ session }) => sessions.has(session))
    if (work.length === 0) return
    await Promise.all(work.map((item) => item.stop()))
  }
}

function busy(running: Running[]): Refused {
  const advice = running.some(({ process }) => process !== undefined)
    ? 'Wait for it, or stop it in its own process.'
    : 'Wait for it, or stop it with --stop.'
  const message = `No file was changed, because this is still running: ${listed(running.map(describeRunning)) || 'a turn that is just ending'}. ${advice}`
  return new Refused({ code: 'busy', running, message })
}
