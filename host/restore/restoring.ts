// The order of a restore: quiet the workspace, hold it and journal the request, fork, then write.
import type { Applied, ApplyOptions, Destination, PlanRequest, Report, Selection, Subject } from '../../shared/plan.ts'
import type { Endpoints } from '../../shared/rpc.ts'
import type { Leases } from '../capture/leases.ts'
import type { Recorders } from '../capture/recorders.ts'
import type { UnrecordedTools } from '../capture/unrecorded-tools.ts'
import type { Harness, Header } from '../dsh/harness.ts'
import type { Engine, Held } from '../engine/engine.ts'
import type { Calls } from '../engine/protocol.ts'
import { causeOf, hasCode, messageOf, refuse, Refused } from '../support/refusal.ts'
import { wirePath } from '../support/paths.ts'
import type { Revisions } from '../timeline/revisions.ts'
import type { EarlierAttempts } from './earlier-attempts.ts'
import type { Landing, Landings } from './landing.ts'
import type { Choice, Planner } from './planning.ts'
import type { Remedies, RemedyRequest } from './remedies.ts'
import { busy, type CheckedPlan, inTheWay, type RunningWork } from './running.ts'
import { forkWithoutStore, needsNoStore } from './without-store.ts'

export interface RestoreRequest extends ApplyOptions, RemedyRequest {
  request: PlanRequest
  /** If left out, a turn forks and any other point restores files only. */
  destination?: Destination
  /** The id of a previewed plan, which is applied if the request would still do all that it does. */
  expect?: string
  /** The paths after `--path` and `--take`, as typed. */
  picks?: { paths?: string[]; takes: { side: 'mine' | 'point'; path: string }[] }
}

interface Steps {
  planner: Planner
  landings: Landings
  attempts: EarlierAttempts
  runningWork: RunningWork
  remedies: Remedies
}

type Prepared = Held<Calls['prepare']['value']>

/** What is stopped writes until it ends, so the plan from before the stop is out of date. */
const stopsWork = (plan: CheckedPlan, { stop = false }: ApplyOptions): boolean => stop && !needsNoStore(plan.id)

/** Every restore goes through here, whoever asks. */
export class Restorer {
  constructor(
    private readonly engine: Engine,
    private readonly harness: Harness,
    private readonly steps: Steps,
    private readonly recorders: Recorders,
    private readonly leases: Leases,
    private readonly unrecorded: UnrecordedTools,
    private readonly revisions: Revisions,
  ) {}

  /** Applies a plan that the user has seen. If it is stale, the refusal brings a new one. */
  async applyPreviewed(
    header: Header,
    { plan: id, destination, ...options }: Endpoints['apply']['request'],
  ): Promise<Applied> {
    const { planner } = this.steps
    const seen: Choice = { ...options, plan: await planner.read(header, id) }
    try {
      const landing = await this.#clearTheWay(header, seen.plan, destination, options)
      const choice = stopsWork(seen.plan, options) ? await planner.catchUp(header, seen) : seen
      return await this.#apply(header, landing, choice, options)
    } catch (error) {
      throw await planner.withRefreshed(header, seen, error)
    }
  }

  async planAndApply(
    header: Header,
    { request, destination, expect, picks, ...options }: RestoreRequest,
  ): Promise<{ applied: Applied; subject: Subject }> {
    const { planner } = this.steps
    let plan = await planner.make(header, request)
    const { subject } = planner.present(plan)
    const natural: Destination = { kind: subject.point === 'turn' || plan.kind === 'nothing' ? 'fork' : 'here' }
    const landing = await this.#clearTheWay(header, plan, destination ?? natural, options)
    const hasStopped = stopsWork(plan, options)
    if (hasStopped) plan = await planner.make(header, request)
    let expected = expect ? { plan: await planner.read(header, expect) } : undefined
    if (expected && hasStopped) expected = await planner.catchUp(header, expected)
    const isPicked = (picks || expected) && !needsNoStore(plan.id)
    const selection = isPicked ? await this.#pick(header, plan.id, expected?.plan.id, picks) : options.selection
    const choice = { ...options, plan: expected?.plan ?? plan, selection }
    return { applied: await this.withRemedied(header, await this.#apply(header, landing, choice, options)), subject }
  }

  async account(header: Header, plan: string): Promise<string> {
    return this.steps.landings.account(header, await this.steps.planner.read(header, plan))
  }

  /** Waits for the remedies. The files are back by now, so nothing here may turn into a refusal. */
  async withRemedied(header: Header, applied: Applied): Promise<Applied> {
    const { id, looseEnds } = applied.restore
    const outcome = this.steps.remedies.outcome(header, id).catch(() => ({ looseEnds }))
    return { ...applied, ...(await outcome) }
  }

  async #pick(
    header: Header,
    plan: string,
    expect: string | undefined,
    picks: RestoreRequest['picks'],
  ): Promise<Selection> {
    const locate = (typed: string): { path: string } => ({ path: wirePath(header.workspace, typed) })
    const paths = picks?.paths?.map(locate) ?? []
    const takes = picks?.takes.map(({ side, path }) => ({ side, path: locate(path) })) ?? []
    const picked = await this.engine.call(header, 'pick', { plan, expect, paths, takes })
    switch (picked.kind) {
      case 'chosen':
        return picked.selection
      case 'unchanged':
        throw refuse('path-unchanged', { path: picked.path.path })
      case 'other-target':
        throw refuse('plan-of-other-target')
      case 'stale':
        throw refuse(
          'expected-plan-stale',
          { paths: picked.changed.map(({ path }) => path) },
          { changed: picked.changed },
        )
    }
  }

  /** Refuses what it can before it stops anything. */
  async #clearTheWay(
    header: Header,
    plan: CheckedPlan,
    destination: Destination,
    options: ApplyOptions,
  ): Promise<Landing> {
    const landing = await this.steps.landings.choose(header, plan, destination, options)
    const question = options.force ? undefined : plan.folderQuestion
    if (question?.kind === 'gone') throw refuse('folder-gone', { folder: question.folder }, { paths: [] })
    if (question) throw refuse('two-folders', { folder: question.folder, other: question.other }, { paths: [] })
    if (stopsWork(plan, options)) await this.steps.runningWork.stop(header, plan, options)
    return landing
  }

