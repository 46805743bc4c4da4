// dsh has no lock between processes, and a log that two of them append to no longer loads.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent, AgentRegistry } from '@deepseek-ai/dsh-agent'
import type { Adapters } from './adapters.ts'
import type { Listeners } from './listeners.ts'

/** Holds a lease on each conversation that is open here. `label` tells another process who has it. */
export function leaseSessions(
  ctx: Context,
  leases: Listeners['leases'],
  { sessions, warn }: Adapters,
  label: string,
): void {
  const lease = ({ id, session }: Agent): void => {
    const root = sessions.root(session)
    if (root?.id === id) leases.open(root, label).catch((error: Error) => warn(error.message))
  }
  ctx.agents.list().forEach(lease)
  ctx.on('agent/created', ({ agent }) => lease(agent))
  ctx.on('agent/disposed', ({ agent }) => leases.close(agent.id))

  // A resume writes to the log before any event announces it, so the only place to refuse one is the call itself.
  ctx.effect(() => {
    const registry = Object.getPrototypeOf(ctx.agents) as Partial<AgentRegistry>
    const { resume } = registry
    let guarding = true
    const guarded: AgentRegistry['resume'] = async function (this: AgentRegistry, options) {
      const id = options.resumeSessionId
      const header = guarding ? await sessions.header(id).catch(() => undefined) : undefined
      try {
        if (header) await leases.open(header, label)
        return await (resume as AgentRegistry['resume']).call(this, options)
      } catch (error) {
        if (header && !this.get(id)) leases.close(id)
        throw error
      }
    }
    if (resume) registry.resume = guarded
    return () => {
      guarding = false
      if (registry.resume === guarded) registry.resume = resume
    }
  })
}
