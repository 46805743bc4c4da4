import { setTimeout as sleep } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { SessionId } from '@deepseek-ai/dsh-session'
import { excerpt } from '../../shared/text/format.ts'
import type { RunningHere } from './harness.ts'
import { waitFor } from '../support/waiting.ts'
import type { Features } from './features.ts'
import type { Jobs } from './jobs.ts'
import { textOf } from './log.ts'
import type { Sessions } from './sessions.ts'

const STOP_WAIT_MS = 2000
/** dsh tells a parent of its subagent's end a moment after that has left the list of agents. */
const STOP_PAUSE_MS = 100

/** The stops under way, by conversation. One stop covers all of a conversation's agents. */
const stops = new Map<string, Promise<void>>()

/** The agents, subagents and background jobs that run in this process. An idle agent may still own the other two. */
export function listRunning(ctx: Context, features: Features, sessions: Sessions, jobs: Jobs): RunningHere[] {
  return ctx.agents.list().flatMap((agent) => {
    const root = sessions.root(agent.session)
    if (!root) return []
    const place = { root, session: root.id, workspace: root.workspace }
    const running: RunningHere[] = jobs.inBackground(agent).map((job) => ({ ...place, ...job }))
    if (agent.status === 'running') {
      const stop = (): Promise<void> => stopOnce(ctx, sessions, root.id)
      const kind = agent.id === root.id ? 'agent' : 'subagent'
      running.push({ ...place, id: agent.id, kind, label: labelOf(features, agent), stop })
    }
    return running
  })
}

/** A new conversation has no title yet, and its prompt is still in the inbox. */
function labelOf(features: Features, agent: Agent): string {
  const prompt = agent.inbox.nextTurn[0]
  const title = features.service('sessionTitle')?.get(agent.session)?.title
  return title ?? (prompt ? excerpt(textOf(prompt)) : agent.id)
}

function stopOnce(ctx: Context, sessions: Sessions, id: string): Promise<void> {
  const stop = stops.get(id) ?? stopAgents(ctx, sessions, id).finally(() => stops.delete(id))
  stops.set(id, stop)
  return stop
}

/** Does what the Stop button does, so queued prompts are kept. */
const cancel = (agent: Agent): void => agent.cancel({ kind: 'user' }, { keepInbox: true })

async function stopAgents(ctx: Context, sessions: Sessions, id: string): Promise<void> {
  const patience = AbortSignal.timeout(STOP_WAIT_MS)
  const root = ctx.agents.get(id as SessionId)
  if (!root) return
  const isRunningSubagent = (agent: Agent): boolean =>
    agent.status === 'running' && agent.id !== id && sessions.root(agent.session)?.id === id
  const runningSubagents = (): Agent[] => ctx.agents.list().filter(isRunningSubagent)
  cancel(root)
  await waitFor(root.whenIdle(), patience)
  if (patience.aborted || root.status === 'running') return runningSubagents().forEach(cancel)

  // A subagent's end would start a turn of its parent. Maintenance holds that back, and the news joins the next turn.
  const news = await root.runMaintenance(async () => {
    const queued = new Set(root.inbox.nextTurn.map((message) => message.id))
    const stopping = new Set(runningSubagents())
    while (stopping.size > 0 && !patience.aborted) {
      for (const agent of stopping) {
        if (ctx.agents.get(agent.id)) cancel(agent)
        else stopping.delete(agent)
      }
      await sleep(STOP_PAUSE_MS)
      for (const agent of runningSubagents()) stopping.add(agent)
    }
    const arrived = root.inbox.nextTurn.filter((message) => !queued.has(message.id) && message.source.kind !== 'user')
    for (const message of arrived) root.inbox.remove(message.id)
    return arrived
  })
  for (const message of news) root.inject(message)
}