  async #apply(
    header: Header,
    landing: Landing,
    { plan, selection, resolutions }: Choice,
    options: ApplyOptions,
  ): Promise<Applied> {
    const { landings, runningWork } = this.steps
    if (needsNoStore(plan.id)) {
      const forked = await forkWithoutStore(this.harness.forks, plan, landing)
      return { ...forked, ...(await landings.passOnPrompt(landing, forked, options)), session: forked.restore.session }
    }
    await runningWork.requireQuiet(inTheWay(plan.running, options))

    const { leaveRunning = false } = options
    const written = await this.#write(header, landing, plan.subject?.leadsTo, options, {
      plan: plan.id,
      selection,
      resolutions,
      force: options.force,
      withRepository: options.withRepository,
      leaveRunning: Array.isArray(leaveRunning) ? leaveRunning.length > 0 : leaveRunning,
      landing: landing.session,
      fresh: landing.fresh,
    })
    const report = { ...written, restore: { ...written.restore, subject: plan.subject } }
    const session = plan.subject?.leadsTo ?? report.restore.session
    if (!report.repeated) this.harness.announce({ ...report, workspace: header.workspace, from: header.id, session })
    if (!report.repeated) await landings.settleEmptyForks(header, session)
    if (!report.repeated) await this.steps.attempts.moved(header, session, report.restore)
    const stillRunning = this.leases.active([...plan.running, ...(plan.stillRunning ?? [])])
    return {
      ...report,
      ...(await landings.passOnPrompt(landing, report, options)),
      ...(stillRunning.length > 0 && { stillRunning }),
      ...(plan.laterTurns.length > 0 && { laterTurns: plan.laterTurns }),
      repository: report.restore.withRepository ? undefined : plan.repository,
      session,
      blindSpots: plan.blindSpots,
      movedTo: plan.movedTo,
    }
  }

  async #write(
    header: Header,
    landing: Landing,
    leadsTo: string | undefined,
    options: ApplyOptions,
    request: Calls['prepare']['request'],
  ): Promise<Report> {
    const hold = await this.#prepare(header, request)
    try {
      const report = hold.value.report ?? (await this.#carryOut(header, hold, landing, options))
      if (report.restore.kind !== 'nothing') this.recorders.restored(header.workspace)
      if (report.outcome === 'complete') {
        await this.steps.remedies
          .afterRestore(header, leadsTo ?? report.restore.session, report.restore, options)
          .catch((error: unknown) => this.harness.warn(`No remedy was run. ${messageOf(error)}`))
      }
      return report
    } finally {
      await hold.release()
      this.revisions.touch(header.workspace)
    }
  }

  async #prepare(header: Header, request: Calls['prepare']['request']): Promise<Prepared> {
    await this.unrecorded.record(header.workspace)
    try {
      return await this.engine.hold(header, 'prepare', request, { awaitOutcome: true })
    } catch (error) {
      const refusal = error instanceof Refused ? error.refusal : undefined
      throw refusal?.code === 'busy' ? busy(this.leases.active(refusal.running)) : error
    }
  }

  async #carryOut(header: Header, hold: Prepared, landing: Landing, options: ApplyOptions): Promise<Report> {
    const { restore } = hold.value
    const discardFork = async (): Promise<void> => {
      if (landing.fresh) await this.harness.forks.discard(restore.session).catch(() => {})
    }
    try {
      if (hold.cancelledBy) throw hold.cancelledBy
      if (restore.kind !== 'nothing') await this.steps.runningWork.requireNoOtherJob(header, options)
      await landing.make?.()
    } catch (error) {
      await this.engine.call(header, 'abandon', { restore: restore.id }).catch(() => {})
      if (error instanceof Refused) throw error
      // dsh may have failed after it had listed the fork.
      await discardFork()
      throw refuse('fork-failed', { cause: causeOf(error) })
    }
    try {
      // No time limit: giving up here would report a refusal while the engine goes on writing.
      return await this.engine.call(header, 'write', { restore: restore.id }, { timeoutMs: Infinity })
    } catch (error) {
      if (hasCode(error, 'engine-failed')) throw refuse('engine-died-restoring', {}, { restore })
      await discardFork()
      throw error
    }
  }
}
