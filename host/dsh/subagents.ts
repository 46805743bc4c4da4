// A subagent answers only to the conversation that started it. So a fork gets copies, each cut at the same moment as
// the fork, and the source keeps its own for a redo.
import { createHash } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { SessionEvent, SessionHeader, SessionId } from '@deepseek-ai/dsh-session'
import { messageOf } from '../support/refusal.ts'
import type { Adapters } from './adapters.ts'
import { type Entry, latest } from './choices.ts'
import { handOver } from './handover.ts'
import { noticeMessage } from './log-format.ts'
import { rootOf, seedOptions } from './seeds.ts'
import type { Log } from './sessions.ts'

const DESCRIPTOR = 'subagent/descriptor'
const COPY_SUFFIX = /-copy-[0-9a-f]{8}$/
/** The argument of `send_message` is `subagent_id` in dsh 0.1.0. */
const ID_ARGUMENTS = ['agent_id', 'subagent_id']

interface Subagent {
  log: Log
  descriptor: Entry
  label: string
}

const originalId = (id: string): string => id.replace(COPY_SUFFIX, '')

/** The original's id and any copy's lead to the same id under a parent, so nothing has to be recorded. */
const copyId = (id: string, parent: string): string =>
  `${originalId(id)}-copy-${createHash('sha256').update(parent).digest('hex').slice(0, 8)}`

const append = (agent: Agent, { type, data }: Entry): void =>
  void agent.session.append(type as 'permission/preset', data as { preset: string })

/** The subagent, if it had been started by then and can be given more work. */
function continuable(log: Log, until: number): Subagent | undefined {
  const descriptor = latest(log.events, DESCRIPTOR)
  const { mode, label = '' } = Object(descriptor?.data) as { mode?: string; label?: string }
  // A copy repeats the descriptor, and the first one has the time of the start.
  const first = log.events.find(
    ({ type, data }) => type === descriptor?.type && isDeepStrictEqual(data, descriptor.data),
  )
  return descriptor && first && first.time <= until && mode === 'continuable' ? { log, descriptor, label } : undefined
}

/** The log as it was at that time. A step that was under way keeps only its input, and its turn is closed. */
function logUntil(events: readonly SessionEvent[], until: number): { kept: SessionEvent[]; wasWorking: boolean } {
  const cut = events.findIndex(({ time }) => time > until)
  const past = cut < 0 ? [...events] : events.slice(0, cut)
  const end = past.findLastIndex(({ type }) => /^(turn|step)\/(start|end)$/.test(type))
  const boundary = past[end]
  if (boundary?.type !== 'turn/start' && boundary?.type !== 'step/start' && boundary?.type !== 'step/end')
    return { kept: past, wasWorking: false }

  const isInStep = boundary.type === 'step/start'
  const reply = isInStep ? past.findIndex(({ type }, index) => index > end && type.startsWith('assistant/')) : -1
  const kept = reply < 0 ? past : past.slice(0, reply)
  const closers: Entry[] = [
    ...(isInStep ? [{ type: 'step/end', data: { turn: boundary.data.turn, step: boundary.data.step } }] : []),
    { type: 'turn/end', data: { turn: boundary.data.turn, reason: { kind: 'interrupted' } } },
  ]
  const closing = closers.map((entry, index) => ({ ...entry, seq: kept.length + index, time: until }) as SessionEvent)
  return { kept: [...kept, ...closing], wasWorking: true }
}

