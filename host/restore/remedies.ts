// Runs the remedies that the user asks for, one after another. Turns in their workspace wait for them.
import { randomUUID } from 'node:crypto'
import {
  isChosen,
  type LooseEnd,
  type Remedied,
  type RemedyChoice,
  type RemedyEndpoints,
  type RemedyRun,
  type RemedyStep,
} from '../../shared/remedies.ts'
import type { Leases } from '../capture/leases.ts'
import type { Recorders } from '../capture/recorders.ts'
import type { Harness, Header } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import { withOutput } from '../support/output.ts'
import { attempt, refuse } from '../support/refusal.ts'
import { landingOf } from '../timeline/on-disk.ts'
import type { Revisions } from '../timeline/revisions.ts'
import type { LooseEnds } from './loose-ends.ts'
import { runRemedy } from './run-remedy.ts'
import { busy } from './running.ts'
import type { StoppedJobs } from './stopped-jobs.ts'

export interface RemedyRequest extends RemedyChoice {
  /** Hears what the remedies print, and why one could not be started. */
  onOutput?: ((text: string) => void) | undefined
}

interface Run extends RemedyRun {
  /** The conversation that asked, whose sandbox applies. */
  header: Header
  /** The conversation that has the files. What a remedy writes is its work, and goes with its Redo. */
  holder: Header
  restore: string
  abort: AbortController
  /** It never rejects. */
  ended: Promise<void>
  onOutput: RemedyRequest['onOutput']
}

interface Sources {
  engine: Engine
  looseEnds: LooseEnds
  jobs: StoppedJobs
}

export class Remedies {
  /** Each workspace's latest. */
  readonly #runs = new Map<string, Run>()

  constructor(
    private readonly sources: Sources,
    private readonly harness: Harness,
    private readonly leases: Leases,
    private readonly recorders: Recorders,
    private readonly revisions: Revisions,
  ) {}

  async read(header: Header): Promise<RemedyEndpoints['looseEnds']['value']> {
    // The run is read first: once it has ended, the loose ends are those that it left.
    const latest = this.#runs.get(header.workspace)
    const run = latest && {
      id: latest.id,
      isRunning: latest.isRunning,
      endedAt: latest.endedAt,
      steps: structuredClone(latest.steps),
    }
    const { restore, looseEnds } = await this.sources.looseEnds.latest(header)
    return {
      restore: restore && { id: restore.id, at: restore.at },
      looseEnds,
      run: run?.isRunning || latest?.restore === restore?.id ? run : undefined,
    }
  }

  /**
   * Call this while the restore still holds the workspace, so that no turn starts before its remedies. `session` is the
   * conversation that it leads to.
   */
  async afterRestore(
    { workspace }: Header,
    session: string,
    { id, looseEnds = [] }: { id: string; looseEnds?: LooseEnd[] | undefined },
    request: RemedyRequest,
  ): Promise<void> {
    this.sources.jobs.restored(workspace, id)
    const chosen = looseEnds.filter((end) => isChosen(end, request))
    if (chosen.length === 0) return
    const header = await this.harness.conversations.header(session)
    this.#start({ header, holder: header, restore: id }, chosen, request)
  }

