// Asks the engine which point a target means, and describes that point from dsh's logs.
import { canForkAt, type Subject, type Target } from '../../shared/plan.ts'
import type { Recorders } from '../capture/recorders.ts'
import type { Conversation, Conversations, Header, LoggedTurn } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import type { Meaning, Outline, OutlinedPoint } from '../engine/protocol.ts'
import { refuse } from '../support/refusal.ts'
import type { Families } from '../timeline/families.ts'
import { numbered } from '../timeline/turn-numbers.ts'
import { turnLocator } from '../timeline/turn-points.ts'
import {
  badTarget,
  findTurn,
  isRelative,
  noPoint,
  plainTurn,
  pointSubject,
  type Resolved,
  stepSubject,
  SUBCOMMANDS,
  turnSubject,
} from './targets.ts'

type ResolvedChange = Resolved & Pick<LoggedTurn, 'cutAt'>

export class Targets {
  constructor(
    private readonly engine: Engine,
    private readonly conversations: Conversations,
    private readonly families: Families,
    private readonly recorders: Recorders,
  ) {}

  async pointOf(header: Header, target: Target): Promise<string> {
    return (await this.resolve(await this.conversations.read(header.id), target)).point
  }

  /** The position that a target reads as, whether or not the conversation has it. */
  async positionOf(header: Header, target: Target): Promise<Meaning['position']> {
    return (await this.#meaning({ ...header, turns: [] }, target)).position
  }

  /** The turn or the step that a target names, to revert or apply. */
  async changeOf(header: Header, target: Target): Promise<{ turn: number; step?: number }> {
    const { turn, step, side = 'before' } = (await this.positionOf(header, target)) ?? {}
    if (turn !== undefined && side === 'before') return { turn, step }
    // A target that names nothing gets the refusal that lists the valid ones.
    await this.pointOf(header, target)
    throw refuse('not-a-change', { target })
  }

  /** A point's name must be usable as a target. */
  async checkName(header: Header, name: string): Promise<void> {
    const isReserved =
      SUBCOMMANDS.some((word) => word === name.toLowerCase()) || isRelative(name) || name.startsWith('-')
    if (isReserved || (await this.positionOf(header, name))) throw refuse('name-reserved', { name })
  }

  /** The number of the latest turn that the user started. */
  async latestPrompt(header: Header): Promise<number> {
    const { turns } = await this.conversations.read(header.id)
    const latest = turns.findLast(({ origin }) => origin === 'user')
    if (latest) return latest.turn
    throw refuse('nothing-to-retry')
  }

  async resolve(self: Conversation, target: Target): Promise<Resolved> {
    const text = String(target).trim()
    const outline = await this.#outline(self, target)
    const { points, position, inTurn } = await this.#meaning(self, target)
    const [point] = points
    if (position && (inTurn || !point)) {
      const turn = findTurn(self, position.turn)
      const { step, side } = position
      const start = !point && side === 'before' && step !== undefined && this.#startOf(turn, step, outline)
      if (start) return { point: start.id, subject: stepSubject(turn, step, side) }
      if (!point && side) throw badTarget('no-such-step', text, inTurn ?? [])
      if (!point) throw noPoint(turn.turn, turnLocator(this.recorders, outline)(turn).failure)
      const subject = turnSubject(turn)
      if (side === 'end') return { point: point.id, subject: { ...subject, point: side } }
      return { point: point.id, subject: side ? stepSubject(turn, step, side) : subject }
    }
    const ids = points.map(({ id }) => id)
    if (ids.length > 1) throw badTarget('ambiguous-point', text, ids)
    if (point) return { point: point.id, subject: await this.#describe(self, outline, point) }
    const valid = [...self.turns.map(({ turn }) => String(turn)), ...outline.points.flatMap(({ name }) => name ?? [])]
    throw badTarget(isRelative(text) ? 'relative-target' : 'no-such-name', text, valid)
  }

  /** For the conversation alone, which can also go back to a turn that has no point. */
  async resolveTurn(self: Conversation, target: Target): Promise<{ point?: string; subject: Subject }> {
    const { points, position, inTurn } = await this.#meaning(self, target)
    if (position && inTurn && !position.side)
      return { point: points[0]?.id, subject: turnSubject(findTurn(self, position.turn)) }
    const resolved = await this.resolve(self, target)
    if (canForkAt(resolved.subject)) return resolved
    throw refuse('not-before-turn')
  }

  /** The turn whose changes, or whose step's, are reverted or applied. A step needs a point on either side. */
  async resolveChange(holder: Conversation, { turn, step }: { turn: number; step?: number }): Promise<ResolvedChange> {
    const { point, subject } = await this.resolve(holder, turn)
    for (const side of step === undefined ? [] : ['', '+']) await this.resolve(holder, `${turn}.${step}${side}`)
    return { point, subject: { ...subject, step }, cutAt: findTurn(holder, turn).cutAt }
  }

  /**
   * A step has no point of its own if it only answered a steering message, or while it waits for the user. It began
   * where the tools before it ended.
   */
  #startOf(turn: LoggedTurn, step: number, outline: Outline): OutlinedPoint | undefined {
    const { start, steps, running } = turnLocator(this.recorders, outline)(turn)
    const isSteered = turn.steering?.some((message) => message.step === step)
    if (!isSteered && !(running && steps.at(-1)?.step === step)) return undefined
    const previous = steps.findLast((earlier) => earlier.step < step)
    return previous ? previous.after : start
  }

  async #meaning(self: Header & Pick<Conversation, 'turns'>, target: Target): Promise<Meaning> {
    const turns = self.turns.map(numbered)
    const last = turns.at(-1)
    const log = {
      parent: self.parent,
      turns,
      isRunning: last !== undefined && last.cutAt === undefined && this.recorders.turnState(last.key).running,
    }
    const text = typeof target === 'number' ? `turn ${target}` : target.trim()
    const meaning = await this.engine.call(self, 'resolve', { session: self.id, log, target: text })
    // A capture that was given up on may have left a point, which is not to be trusted.
    const isTrusted = ({ id, session }: OutlinedPoint): boolean =>
      this.recorders.turnState(id, session).failure === undefined
    return { ...meaning, points: meaning.points.filter(isTrusted) }
  }

  async #outline(self: Conversation, target: Target): Promise<Outline> {
    try {
      return await this.families.outline(self)
    } catch (error) {
      // The store may be why the turn's capture failed, and then only this process knows that it did.
      const turn = self.turns.find(({ turn }) => turn === plainTurn(target))
      const failure = turn && this.recorders.turnState(turn.key).failure
      throw turn && failure !== undefined ? noPoint(turn.turn, failure) : error
    }
  }

  async #describe(self: Conversation, outline: Outline, point: OutlinedPoint): Promise<Subject> {
    const isRelated = outline.points.some(({ id }) => id === point.id)
    const members = await (isRelated ? this.families.members(self, outline) : this.families.everyone(self))
    const holder = [self, ...members].find(({ turns }) => turns.some(({ key }) => key === point.turn))
    return { ...pointSubject(point, holder?.turns ?? []), of: holder === self ? undefined : holder?.title }
  }
}
