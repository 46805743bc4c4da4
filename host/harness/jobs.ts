import type { Agent } from '@deepseek-ai/dsh-agent'
import type { JobId } from '@deepseek-ai/dsh-jobs'
import { z } from 'zod'
import type { RunningHere } from '../harness.ts'
import type { LaterJobs } from './dsh-types.ts'
import { type Features, hasMethod } from './features.ts'

const STOP_REASON = 'stopped for a rewind'
const ENDED = new Set(['completed', 'killed', 'failed'])

/** `ownerSession` became `owner` in dsh 0.1.7. */
const JobList = z.array(
  z.object({
    id: z.string(),
    kind: z.string(),
    label: z.string(),
    status: z.string(),
    owner: z.string().optional(),
    ownerSession: z.string().optional(),
  }),
)

type Job = Pick<RunningHere, 'id' | 'kind' | 'label' | 'stop'>

/** A command that an agent is waiting for, and the jobs that the agent had before it. */
interface Command {
  agent: Agent
  earlierJobs: Set<string>
}

const isLater = (registry: unknown): registry is LaterJobs => hasMethod(registry, 'events.subscribe')

/** dsh's background jobs, through either of its two APIs. */
export class Jobs {
  readonly #features: Features
  readonly #commands = new Set<Command>()
  #changed: (() => void) | undefined

  constructor(features: Features) {
    this.#features = features
  }

  areVisible(agents: Agent[]): boolean {
    return this.#changed !== undefined && agents.every((agent) => this.#live(agent) !== undefined)
  }

  watch(changed: () => void): void {
    this.#features.use('jobs', (ctx) => {
      const { jobs } = ctx
      ctx.effect(() => {
        const unsubscribe = isLater(jobs)
          ? jobs.events.subscribe({ owners: 'all' }, ({ type }) => type !== 'output' && changed())
          : jobs.onJobsChanged(changed)
        this.#changed = changed
        return () => {
          this.#changed = undefined
          unsubscribe()
        }
      })
      changed()
    })
  }

  /**
   * From dsh 0.1.7 a foreground command is a job too, with nothing to tell it by. So a job that starts during a command
   * counts only if it outlives the command.
   */
  async duringCommand<Result>(agent: Agent, run: () => Promise<Result>): Promise<Result> {
    const command = { agent, earlierJobs: new Set(this.#live(agent)?.map(({ id }) => id)) }
    this.#commands.add(command)
    try {
      return await run()
    } finally {
      this.#commands.delete(command)
      this.#changed?.()
    }
  }

  inBackground(agent: Agent): Job[] {
    const commands = [...this.#commands].filter((command) => command.agent.id === agent.id)
    return (this.#live(agent) ?? []).filter(({ id }) => commands.every(({ earlierJobs }) => earlierJobs.has(id)))
  }

  /** Undefined if dsh does not tell. */
  #live(agent: Agent): Job[] | undefined {
    const jobs = this.#features.service('jobs')
    if (!jobs) return undefined
    const list = this.#features.attempt('jobs', () => {
      const { data } = JobList.safeParse(isLater(jobs) ? (jobs as LaterJobs).list(agent.id) : jobs.list(agent))
      if (!data) throw new Error('its list has an unknown form')
      return data
    })
    const kill = (id: string): unknown =>
      isLater(jobs) ? (jobs as LaterJobs).kill(id, agent.id, STOP_REASON) : jobs.kill(id as JobId, agent, STOP_REASON)
    return list
      ?.filter(({ status, owner, ownerSession }) => (owner ?? ownerSession) === agent.id && !ENDED.has(status))
      .map(({ id, kind, label }) => ({
        id,
        kind: kind === 'subagent' ? kind : 'job',
        label,
        stop: async () => void kill(id),
      }))
  }
}