/** Gives `fork` the subagents that `source` had by `until`, and tells its model. One that fails costs only itself. */
export async function carrySubagents(
  ctx: Context,
  { sessions, warn }: Adapters,
  source: string,
  fork: Agent,
  until: number,
): Promise<void> {
  const headers = await sessions.subagents()

  async function carryChildren(from: string, to: Agent): Promise<void> {
    const lines: string[] = []
    for (const { id } of headers.filter(({ parentSession }) => parentSession === from)) {
      try {
        const subagent = continuable(await sessions.log(id), until)
        if (subagent) lines.push(await copy(subagent, to))
      } catch (error) {
        warn(`The subagent ${id} could not be carried over to ${to.id}: ${messageOf(error)}`)
        lines.push(`${originalId(id)} could not be carried over. Start a new subagent in its place.`)
      }
    }
    if (lines.length === 0) return
    const text = ['This conversation is a fork, so its subagents have new ids.', ...lines].join('\n')
    handOver(to, 'subagents', noticeMessage({ text, summary: 'Subagents were carried over' }))
  }

  /** As dsh forks a subagent itself: all of the log is inherited, and a descriptor of its own follows. */
  async function copy({ log, descriptor, label }: Subagent, parent: Agent): Promise<string> {
    const { header, events } = log
    const { kept, wasWorking } = logUntil(events, until)
    const { meta, ...seed } = seedOptions(log, kept, kept.findLastIndex((event, index) => event === events[index]) + 1)
    const { createdAt, delegationDepth, agentPreset } = header
    // A copy keeps the original's age, so that dsh's lists do not show it as new work. The session store reads this.
    const inherited = { ...meta, createdAt, delegationDepth }
    const { id: parentSession, cwd } = parent.session.header
    const handle = await rootOf(ctx).agents.create({
      ...seed,
      sessionId: copyId(header.id, parent.id) as SessionId,
      meta: { ...inherited, cwd, parentSession, origin: 'subagent', ...(agentPreset && { agentPreset }) },
    })
    const { agent } = handle
    try {
      if (agent.inbox.hasPending) agent.inbox.clear()
      for (const entry of [...ownPreset(events), descriptor]) append(agent, entry)
      const text = `Your parent agent's id is now ${JSON.stringify(parent.id)}.`
      handOver(agent, 'subagents', noticeMessage({ text, summary: 'The parent conversation was forked' }))
      await carryChildren(header.id, agent)
      await ctx.sessions.flush(agent.session)
    } finally {
      // dsh opens the subagent again, with its tools and its model, when it is sent a message.
      await handle.dispose()
    }
    if ('isSeeded' in header) append(parent, catalogEntry(agent.session.header, label))
    const state = wasWorking ? ' It was still at work, and is stopped. Send it a message to go on.' : ''
    // A copy's id may never have reached the turns that the fork keeps.
    return `${originalId(header.id)} (${JSON.stringify(label)}) is now ${agent.id}.${state}`
  }

  await carryChildren(source, fork)
}

/** dsh 0.2 logs a subagent's own preset just before its descriptor. */
function ownPreset(events: readonly Entry[]): Entry[] {
  const before = events[events.findLastIndex(({ type }) => type === DESCRIPTOR) - 1]
  return before?.type === 'agent-preset/selected' ? [before] : []
}

/** From 0.1.5, a parent lists its subagents in its own log. */
const catalogEntry = ({ id, createdAt }: SessionHeader, label: string): Entry => ({
  type: 'subagent/catalog',
  data: { version: 0, childId: id, childCreatedAt: createdAt, mode: 'continuable', label },
})

/** The turns that a fork inherits name its source's subagents. A call with such an id goes to the fork's copy. */
export function redirectToCopies(ctx: Context, { sessions }: Adapters): void {
  ctx.on('tools/execute', async (exec, next) => {
    if (!exec.agent || !/^(send_message|interrupt_agent)$/.test(exec.name)) return next()
    const args = Object(exec.arguments) as Record<string, unknown>
    const name = ID_ARGUMENTS.find((candidate) => typeof args[candidate] === 'string')
    const copy = name && copyId(String(args[name]), exec.agent.id)
    const exists = copy && (await sessions.log(copy).catch(() => undefined))
    // If a later dsh forbids this, the model still has the new ids from its notice.
    if (name && exists) Reflect.set(exec, 'arguments', { ...args, [name]: copy })
    return next()
  })
}
