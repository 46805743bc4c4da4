// Keeps the sidebar short: what a rewind, a redo or a switch leaves behind is put away, if there is a way back to it.
import type { Restore } from '../../shared/plan.ts'
import type { Leases } from '../capture/leases.ts'
import { type Conversation, goesBeyond, type Harness, type Header } from '../dsh/harness.ts'
import { isStandIn } from '../dsh/titles.ts'
import type { Engine } from '../engine/engine.ts'
import type { Outline } from '../engine/protocol.ts'
import { messageOf } from '../support/refusal.ts'
import type { Audience } from '../timeline/audience.ts'
import { type Families, isRewind } from '../timeline/families.ts'

export class EarlierAttempts {
  /**
   * By the conversation that a restore led to: those that were left on the way, with how many turns each had. Each is
   * put away only once, so what the user brings back by hand stays.
   */
  readonly #left = new Map<string, Map<string, number>>()
  /** The forks that have had no prompt yet, with their sources. */
  readonly #unprompted = new Map<string, string>()
  readonly #putAway = new Set<string>()

  constructor(
    private readonly engine: Engine,
    private readonly harness: Harness,
    private readonly families: Families,
    private readonly leases: Leases,
    private readonly audience: Audience,
  ) {}

  /** Follows a restore that has led from one conversation to another. Never rejects, like the other methods. */
  async moved(from: Header, to: string, restore: Restore): Promise<void> {
    if (from.id === to) return
    await this.#attempt(async () => {
      this.#putAway.delete(to)
      await this.harness.sidebar.bringBack(to)
      const left = this.#left.get(from.id) ?? new Map<string, number>()
      this.#left.delete(from.id)
      left.delete(to)
      // The user may yet roll a partial restore back.
      if (restore.state === 'complete') left.set(from.id, (await this.harness.conversations.read(from.id)).turns.length)
      this.#left.set(to, left)
      // A new fork replaces nothing until it has a prompt.
      if (restore.subject?.kind === 'rewind') this.#unprompted.set(to, from.id)
      else await this.#tidy(to)
    })
  }

  /** dsh would drop a prompt that a script or a hidden tab sends to what we have put away. */
  async beforePrompt(session: string): Promise<void> {
    if (this.#putAway.delete(session)) await this.#attempt(() => this.harness.sidebar.bringBack(session))
  }

  /** A fork's first prompt makes its source an earlier attempt. */
  async prompted(session: string): Promise<void> {
    const source = this.#unprompted.get(session)
    this.#unprompted.delete(session)
    if (source) await this.#attempt(() => this.harness.forks.unpickModel(source, session))
    await this.#attempt(() => this.#tidy(session))
  }

  async #tidy(session: string): Promise<void> {
    const left = this.#left.get(session)
    if (!left?.size) return
    const self = await this.harness.conversations.read(session)
    const stored = await this.families.outline(self)
    const members = await this.families.members(self, stored)
    const running = [...this.harness.running(), ...this.leases.active(await this.engine.call(self, 'running', {}))]
    for (const attempt of members.filter(({ id }) => left.has(id))) {
      const { id } = attempt
      const isInUse = attempt.turns.length !== left.get(id) || running.some((work) => work.session === id)
      if (isInUse) left.delete(id)
      if (isInUse || !this.#canGo(attempt, self, members, stored)) continue
      // dsh empties a page whose conversation is archived.
      if (this.audience.isShown(id)) this.audience.onLeaving(id, () => void this.#attempt(() => this.#tidy(session)))
      else if (this.#left.get(session)?.delete(id)) {
        this.#putAway.add(id)
        await this.harness.sidebar.putAway(id)
      }
    }
  }

  #canGo(attempt: Conversation, successor: Conversation, members: Conversation[], stored: Outline): boolean {
    const canUnarchive = this.harness.conversations.canUnarchive()
    const rewinds = stored.restores.filter(isRewind)
    const parent = members.find(({ id }) => id === attempt.parent)
    const isRedone = rewinds.some(({ session, undone }) => session === attempt.id && undone)
    if (isRedone && parent && !goesBeyond(attempt, parent)) {
      // Rewinding again makes the same fork, but not a name, a point or a fork that the user has added to it.
      const isUntouched =
        isStandIn(attempt.title) &&
        !members.some(({ parent }) => parent === attempt.id) &&
        !stored.points.some(({ session, kind }) => session === attempt.id && kind === 'named')
      if (isUntouched) return true
    }
    // Until the successor has a prompt of its own, no arrows lead back. A Branch is a conversation in its own right.
    return canUnarchive && goesBeyond(successor, attempt) && attemptsWith(successor.id, rewinds).has(attempt.id)
  }

  /** The restore or the turn goes on, whatever happens to the sidebar. */
  async #attempt(work: () => Promise<void>): Promise<void> {
    await work().catch((error: unknown) => {
      this.harness.warn(`An earlier attempt could not be tidied or brought back: ${messageOf(error)}`)
    })
  }
}

/** The conversations that rewinds alone link to this one. */
function attemptsWith(session: string, rewinds: Restore[]): Set<string | undefined> {
  const found = new Set<string | undefined>([session])
  for (const id of found)
    for (const rewind of rewinds)
      if (rewind.session === id || rewind.source === id) found.add(rewind.session).add(rewind.source)
  return found
}
