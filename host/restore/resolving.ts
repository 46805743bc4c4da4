// Finds the point that a target names, in dsh's logs and the store.
import type { Target } from '../../shared/plan.ts'
import type { Recorders } from '../capture/recorders.ts'
import type { Conversation, Conversations, Header } from '../dsh/harness.ts'
import { hasCode, refuse } from '../support/refusal.ts'
import type { Families } from '../timeline/families.ts'
import { turnLocator } from '../timeline/turn-points.ts'
import {
  findTurn,
  hasTurn,
  isPointId,
  noPoint,
  parsePosition,
  type Position,
  type Resolved,
  resolveName,
  resolvePosition,
} from './targets.ts'

const ifUnknown =
  (otherwise: () => Promise<Resolved>) =>
  (error: unknown): Promise<Resolved> =>
    hasCode(error, 'unknown-target') ? otherwise() : Promise.reject(error)

export class Targets {
  readonly #conversations: Conversations
  readonly #families: Families
  readonly #recorders: Recorders

  constructor(conversations: Conversations, families: Families, recorders: Recorders) {
    this.#conversations = conversations
    this.#families = families
    this.#recorders = recorders
  }

  /** The id of the point that a target names. */
  async pointOf(header: Header, target: Target): Promise<string> {
    return (await this.resolve(await this.#conversations.read(header.id), target)).point
  }

  /** The turn or the step that a target names, to revert or apply. */
  async changeOf(header: Header, target: Target): Promise<{ turn: number; step?: number }> {
    const { turn, step, side = 'before' } = parsePosition(target) ?? {}
    if (turn !== undefined && side === 'before') return { turn, step }
    // A target that names nothing gets the refusal that lists the valid ones.
    await this.pointOf(header, target)
    throw refuse('not-a-change', { target })
  }

  /** The number of the latest turn that the user started. */
  async latestPrompt(header: Header): Promise<number> {
    const { turns } = await this.#conversations.read(header.id)
    const latest = turns.findLast(({ origin }) => origin === 'user')
    if (latest) return latest.turn
    throw refuse('nothing-to-retry')
  }

  async resolve(self: Conversation, target: Target): Promise<Resolved> {
    const text = String(target).trim()
    const position = parsePosition(text)
    if (!position) return this.#findPoint(self, text)
    const asPosition = (): Promise<Resolved> => this.#findPosition(self, target, position)
    if (typeof target === 'number' || hasTurn(self, position.turn)) return asPosition()
    // An id, or its start, may be all digits.
    return this.#findPoint(self, text).catch(ifUnknown(asPosition))
  }

  /** The turn whose changes, or whose step's, are reverted or applied. A step needs a point on either side. */
  async resolveChange(holder: Conversation, { turn, step }: { turn: number; step?: number }): Promise<Resolved> {
    const { point, subject } = await this.resolve(holder, turn)
    for (const side of step === undefined ? [] : ['', '+']) await this.resolve(holder, `${turn}.${step}${side}`)
    return { point, subject: { ...subject, step } }
  }

  #findPoint(self: Conversation, text: string): Promise<Resolved> {
    const among = async (wholeWorkspace?: boolean): Promise<Resolved> => {
      const outline = await this.#families.outline(self, wholeWorkspace)
      const members = await this.#families.members(self, outline, wholeWorkspace)
      return resolveName(text, self, members, outline, turnLocator(this.#recorders, outline))
    }
    // Two conversations may use one name, and then this one's is meant.
    return among().catch(ifUnknown(() => among(true)))
  }

  async #findPosition(self: Conversation, target: Target, position: Position): Promise<Resolved> {
    const text = String(target).trim()
    const turn = findTurn(self, position.turn)
    const outline = await this.#families.outline(self).catch((error: unknown) => {
      // The store may be why the turn's capture failed, and then only this process knows that it did.
      const { failure } = this.#recorders.turnState(turn.key)
      throw failure === undefined || position.side ? error : noPoint(turn.turn, failure)
    })
    if (isPointId(target, outline)) return this.#findPoint(self, text)
    return resolvePosition(text, position, turn, turnLocator(this.#recorders, outline)(turn))
  }
}
