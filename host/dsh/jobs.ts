import type { Agent } from '@deepseek-ai/dsh-agent'
import type { RunningHere } from './harness.ts'
import type { JobRegistry } from './dsh-types.ts'
import type { Features } from './features.ts'

const STOP_REASON = 'stopped for a rewind'
const ENDED = new Set(['completed', 'killed', 'failed'])
/** This wait is far longer than dsh gives a process before it kills it outright. */
const END_WAIT_MS = 60_000

type Job = Pick<RunningHere, 'id' | 'kind' | 'label' | 'stop'>

/** A command that an agent is waiting for, and the jobs that the agent had before it. */
interface Command {
  agent: Agent
  earlierJobs: Set<string>
}

/** dsh's background jobs, through either of its two APIs. */
export class Jobs {
  readonly #features: Features
  readonly #commands = new Set<Command>()
  #changed: (() => void) | undefined

  constructor(features: Features) {
    this.#features = features
  }

  get areVisible(): boolean {
    return this.#changed !== undefined
  }

  watch(changed: () => void): void {
    this.#features.use('jobs', (ctx) => {
      const jobs = ctx.jobs as JobRegistry
      ctx.effect(() => {
        const unsubscribe = jobs.events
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
    const command = { agent, earlierJobs: new Set(this.#live(agent).map(({ id }) => id)) }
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
    return this.#live(agent).filter(({ id }) => commands.every(({ earlierJobs }) => earlierJobs.has(id)))
  }

  #live(agent: Agent): Job[] {
    const jobs = this.#features.service('jobs') as JobRegistry | undefined
    if (!jobs) return []
    const caller = jobs.events ? agent.id : agent
    return jobs
      .list(caller)
      .filter(({ status, owner, ownerSession }) => (owner ?? ownerSession) === agent.id && !ENDED.has(status))
      .map(({ id, kind, label, status }) => ({
        id,
        kind: kind === 'subagent' ? kind : 'job',
        label,
        async stop() {
          if (status === 'stopping') return
          // The end of a job that nobody waits for starts a turn of its owner.
          jobs.wait(id, END_WAIT_MS, caller).catch(() => {})
          jobs.kill(id, caller, STOP_REASON)
        },
      }))
  }
}
