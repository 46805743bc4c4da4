// Reads conversations without resuming them: to resume one that another process has open corrupts its log.
import { realpath } from 'node:fs/promises'
import type { Context } from '@deepseek-ai/cordis'
import type { Session, SessionEvent, SessionId } from '@deepseek-ai/dsh-session'
import { LRUCache } from 'lru-cache'
import { excerpt } from '../../shared/text/format.ts'
import type { Conversation, Conversations, Header } from './harness.ts'
import { causeOf, refuse } from '../support/refusal.ts'
import { type Features, hasMethod } from './features.ts'
import { LogReader } from './log.ts'
import type { LaterHeader, LaterSession, LaterSessionQuery } from './dsh-types.ts'

const RECENT_MS = 10_000
/**
 * How many turns of closed conversations are cached. A timeline needs all its relatives at each update, so the cache
 * must hold a large family.
 */
const KEPT_TURNS = 50_000

export interface Log {
  header: LaterHeader
  events: readonly SessionEvent[]
  /** How many of the events are on disk. Later versions add repairs to a log as they read it. */
  stored?: number
}

export class Sessions implements Conversations {
  readonly #readers = new WeakMap<Session, LogReader>()
  readonly #closed = new LRUCache<string, { stamp: string | undefined; conversation: Conversation }>({
    maxSize: KEPT_TURNS,
    sizeCalculation: ({ conversation }) => conversation.turns.length + 1,
  })
  #listing: { at: number; headers: Promise<LaterHeader[]> } | undefined

  constructor(
    private readonly ctx: Context,
    private readonly features: Features,
  ) {}

  /** The conversation that a session works for: itself, or for a subagent, the one at the top. */
  root(session: Session): Header | undefined {
    let root: Session | undefined = session
    while (root?.header.origin === 'subagent') root = this.#live(root.header.parentSession)
    return root?.header.cwd === undefined ? undefined : this.#toHeader(root.header)
  }

  async header(id: string): Promise<Header> {
    const live = this.#live(id)
    return live ? this.#toHeader(live.header) : (this.#closed.get(id)?.conversation ?? this.read(id))
  }

  async read(id: string, stamp?: string | ((known: Conversation) => boolean)): Promise<Conversation> {
    const live = this.#live(id)
    const cached = this.#closed.get(id)
    if (!live && cached && stamp !== undefined) {
      if (typeof stamp === 'string' ? cached.stamp === stamp : stamp(cached.conversation)) return cached.conversation
    }

    const log = await this.log(id)
    const header = this.#toHeader(log.header)
    const reader = (live && this.#readers.get(live)) ?? new LogReader(header.workspace, header.at)
    const { title, turns, leftWorkspace, waiting, openJobs } = reader.catchUp(log.events)
    const conversation = {
      ...header,
      title: title ?? excerpt(turns[0]?.prompt ?? id),
      turns: [...turns],
      leftWorkspace,
      waiting: waiting.lesson,
      openJobs,
    }
    if (live) {
      this.#readers.set(live, reader)
      this.#closed.delete(id)
    } else this.#closed.set(id, { stamp: typeof stamp === 'string' ? stamp : undefined, conversation })
    return conversation
  }

  async list(workspace: string, recent = false): Promise<Header[]> {
    if (!recent || !this.#listing || Date.now() - this.#listing.at > RECENT_MS) {
      const records = this.features.service('sessionQuery')?.listSessions() ?? Promise.resolve([])
      this.#listing = { at: Date.now(), headers: records.then((all) => all.map(({ header }) => header)) }
    }
    const all = [...(await this.#listing.headers), ...this.ctx.sessions.list().map(({ header }) => header)]
    const roots = all.filter(({ origin, cwd }) => origin !== 'subagent' && cwd !== undefined)
    const headers = [...new Map(roots.map((header) => [header.id, this.#toHeader(header)])).values()]

    const canonical = (path: string): Promise<string> => realpath(path).catch(() => path)
    const wanted = await canonical(workspace)
    const groups = [...Map.groupBy(headers, (header) => header.workspace)]
    const matches = await Promise.all(
      groups.map(async ([path, group]) => ((await canonical(path)) === wanted ? group : [])),
    )
    return matches.flat().sort((a, b) => a.at - b.at)
  }

  /** The headers of all subagents, open or closed, oldest first. */
  async subagents(): Promise<LaterHeader[]> {
    const stored = (await this.features.service('sessionQuery')?.listSessions()) ?? []
    const headers = stored.map(({ header }) => header).filter(({ origin }) => origin === 'subagent')
    return headers.sort((a, b) => a.createdAt - b.createdAt)
  }

  isArchived(id: string): boolean {
    return this.ctx.get('workspaceRegistry')?.archivedSessionIds?.includes(id as SessionId) ?? false
  }

  canUnarchive(): boolean {
    return hasMethod(this.ctx.get('workspaceRegistry'), 'unarchiveSession')
  }

  async log(id: string): Promise<Log> {
    const live = this.#live(id)
    if (live?.events) return live
    const query = this.features.service('sessionQuery')
    if (!query) {
      const events = (live as LaterSession | undefined)?.snapshotEvents?.()
      if (live && events) return { header: live.header, events }
      throw refuse('conversation-closed', { session: id })
    }
    try {
      // Where `observeSession` exists, `readSession` throws for forks.
      const observed = await (query as LaterSessionQuery).observeSession?.(id)
      if (!observed)
        return await query.readSession(id as SessionId).then(({ session, events }) => ({ header: session, events }))
      const log = { header: observed.header, events: [...observed.events], stored: observed.persistedEventCount }
      observed[Symbol.dispose]?.()
      return log
    } catch (error) {
      throw refuse('conversation-unreadable', { session: id, cause: causeOf(error) })
    }
  }

  #live(id: string | undefined): Session | undefined {
    return id === undefined ? undefined : this.ctx.sessions.get(id as SessionId)
  }

  /** The workspace is the first directory for good, so that all of a conversation's points are in one store. */
  #toHeader({ id, cwd: workspace, origin, parentSession, isSeeded, createdAt }: LaterHeader): Header {
    if (origin === 'subagent') throw refuse('subagent')
    if (workspace === undefined) throw refuse('no-directory')
    return {
      id,
      workspace,
      parent: parentSession,
      forked: parentSession !== undefined || isSeeded === true,
      at: createdAt,
    }
  }
}
