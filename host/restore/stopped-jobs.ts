// The background jobs that were stopped for a restore. dsh tells no model of them, and nothing starts them again.
import type { StoppedJob } from '../../shared/remedies.ts'
import type { Harness, LoggedJob, RunningHere } from '../dsh/harness.ts'

export interface Stopped extends RunningHere {
  /** The key of the turn that started the job. */
  turn: string | undefined
  /** The conversations whose model has heard of the job's end. */
  told: Set<string>
  /** The first restore in its workspace since. The one that it was stopped for may have been refused. */
  restore?: string
  restarted?: { id: string; session: string }
}

export class StoppedJobs {
  readonly #jobs = new Map<string, Stopped>()
  readonly #knownSince = Date.now()

  constructor(private readonly harness: Harness) {}

  stopping(job: RunningHere, turn: string | undefined): void {
    this.#jobs.set(job.id, { ...job, turn, told: new Set() })
  }

  restored(workspace: string, restore: string): void {
    for (const job of this.#jobs.values()) if (job.workspace === workspace) job.restore ??= restore
  }

  /** The jobs that can be started again, and that neither the user nor an agent has. */
  looseEnds(restore: string): StoppedJob[] {
    const running = this.harness.running()
    const runsAgain = ({ label, workspace }: Stopped): boolean =>
      running.some((other) => other.label === label && other.workspace === workspace)
    const stopped = [...this.#jobs.values()].filter((job) => job.restore === restore && job.restart && !job.restarted)
    return stopped
      .filter((job) => !runsAgain(job) || this.#hasRestartedTwin(job))
      .map(({ id, label }) => ({ kind: 'job', id, remedy: { kind: 'job', line: label } }))
  }

  async restart(id: string, session: string): Promise<void> {
    const job = this.#jobs.get(id)
    if (!job?.restart) return
    job.restarted = { id: await job.restart(session), session }
    job.told.delete(session)
  }

  /** A fork that holds the turn which started a job takes it to be running too. */
  async untold(session: string): Promise<Stopped[]> {
    const untold = [...this.#jobs.values()].filter(({ told }) => !told.has(session))
    if (untold.length === 0) return []
    const conversation = await this.harness.conversations.read(session).catch(() => undefined)
    const knowsOf = (job: Stopped): boolean | undefined =>
      job.session === session || conversation?.turns.some(({ key }) => key === job.turn)
    return untold.filter((job) => job.restarted?.session === session || knowsOf(job))
  }

  /** The jobs from before dsh was started again that the model still takes to be running. Only its log knows of them. */
  async forgotten(session: string): Promise<LoggedJob[]> {
    const { openJobs = [] } = await this.harness.conversations.read(session)
    const running = this.harness.running()
    const runs = (job: LoggedJob): boolean => running.some(({ id, label }) => id === job.id && label === job.label)
    return openJobs.filter((job) => job.at < this.#knownSince && !this.#jobs.has(job.id) && !runs(job))
  }

  /** One command may have run in two folders, as `npm run dev` does for a client and its server. */
  #hasRestartedTwin({ label, restore }: Stopped): boolean {
    return [...this.#jobs.values()].some((job) => job.restarted && job.label === label && job.restore === restore)
  }
}