  /** Starts remedies for the latest restore, and returns that restore's id. */
  async start(header: Header, request: RemedyRequest): Promise<string> {
    const { restore, looseEnds } = await this.sources.looseEnds.latest(header)
    const chosen = looseEnds.filter((end) => isChosen(end, request))
    if (!restore || chosen.length === 0) throw refuse(request.remedies ? 'remedy-outdated' : 'no-remedy')
    // The fork may have been deleted since.
    const holder = await this.harness.conversations.header(landingOf(restore)).catch(() => header)
    const running = this.leases.active(await this.sources.engine.call(header, 'running', {}))
    const agents = chosen.every(({ kind }) => kind === 'job') ? [] : running.filter(({ kind }) => kind !== 'job')
    if (agents.length > 0) throw refuse('remedy-during-turn', {}, { running: agents })
    if (this.#runs.get(header.workspace)?.isRunning) throw busy(running)
    this.#start({ header, holder, restore: restore.id }, chosen, request)
    return restore.id
  }

  /** Waits for a restore's remedies, if any were asked for. */
  async outcome(header: Header, restore: string): Promise<Remedied> {
    const run = [...this.#runs.values()].find((run) => run.restore === restore)
    await run?.ended
    await this.leases.released(run?.header.id ?? header.id)
    const remedied = run?.steps.map(({ kind: _kind, output: _output, refusal: _refusal, ...outcome }) => outcome) ?? []
    return { remedied, looseEnds: await this.sources.looseEnds.of(header, restore) }
  }

  async cancel(workspace: string): Promise<void> {
    const run = this.#runs.get(workspace)
    run?.abort.abort()
    await run?.ended
  }

  /** Call this after a purge, since the output may quote what was purged. */
  forgetOutput(workspace: string): void {
    for (const step of this.#runs.get(workspace)?.steps ?? []) step.output = ''
  }

  async close(): Promise<void> {
    await Promise.all([...this.#runs.keys()].map((workspace) => this.cancel(workspace)))
  }

  #start(place: Pick<Run, 'header' | 'holder' | 'restore'>, chosen: LooseEnd[], { onOutput }: RemedyRequest): void {
    const { header } = place
    const { workspace } = header
    const steps = chosen.flatMap(({ kind, remedy }): RemedyStep[] =>
      remedy ? [{ kind, line: remedy.line, state: 'waiting', output: '' }] : [],
    )
    const lines = steps.map(({ line }) => line)
    const { promise: ended, resolve: end } = Promise.withResolvers<void>()
    const abort = new AbortController()
    const run: Run = { id: randomUUID(), isRunning: true, steps, ...place, abort, ended, onOutput }
    const earlier = this.#runs.get(workspace)
    this.#runs.set(workspace, run)

    const stop = (): Promise<void> => (abort.abort(), ended)
    const work = { id: run.id, kind: 'job', label: lines.join('; '), stop } as const
    const leased = this.leases.startOwn({ ...work, root: header, session: header.id, workspace }, ended)
    // An install that was left running through this restore was for other files.
    earlier?.abort.abort()
    void Promise.allSettled([leased, earlier?.ended]).then(async () => {
      for (const step of steps) await this.#take(run, step)
      run.isRunning = false
      run.endedAt = Date.now()
      end()
      this.revisions.touch(workspace)
    })
    this.revisions.touch(workspace)
  }

  /** A remedy that fails does not stop the others. */
  async #take(run: Run, step: RemedyStep): Promise<void> {
    step.state = 'running'
    const result = await attempt(() => this.#carryOut(run, step))
    const isCancelled = run.abort.signal.aborted && !(result.ok && result.value.state === 'done')
    if (isCancelled) step.state = 'cancelled'
    else Object.assign(step, result.ok ? result.value : { state: 'failed', refusal: result.refusal })
    if (step.refusal) tell(run, `${step.refusal.message}\n`)
  }

  async #carryOut(run: Run, step: RemedyStep): Promise<Partial<RemedyStep>> {
    const { header, restore } = run
    const { signal } = run.abort
    const { engine, looseEnds, jobs } = this.sources
    signal.throwIfAborted()
    const end = (await looseEnds.of(header, restore)).find(({ remedy }) => remedy?.line === step.line)
    if (!end?.remedy) return { state: 'outdated' }
    if (end.kind === 'job') {
      await jobs.restart(end.id, header.id)
      return { state: 'done' }
    }

    const { remedy } = end
    const { movedTo: folder = header.workspace } = await engine.call(header, 'whereabouts', {})
    const onOutput = (text: string): void => {
      step.output = withOutput(step.output, text)
      tell(run, text)
    }
    const onRetry = (): void => {
      step.output = ''
    }
    const { exitCode, denied } = await this.recorders
      .of(run.holder)
      .apartFromTurns(step.line, () =>
        runRemedy(this.harness.shell, remedy, { session: header.id, folder, signal, onOutput }, onRetry),
      )
    if (remedy.kind === 'install') await looseEnds.installEnded(header, restore, end, exitCode === 0)
    return exitCode === 0 ? { state: 'done' } : { state: 'failed', exitCode: exitCode ?? undefined, denied }
  }
}

/** A listener that throws must not end a remedy halfway. */
const tell = ({ onOutput }: Run, text: string): void => void attempt(async () => onOutput?.(text))
