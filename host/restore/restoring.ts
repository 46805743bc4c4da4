// The order of a restore: quiet the workspace, hold it and journal the request, fork, then write.
import { randomUUID } from 'node:crypto'
import type { Applied, ApplyOptions, Destination, Report, Restore } from '../../shared/plan.ts'
import type { Held } from '../engine/engine.ts'
import type { Calls, EnginePlan } from '../engine/protocol.ts'
import type { Header } from '../harness.ts'
import type { Parts } from '../parts.ts'
import { RECOVER } from '../support/english.ts'
import { hasCode, messageOf, Refused, refused } from '../support/refusal.ts'
import { adoptFork, checkInto, createFork, findCut, forkIfInterrupted } from './forking.ts'
import { busy, type CheckedPlan, requireQuiet, stopRunning } from './running.ts'

/** Where the conversation goes. */
interface Landing {
  /** Missing if it stays where it is. */
  session?: string
  /** The id is ours, and `make` creates that conversation. */
  fresh?: boolean
  prompt?: string
  /** Runs between the journal and the first write. */
  make?(): Promise<void>
}

export async function applyPlan(
  parts: Parts,
  header: Header,
  plan: CheckedPlan,
  destination: Destination,
  { stop, selection, force }: ApplyOptions,
): Promise<Applied> {
  const landing = await chooseLanding(parts, header, plan, destination)
  await (stop ? stopRunning(parts, header, plan) : requireQuiet(parts, plan.running))
  const request = { plan: plan.id, selection, force, landing: landing.session, fresh: landing.fresh }
  const hold = await prepare(parts, header, request)
  try {
    const report = hold.value.report ?? (await carryOut(parts, header, hold, landing))
    const session = plan.subject?.leadsTo ?? report.restore.session
    return { ...report, session, prompt: landing.prompt, blindSpots: plan.blindSpots }
  } finally {
    await hold.release()
    parts.revisions.touch(header.workspace)
  }
}

/** Refuses a destination that will not do, and changes nothing. */
async function chooseLanding(
  parts: Parts,
  header: Header,
  plan: EnginePlan,
  destination: Destination,
): Promise<Landing> {
  const { kind = 'rewind', leadsTo } = plan.subject ?? {}
  const interrupted = plan.kind === 'finish' && plan.restore
  if (interrupted) return { make: () => forkIfInterrupted(parts, interrupted) }
  if (kind !== 'rewind' || destination.kind === 'here') {
    if (plan.kind !== 'nothing') return kind === 'switch' && leadsTo !== header.id ? { session: leadsTo } : {}
    throw refused('bad-destination', 'This plan restores no files, so it needs a fork to rewind the conversation into.')
  }

  const cut = await findCut(parts, await parts.harness.conversations.read(header.id), plan)
  const prompt = cut.turn.origin === 'user' ? cut.turn.prompt : undefined
  if (destination.kind === 'into') {
    const { session } = destination
    await checkInto(parts, cut, session, plan)
    return { session, prompt, make: () => adoptFork(parts, cut, session) }
  }
  await parts.harness.forks.check(cut.source.id, cut.turn.turn)
  const session = `session-${randomUUID()}`
  return { session, fresh: true, prompt, make: () => createFork(parts, cut, session) }
}

type Prepared = Held<Calls['prepare']['value']>

async function prepare(parts: Parts, { workspace }: Header, request: Calls['prepare']['request']): Promise<Prepared> {
  await parts.gaps.record(workspace)
  try {
    return await parts.engine.hold(workspace, 'prepare', request, { awaitOutcome: true })
  } catch (error) {
    const refusal = error instanceof Refused ? error.refusal : undefined
    throw refusal?.code === 'busy' ? busy(parts.leases.active(refusal.running)) : error
  }
}

async function carryOut(parts: Parts, { workspace }: Header, hold: Prepared, landing: Landing): Promise<Report> {
  const { engine, harness } = parts
  const { restore } = hold.value
  const discardFork = async (): Promise<void> => {
    if (landing.fresh) await harness.forks.discard(restore.session).catch(() => {})
  }
  try {
    if (hold.cancelledBy) throw hold.cancelledBy
    await landing.make?.()
  } catch (error) {
    await engine.call(workspace, 'abandon', { restore: restore.id }).catch(() => {})
    if (error instanceof Refused) throw error
    // dsh may have failed after it had listed the fork.
    await discardFork()
    throw refused('cannot-fork', `The conversation could not be forked, so no file was changed: ${messageOf(error)}`)
  }
  try {
    // No time limit: giving up here would report a refusal while the engine goes on writing.
    return await engine.call(workspace, 'apply', { restore: restore.id }, { timeoutMs: Infinity })
  } catch (error) {
    if (hasCode(error, 'engine-failed')) throw interruption(restore)
    await discardFork()
    throw error
  }
}

function interruption(restore: Restore): Refused {
  const message = `The engine stopped during the restore. Some files may have been written: run ${RECOVER}.`
  return new Refused({ code: 'unfinished-restore', restore, message })
}
