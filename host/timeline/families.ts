import type { Restore } from '../../shared/plan.ts'
import type { Engine } from '../engine/engine.ts'
import type { Outline, StoredTimeline } from '../engine/protocol.ts'
import { type Conversation, type Conversations, goesBeyond, type Header, sharedTurns } from '../dsh/harness.ts'
import { StoredTimelines } from './stored-timelines.ts'
import { TurnNumbers } from './turn-numbers.ts'

/** Whether the restore made a fork, and went through. */
export const isRewind = ({ source, subject, state }: Restore): boolean =>
  source !== undefined && subject?.kind === 'rewind' && (state === 'complete' || state === 'partial')

/** Who was forked from whom. dsh knows of forks that the store never saw, and the store of some that dsh forgets. */
export class Families {
  readonly numbers: TurnNumbers
  readonly #timelines: StoredTimelines
  readonly #linked = new Set<string>()
  readonly #holders = new Set<string>()

  constructor(
    private readonly engine: Engine,
    private readonly conversations: Conversations,
  ) {
    this.#timelines = new StoredTimelines(engine)
    this.numbers = new TurnNumbers(engine, conversations)
  }

  async outline(header: Header, wholeWorkspace?: boolean): Promise<Outline> {
    const { id, parent, workspace } = header
    await this.#link(workspace)
    return this.engine.call(header, 'outline', { session: id, parent, wholeWorkspace })
  }

  async timeline(header: Header): Promise<StoredTimeline> {
    await this.#link(header.workspace)
    return this.#timelines.read(header)
  }

  /** The timeline from the first of these turns on. */
  async timelineFrom(header: Header, turns: string[]): Promise<StoredTimeline> {
    await this.#link(header.workspace)
    return this.engine.call(header, 'timeline', { session: header.id, parent: header.parent, turns })
  }

  /** Every conversation of the workspace that has points, and its relatives. */
  async everyone(self: Conversation): Promise<Conversation[]> {
    return this.members(self, await this.outline(self, true), true)
  }

  async titles(session: string): Promise<string[]> {
    const self = await this.conversations.read(session)
    return (await this.members(self, await this.outline(self))).map(({ title }) => title)
  }

  /** Those of the related conversations that can be shown. */
  async members(self: Conversation, stored: Outline, wholeWorkspace?: boolean): Promise<Conversation[]> {
    const all = await this.related(self, stored, wholeWorkspace)
    const rewinds = this.conversations.canUnarchive() ? stored.restores.filter(isRewind) : []
    const parentOf = ({ parent }: Conversation): Conversation | undefined => all.find(({ id }) => id === parent)
    const isEarlierAttempt = (member: Conversation): boolean =>
      rewinds.some(
        ({ source, session, undone }) =>
          source === member.id || (session === member.id && (!undone || goesBeyond(member, parentOf(member)))),
      )
    // A switch brings an earlier attempt back. Any other archived conversation stays only as the link to its forks.
    const isShown = (member: Conversation): boolean =>
      member.id === self.id ||
      !this.conversations.isArchived(member.id) ||
      isEarlierAttempt(member) ||
      all.some((fork) => fork.parent === member.id && isShown(fork))
    return all.filter(isShown)
  }

  /** A conversation and those related to it by forks, parents first, and then any other families. This reads their logs. */
  async related(self: Conversation, stored: Outline, wholeWorkspace?: boolean): Promise<Conversation[]> {
    const headers = await this.conversations.list(self.workspace, true)
    const parents = new Map(stored.sessions.map(({ session, parent }) => [session, parent]))
    for (const { id, parent } of [self, ...headers]) if (parent || !parents.has(id)) parents.set(id, parent)

    const latest = new Map<string, string>()
    for (const { session, id } of stored.points) latest.set(session, id)
    const roots = new Set([self.id, ...(wholeWorkspace ? latest.keys() : [])].map((id) => rootOf(id, parents)))
    const related = [...roots]
      .flatMap((root) => descendants(root, parents))
      .map(async (id) => {
        // A relative whose log is gone or damaged must not take the others with it.
        const member = id === self.id ? self : await this.conversations.read(id, latest.get(id) ?? '').catch(() => {})
        return member ? [{ ...member, parent: parents.get(id) }] : []
      })
    const all = (await Promise.all(related)).flat()
    await this.numbers.tell(self, all)
    return all
  }

  /** Registers the forks that were made while the plugin was not loaded. Call this before points are deleted. */
  async registerHolders(workspace: string): Promise<void> {
    await this.register(await this.conversations.list(workspace))
  }

  /** Tells the store which turns the forks among these conversations hold, so that no deletion takes their points. */
  async register(headers: Header[]): Promise<void> {
    // Each fork is sent by itself, since conversations of one path may have different stores.
    for (const fork of headers.filter(({ id, forked }) => forked && !this.#holders.has(id))) {
      const { id, parent } = fork
      // A fork that cannot be read may hold any turn of its parent.
      const { turns } = await this.conversations.read(id).catch(() => this.conversations.read(parent ?? id))
      const sessions = [{ session: id, parent, turns: turns.map(({ key }) => key) }]
      await this.engine.call(fork, 'register', { sessions })
      this.#holders.add(id)
    }
  }

  /** A store that was repaired or deleted may have lost what it was told. */
  forgetRegistered(): void {
    this.#linked.clear()
    this.#holders.clear()
    this.numbers.forget()
  }

  /** Tells the store the parents of forks that it may not know. */
  async #link(workspace: string): Promise<void> {
    const headers = await this.conversations.list(workspace, true)
    for (const fork of headers.filter(({ id, forked }) => forked && !this.#linked.has(id))) {
      const parent = fork.parent ?? (await this.#guessParent(fork, headers))
      try {
        await this.engine.call({ ...fork, parent }, 'register', { sessions: [{ session: fork.id, parent }] })
        this.#linked.add(fork.id)
      } catch {
        // A store that cannot be written can still be read.
        return
      }
    }
  }

  /** Where dsh does not record a fork's parent, it is the oldest conversation that shares the most turns with it. */
  async #guessParent(header: Header, headers: Header[]): Promise<string | undefined> {
    const read = (id: string): Promise<Conversation | void> => this.conversations.read(id, '').catch(() => {})
    const fork = await read(header.id)
    let best: { id?: string; shared: number } = { shared: 0 }
    for (const { id } of headers.filter(({ at }) => at < header.at)) {
      const shared = fork ? sharedTurns(fork, (await read(id)) ?? undefined) : 0
      if (shared > best.shared) best = { id, shared }
    }
    return best.id
  }
}

type Parents = Map<string, string | undefined>

function rootOf(id: string, parents: Parents): string {
  const line = new Set([id])
  for (const member of line) line.add(parents.get(member) ?? member)
  return [...line].at(-1) ?? id
}

function descendants(root: string, parents: Parents): string[] {
  const found = new Set([root])
  for (const member of found) for (const [id, parent] of parents) if (parent === member) found.add(id)
  return [...found]
}
