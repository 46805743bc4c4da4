// What stands in a restore's way, and stopping it.
import { setTimeout as sleep } from 'node:timers/promises'
import type { ApplyOptions, Plan, Running } from '../../shared/plan.ts'
import type { Leases } from '../capture/leases.ts'
import type { Recorders } from '../capture/recorders.ts'
import type { Harness, Header } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import type { EnginePlan } from '../engine/protocol.ts'
import { type Refused, refuse } from '../support/refusal.ts'
import type { StoppedJobs } from './stopped-jobs.ts'

const STOP_LIMIT_MS = 15_000
/** A subagent that ends wakes its parent a moment later. */
const STOP_PAUSE_MS = 100

const isElsewhere = ({ process }: Running): boolean => process !== undefined

/** A plan whose `running` holds every lease that would refuse it, with what this dsh cannot tell. */
export type CheckedPlan = EnginePlan & Pick<Plan, 'stillRunning' | 'blindSpots' | 'movedTo' | 'folderQuestion'>

/** Without the jobs that the user leaves running. */
export function inTheWay<Entry extends Pick<Running, 'kind' | 'label'>>(
  running: Entry[],
  { leaveRunning = false }: ApplyOptions,
): Entry[] {
  const isLeft = (label: string): boolean => (Array.isArray(leaveRunning) ? leaveRunning.includes(label) : leaveRunning)
  return running.filter(({ kind, label }) => kind !== 'job' || !isLeft(label))
}

export class RunningWork {
  constructor(
    private readonly engine: Engine,
    private readonly harness: Harness,
    private readonly leases: Leases,
    private readonly recorders: Recorders,
    private readonly stoppedJobs: StoppedJobs,
  ) {}

  /** Refuses with `busy` if something of `running` has not ended, and waits for the last captures of what has. */
  async requireQuiet(running: Running[]): Promise<void> {
    await Promise.all(running.map(({ session }) => this.leases.released(session)))
    const active = this.leases.active(running)
    if (active.length > 0) throw busy(active)
  }

  /** The engine lets all jobs pass or none, and one that the user did not leave running may have begun since the plan. */
  async requireNoOtherJob(header: Header, options: ApplyOptions): Promise<void> {
    if (!Array.isArray(options.leaveRunning) || options.leaveRunning.length === 0) return
    const running = await this.engine.call(header, 'running', {})
    const others = this.leases.active(inTheWay(running, options).filter(({ kind }) => kind === 'job'))
    if (others.length > 0) throw busy(others)
  }

  /** Stops all that the conversations in a plan's way run, but for the jobs that are left running. */
  async stop(self: Header, plan: CheckedPlan, options: ApplyOptions): Promise<void> {
    const refusing = this.leases.active(inTheWay(plan.running, options))
    // Nothing is stopped if another process would refuse the restore anyway.
    if (refusing.some(isElsewhere)) throw busy(refusing)
    // An open file is not among the planned paths, so the plan may not list the job that has it open.
    const hasOpenFile = plan.left.some(({ cause }) => cause === 'open')
    const others = hasOpenFile ? await this.engine.call(self, 'running', {}) : (plan.stillRunning ?? [])
    const toStop = inTheWay([...plan.running, ...others.filter((entry) => entry.process === process.pid)], options)

    const sessions = new Set(this.leases.active(toStop).map(({ session }) => session))
    for (const deadline = Date.now() + STOP_LIMIT_MS; Date.now() < deadline; await sleep(STOP_PAUSE_MS)) {
      const remaining = inTheWay([...this.harness.running(), ...this.leases.own], options).filter(({ session }) =>
        sessions.has(session),
      )
      if (remaining.length === 0) break
      for (const job of remaining.filter((entry) => entry.kind === 'job' && !this.leases.own.includes(entry)))
        this.stoppedJobs.stopping(job, this.recorders.turnOfJob(job.id))
      await Promise.all(remaining.map((entry) => entry.stop()))
    }
    await this.requireQuiet(toStop)
  }
}

export function busy(running: Running[]): Refused {
  const what = running.some(({ kind }) => kind === 'job') ? 'job-running' : 'running'
  return refuse(running.some(isElsewhere) ? `${what}-elsewhere` : what, { running }, { running })
}
