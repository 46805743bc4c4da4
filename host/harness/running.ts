import { setTimeout as sleep } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { RunningHere } from '../harness.ts'
import { excerpt } from '../support/english.ts'
import { waitFor } from '../support/waiting.ts'
import { textOf } from './log.ts'
import type { Sessions } from './sessions.ts'

const STOP_WAIT_MS = 2000

/** The agents, subagents and background jobs that run in this process. An idle agent may still own the other two. */
export function listRunning(ctx: Context, sessions: Sessions): RunningHere[] {
  const jobs = ctx.get('jobs')
  return ctx.agents.list().flatMap((agent) => {
    const root = sessions.root(agent.session)
    if (!root) return []
    const place = { root, session: root.id, workspace: root.workspace }
    const running: RunningHere[] = (jobs?.list(agent) ?? [])
      .filter(
        ({ status, ownerSession }) => ownerSession === agent.id && (status === 'running' || status === 'stopping'),
      )
      .map(({ id, kind, label }) => ({
        ...place,
        id,
        kind: kind === 'subagent' ? kind : 'job',
        label,
        stop: async () => void jobs?.kill(id, agent, 'stopped for a rewind'),
      }))
    if (agent.status === 'running') {
      const kind = agent.id === root.id ? 'agent' : 'subagent'
      running.push({ ...place, id: agent.id, kind, label: labelOf(ctx, agent), stop: () => stopAgent(ctx, agent) })
    }
    return running
  })
}

/** A new conversation has no title yet, and its prompt is still in the inbox. */
function labelOf(ctx: Context, agent: Agent): string {
  const prompt = agent.inbox.nextTurn[0]
  return ctx.get('sessionTitle')?.get(agent.session)?.title ?? (prompt ? excerpt(textOf(prompt)) : agent.id)
}

/** Does what the Stop button does, so queued prompts are kept. */
async function stopAgent(ctx: Context, agent: Agent): Promise<void> {
  const patience = AbortSignal.timeout(STOP_WAIT_MS)
  agent.cancel({ kind: 'user' }, { keepInbox: true })
  await waitFor(agent.whenIdle(), patience)
  // A subagent wakes its parent when it is disposed, and that turn must be stopped too.
  while (agent.session.header.origin === 'subagent' && ctx.agents.get(agent.id) && !patience.aborted) await sleep(20)
}
