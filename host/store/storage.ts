// The store's size, and removing things from it.
import { problem } from '../../shared/problem.ts'
import type { Endpoints } from '../../shared/rpc.ts'
import { dominantFile, LARGE_STORE_BYTES, type Removal, type Status } from '../../shared/store.ts'
import { inEnglish } from '../../shared/text/wording.ts'
import type { Calls } from '../engine/protocol.ts'
import type { Harness, Header } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import type { Leases } from '../capture/leases.ts'
import type { Families } from '../timeline/families.ts'
import { causeOf, hasCode, messageOf, refuse } from '../support/refusal.ts'

export interface SessionRow {
  session: string
  title: string
  parent?: string
  turns: number
  at: number
  current: boolean
}

export class Storage {
  constructor(
    private readonly engine: Engine,
    private readonly harness: Harness,
    private readonly families: Families,
    private readonly leases: Leases,
  ) {}

  async status(header: Header, signal?: AbortSignal, maxPoints?: number): Promise<Status> {
    // A fork holds its source's points, so it counts in what a deletion would free.
    await this.families.registerHolders(header.workspace).catch(() => {})
    const stored = await this.engine.call(header, 'status', { session: header.id || undefined, maxPoints }, { signal })
    const status: Status = { ...stored, settingsFile: this.engine.settingsFile }
    for (const usage of status.usage.sessions) {
      // The store may outlive a conversation's log, and the engine's own command line makes up session ids.
      const conversation = await this.harness.conversations.read(usage.session, String(usage.at)).catch(() => undefined)
      usage.title = conversation?.title
      usage.parent ??= conversation?.parent
    }
    return status
  }

  async deletePoints(
    header: Header,
    { target, others = [], dryRun }: Endpoints['delete']['request'],
  ): Promise<Removal> {
    const sessions = [target, ...others]
    const running = this.leases.active(await this.engine.call(header, 'running', {}))
    if (!dryRun && running.some(({ session }) => sessions.includes(session)))
      throw refuse(others.length > 0 ? 'delete-while-one-runs' : 'delete-while-running')
    await Promise.all(sessions.map((session) => this.leases.released(session)))
    await this.families.registerHolders(header.workspace)
    return this.remove(header, 'delete', { session: target, others, dryRun })
  }

  deleteStore(header: Header, request: Endpoints['deleteStore']['request']): Promise<Removal> {
    return this.remove(header, 'deleteStore', request).finally(() => this.families.forgetRegistered())
  }

  /** A refusal means that the store is as it was. Where that is not known, the answer is `unfinished`. */
  async remove<Name extends 'gc' | 'delete' | 'deleteStore' | 'purge'>(
    header: Header,
    name: Name,
    request: Calls[Name]['request'],
  ): Promise<Removal> {
    try {
      return await this.engine.call(header, name, request, { awaitOutcome: !request.dryRun })
    } catch (error) {
      if (request.dryRun || !hasCode(error, 'engine-failed')) throw error
      const unfinished = problem('partly-removed', { cause: causeOf(error) })
      return { bytes: 0, points: 0, rescues: 0, named: [], keptPoints: 0, sameContent: [], unfinished }
    }
  }

  /** Brings the store within "maxStoreBytes" and "maxAgeDays". It warns where it cannot. */
  async evict(header: Header, signal: AbortSignal): Promise<void> {
    const warn = (cause: string): void =>
      this.harness.warn(`The store could not be brought within its limits. ${cause}`)
    try {
      await this.families.registerHolders(header.workspace)
      const { unfinished } = await this.engine.call(header, 'evict', {}, { signal })
      if (unfinished) warn(inEnglish(unfinished))
    } catch (error) {
      if (!signal.aborted) warn(messageOf(error))
    }
  }

  /** For those who see no browser. It never rejects. */
  async warnIfLarge(header: Header, signal: AbortSignal): Promise<void> {
    const request = { bytes: LARGE_STORE_BYTES }
    if (!(await this.engine.call(header, 'hasPassed', request, { signal }).catch(() => false))) return
    const status = await this.status(header, signal).catch(() => undefined)
    const file = status && dominantFile(status)
    const cause = file ? `Most of it is ${JSON.stringify(file.path)}, which /rewind purge takes out. ` : ''
    this.harness.warn(
      `The store of ${header.workspace} has passed 2 GiB. ${cause}"maxAgeDays" or "maxStoreBytes" removes old turns.`,
    )
  }

  async sessions(header: Header): Promise<SessionRow[]> {
    const { conversations } = this.harness
    const rows: SessionRow[] = []
    for (const { id, parent, at } of await conversations.list(header.workspace)) {
      const conversation = await conversations.read(id).catch(() => undefined)
      const turns = conversation?.turns.length ?? 0
      const current = id === header.id
      if (conversation && turns === 0 && !parent && !current) continue
      rows.push({ session: id, title: conversation?.title ?? '(cannot be read)', parent, turns, at, current })
    }
    return rows
  }
}
