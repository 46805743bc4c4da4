import { setTimeout as sleep } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import { excerpt } from '../../shared/text/format.ts'
import type { RunningHere } from '../harness.ts'
import { waitFor } from '../support/waiting.ts'
import type { Features } from './features.ts'
import type { Jobs } from './jobs.ts'
import { textOf } from './log.ts'
import type { Sessions } from './sessions.ts'

const STOP_WAIT_MS = 2000

/** The agents, subagents and background jobs that run in this process. An idle agent may still own the other two. */
export function listRunning(ctx: Context, features: Features, sessions: Sessions, jobs: Jobs): RunningHere[] {
  return ctx.agents.list().flatMap((agent) => {
    const root = sessions.root(agent.session)
    if (!root) return []
    const place = { root, session: root.id, workspace: root.workspace }
    const running: RunningHere[] = jobs.inBackground(agent).map((job) => ({ ...place, ...job }))
    if (agent.status === 'running') {
      const kind = agent.id === root.id ? 'agent' : 'subagent'
      running.push({ ...place, id: agent.id, kind, label: labelOf(features, agent), stop: () => stopAgent(ctx, agent) })
    }
    return running
  })
}

/** A new conversation has no title yet, and its prompt is still in the inbox. */
function labelOf(features: Features, agent: Agent): string {
  const prompt = agent.inbox?.nextTurn?.[0]
  const title = features.attempt('sessionTitle', () => features.service('sessionTitle')?.get(agent.session)?.title)
  return title ?? (prompt ? excerpt(textOf(prompt)) : agent.id)
}

/** Does what the Stop button does, so queued prompts are kept. */
async function stopAgent(ctx: Context, agent: Agent): Promise<void> {
  const patience = AbortSignal.timeout(STOP_WAIT_MS)
  agent.cancel({ kind: 'user' }, { keepInbox: true })
  await waitFor(agent.whenIdle(), patience)
  // A subagent wakes its parent when it is disposed, and that turn must be stopped too.
  while (agent.session.header.origin === 'subagent' && ctx.agents.get(agent.id) && !patience.aborted) await sleep(20)
}
