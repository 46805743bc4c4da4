import { randomUUID } from 'node:crypto'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { SessionId } from '@deepseek-ai/dsh-session'
import type { ToolExecution, ToolExecutionResult } from '@deepseek-ai/dsh-tools'
import { refuse } from '../support/refusal.ts'
import type { RunningHere } from './harness.ts'
import type { JobRegistry } from './dsh-types.ts'
import type { Features } from './features.ts'
import { shellCallOf } from './tools.ts'

const STOP_REASON = 'stopped for a rewind'
const ENDED = new Set(['completed', 'killed', 'failed'])
/** This wait is far longer than dsh gives a process before it kills it outright. */
const END_WAIT_MS = 60_000

type Job = Pick<RunningHere, 'id' | 'kind' | 'label' | 'stop' | 'restart'>

/** The call of a shell tool that started a job, without any request for wider permissions. */
interface JobCall {
  name: string
  arguments: { command: string; description: unknown; workdir?: string; run_in_background: true }
}

const jobIdOf = (result: ToolExecutionResult): unknown => !result.isError && Object(result.value).jobId

/** A command that an agent is waiting for, and the jobs that the agent had before it. */
interface Command {
  agent: Agent
  earlierJobs: Set<string>
}

/** dsh's background jobs, through either of its two APIs. */
export class Jobs {
  readonly #commands = new Set<Command>()
  readonly #calls = new Map<string, JobCall>()
  #changed: (() => void) | undefined

  constructor(private readonly features: Features) {}

  get areVisible(): boolean {
    return this.#changed !== undefined
  }

  watch(changed: () => void): void {
    this.features.use('jobs', (ctx) => {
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

  /** Call this after every tool. dsh lists a job without the folder that it runs in. */
  toolEnded({ name, arguments: given }: ToolExecution, result: ToolExecutionResult): void {
    const id = jobIdOf(result)
    const { command, workdir } = shellCallOf(name, given) ?? {}
    if (typeof id !== 'string' || command === undefined) return
    const args = { command, description: Object(given).description, ...(workdir && { workdir }) }
    this.#calls.set(id, { name, arguments: { ...args, run_in_background: true } })
  }

  inBackground(agent: Agent): Job[] {
    const commands = [...this.#commands].filter((command) => command.agent.id === agent.id)
    return this.#live(agent).filter(({ id }) => commands.every(({ earlierJobs }) => earlierJobs.has(id)))
  }

  /** Through dsh's own tool, so that its policies and its sandbox apply, and the agent can read and stop the job. */
  #restarter(job: string): Job['restart'] {
    const call = this.#calls.get(job)
    if (!call) return undefined
    return async (session) => {
      const agent = this.features.service('agents')?.get(session as SessionId)
      const tools = agent?.ctx.get('tools')
      if (!agent || !tools) throw refuse('conversation-closed', { session })
      const callId = randomUUID() as ToolExecution['callId']
      const result = await tools.execute({ ...call, callId, agent, signal: new AbortController().signal })
      const id = jobIdOf(result)
      if (typeof id === 'string') return id
      throw refuse('command-not-started', { cause: result.isError ? result.error.message : call.name })
    }
  }

  #live(agent: Agent): Job[] {
    const jobs = this.features.service('jobs') as JobRegistry | undefined
    if (!jobs) return []
    const caller = jobs.events ? agent.id : agent
    return jobs
      .list(caller)
      .filter(({ status, owner, ownerSession }) => (owner ?? ownerSession) === agent.id && !ENDED.has(status))
      .map(({ id, kind, label, status }) => ({
        id,
        kind: kind === 'subagent' ? kind : 'job',
        label,
        restart: this.#restarter(id),
        async stop() {
          if (status === 'stopping') return
          // The end of a job that nobody waits for starts a turn of its owner.
          jobs.wait(id, END_WAIT_MS, caller).catch(() => {})
          jobs.kill(id, caller, STOP_REASON)
        },
      }))
  }
}
