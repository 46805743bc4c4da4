// The order of a restore: quiet the workspace, hold it and journal the request, fork, then write.
import type { Applied, ApplyOptions, Destination, Report } from '../../shared/plan.ts'
import type { Held } from '../engine/engine.ts'
import type { Calls } from '../engine/protocol.ts'
import type { Header } from '../dsh/harness.ts'
import type { Parts } from '../parts.ts'
import { hasCode, messageOf, Refused, refuse } from '../support/refusal.ts'
import { chooseLanding, type Landing, passOnPrompt, settleEmptyForks } from './landing.ts'
import type { Choice } from './refreshing.ts'
import { busy, type CheckedPlan, inTheWay, requireQuiet, stopRunning } from './running.ts'
import { forkWithoutStore, needsNoStore } from './without-store.ts'

export interface Confirmation {
  /** As it was before anything was stopped. */
  plan: CheckedPlan
  destination: Destination
  options: ApplyOptions
  /** What to write. It is asked after the stop, since what is stopped writes until it ends, and then closes its files. */
  choose(): Promise<Choice>
}

/** Every restore goes through here, whoever asks. */
export async function applyPlan(
  parts: Parts,
  header: Header,
  { plan: first, destination, options, choose }: Confirmation,
): Promise<Applied> {
  const { harness, leases } = parts
  const landing = await chooseLanding(parts, header, first, destination, options)
  if (needsNoStore(first.id)) {
    const forked = await forkWithoutStore(parts, first, landing)
    return { ...forked, ...(await passOnPrompt(parts, landing, forked, options)), session: forked.restore.session }
  }
  const question = options.force ? undefined : first.folderQuestion
  if (question?.kind === 'gone') throw refuse('folder-gone', { folder: question.folder }, { paths: [] })
  if (question) throw refuse('two-folders', { folder: question.folder, other: question.other }, { paths: [] })
  if (options.stop) await stopRunning(parts, header, first, options)
  const { plan, selection, resolutions } = await choose()
  await requireQuiet(parts, inTheWay(plan.running, options))

  const written = await write(parts, header, landing, {
    plan: plan.id,
    selection,
    resolutions,
    force: options.force,
    withRepository: options.withRepository,
    // The engine lets every job pass. Those that were not to be left have been ruled out above.
    leaveRunning: Boolean(options.leaveRunning),
    landing: landing.session,
    fresh: landing.fresh,
  })
  const report = { ...written, restore: { ...written.restore, subject: plan.subject } }
  const session = plan.subject?.leadsTo ?? report.restore.session
  if (!report.repeated) harness.announce({ ...report, workspace: header.workspace, from: header.id, session })
  if (!report.repeated) await settleEmptyForks(parts, header, session)
  const stillRunning = leases.active([...plan.running, ...(plan.stillRunning ?? [])])
  return {
    ...report,
    ...(await passOnPrompt(parts, landing, report, options)),
    ...(stillRunning.length > 0 && { stillRunning }),
    ...(plan.laterTurns.length > 0 && { laterTurns: plan.laterTurns }),
    repository: report.restore.withRepository ? undefined : plan.repository,
    session,
    blindSpots: plan.blindSpots,
    movedTo: plan.movedTo,
  }
}

async function write(
  parts: Parts,
  header: Header,
  landing: Landing,
  request: Calls['prepare']['request'],
): Promise<Report> {
  const hold = await prepare(parts, header, request)
  try {
    const report = hold.value.report ?? (await carryOut(parts, header, hold, landing))
    if (report.restore.kind !== 'nothing') parts.recorders.restored(header.workspace)
    return report
  } finally {
    await hold.release()
    parts.revisions.touch(header.workspace)
  }
}

type Prepared = Held<Calls['prepare']['value']>

async function prepare(parts: Parts, header: Header, request: Calls['prepare']['request']): Promise<Prepared> {
  await parts.unrecorded.record(header.workspace)
  try {
    return await parts.engine.hold(header, 'prepare', request, { awaitOutcome: true })
  } catch (error) {
    const refusal = error instanceof Refused ? error.refusal : undefined
    throw refusal?.code === 'busy' ? busy(parts.leases.active(refusal.running)) : error
  }
}

async function carryOut(parts: Parts, header: Header, hold: Prepared, landing: Landing): Promise<Report> {
  const { engine, harness } = parts
  const { restore } = hold.value
  const discardFork = async (): Promise<void> => {
    if (landing.fresh) await harness.forks.discard(restore.session).catch(() => {})
  }
  try {
    if (hold.cancelledBy) throw hold.cancelledBy
    await landing.make?.()
  } catch (error) {
    await engine.call(header, 'abandon', { restore: restore.id }).catch(() => {})
    if (error instanceof Refused) throw error
    // dsh may have failed after it had listed the fork.
    await discardFork()
    throw refuse('fork-failed', { cause: messageOf(error) })
  }
  try {
    // No time limit: giving up here would report a refusal while the engine goes on writing.
    return await engine.call(header, 'apply', { restore: restore.id }, { timeoutMs: Infinity })
  } catch (error) {
    if (hasCode(error, 'engine-failed')) throw refuse('engine-died-restoring', {}, { restore })
    await discardFork()
    throw error
  }
}
