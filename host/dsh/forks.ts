// The shell's own fork loses a stopped turn and cannot go before the first, so the host cuts the log itself.
import type { Context } from '@deepseek-ai/cordis'
import type { SessionEvent, SessionId } from '@deepseek-ai/dsh-session'
import type { Workspace } from '@deepseek-ai/dsh-workspace'
import type { Conversation, Forks } from './harness.ts'
import { refuse } from '../support/refusal.ts'
import type { Adapters } from './adapters.ts'
import { askingAgain } from './asking-again.ts'
import {
  choiceEntries,
  chosenModel,
  differingEntries,
  type Entry,
  latest,
  PERMISSION_EVENTS,
  pickModel,
  unpickModel,
} from './choices.ts'
import { closingEntry, findCut, newsForStep } from './cuts.ts'
import { outcomeOf } from './failures.ts'
import { accountMessage, handOver, noteMessage } from './handover.ts'
import { rootOf, seedOptions } from './seeds.ts'
import { carrySubagents } from './subagents.ts'
import { standInTitle } from './titles.ts'

const SANDBOX_MODES = ['read-only', 'workspace-write', 'danger-full-access']

const reach = (events: readonly Entry[]): number =>
  SANDBOX_MODES.indexOf((latest(events, 'sandbox/mode')?.data as { mode?: string } | undefined)?.mode ?? '')

/** Lists a fork in the sidebar, beside its source or under the folder that its source has moved to. */
async function listFork({ features }: Adapters, source: Conversation, id: SessionId, movedTo?: string): Promise<void> {
  const registry = features.service('workspaceRegistry')
  if (!registry) return
  if (movedTo) return (await registry.create(movedTo)).attachSession(id)
  // dsh no longer lists the conversations of a folder that was gone when it started.
  const isHome = ({ sessionIds, path }: Workspace): boolean =>
    sessionIds.includes(source.id as SessionId) || path === source.workspace
  await registry.list().find(isHome)?.attachSession(id)
}

export function createForks(ctx: Context, adapters: Adapters): Forks {
  const { features, sessions, reads } = adapters
  return {
    async create(sourceId, { key, step }, id, movedTo) {
      const source = await sessions.read(sourceId)
      const log = await sessions.log(sourceId)
      const { header, events } = log
      const turn = source.turns.find((logged) => logged.key === key)?.turn
      const cut = turn === undefined ? -1 : findCut(events, turn, step)
      if (turn === undefined || cut < 0) throw new Error('the turn is no longer in its log')

      const preset =
        events.findLast((event) => event.type === 'agent-preset/selected')?.data.agentPreset ?? header.agentPreset
      const kept = events.slice(0, cut)
      const isWithinTurn = step !== undefined && step > 1
      const choices = choiceEntries(ctx, log, kept, step !== undefined)
      const added = [...(isWithinTurn ? [closingEntry(turn)] : []), ...choices].map(
        (entry, index) => ({ ...entry, seq: cut + index, time: Date.now() }) as SessionEvent,
      )
      const { meta, ...seed } = seedOptions(log, [...kept, ...added], cut)
      const model = await chosenModel(ctx, log)
      const { agent } = await rootOf(ctx).agents.create({
        ...seed,
        sessionId: id as SessionId,
        agentOptions: model ?? ctx.get('agentDefaultModel')?.currentSelection(),
        meta: {
          ...meta,
          cwd: movedTo ?? header.cwd,
          parentSession: header.id,
          ...(preset && { agentPreset: preset }),
        },
        setup: async (agentCtx) => void (preset && (await ctx.get('agentPresets')?.mount(agentCtx, preset))),
      })
      // Later versions replay the seed's inbox, which would send the rewound prompt again.
      if (agent.inbox.hasPending) agent.inbox.clear()
      if (isWithinTurn) for (const news of newsForStep(events, turn, step)) agent.inject(news)
      if (model) await pickModel(ctx, id, model).catch((error: unknown) => features.failed('model', error))
      const openSource = ctx.sessions.get(header.id)
      if (openSource) reads.inherit(openSource, agent.session, events[cut]?.time ?? 0)
      const title = standInTitle(source.title, turn, step, adapters.languages.of(header.id))
      features.attempt('sessionTitle', () => features.service('sessionTitle')?.rename(agent.session, title))
      await ctx.sessions.flush(agent.session)
      await listFork(adapters, source, agent.id, movedTo)
    },

    async equip(source, { turn, step }, id, { note, account }) {
      const agent = ctx.agents.get(id as SessionId)
      if (!agent && (note || account)) throw refuse('note-for-closed-fork', { session: id })
      if (!agent) return
      const { events } = await sessions.log(source)
      await carrySubagents(ctx, adapters, source, agent, events[findCut(events, turn, step)]?.time ?? 0)
      if (account) handOver(agent, 'account', accountMessage(account))
      if (note) handOver(agent, 'note', noteMessage(note))
      await ctx.sessions.flush(agent.session)
    },

    async dropped(source, { turn, step }) {
      const { events } = await sessions.log(source)
      return outcomeOf(events.slice(findCut(events, turn, step)))
    },

    askAgain: askingAgain(ctx, adapters),

    async adopt(sourceId, id) {
      const [source, fork] = await Promise.all([sessions.log(sourceId), sessions.log(id)])
      const session = ctx.sessions.get(id as SessionId)
      if (reach(fork.events) > reach(source.events)) {
        if (!session) throw refuse('into-wider-permissions', { session: id })
        for (const { type, data } of differingEntries(PERMISSION_EVENTS, source.events, fork.events)) {
          session.append(type as 'permission/preset', data as { preset: string })
        }
      }
      const inbox = ctx.agents.get(id as SessionId)?.inbox
      if (inbox?.hasPending) inbox.clear()
      if (session) await ctx.sessions.flush(session)
    },

    async offerIfEmpty(id, isOffered) {
      const registry = features.service('workspaceRegistry')
      if (!registry) return
      const fork = await sessions.read(id)
      if (fork.turns.length > 0 || latest((await sessions.log(id)).events, 'turn/start')) return
      if (isOffered) return listFork(adapters, fork, id as SessionId)
      const home = registry.list().find(({ sessionIds }) => sessionIds.includes(id as SessionId))
      await home?.detachSession(id as SessionId)
    },

    unpickModel: async (source, fork) => unpickModel(ctx, await sessions.log(source), await sessions.log(fork)),

    async discard(id) {
      await features.service('workspaceRegistry')?.archiveSession(id as SessionId)
    },
  }
}
