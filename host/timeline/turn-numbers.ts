import type { NumberedTurn } from '../../shared/wire.ts'
import type { Engine } from '../engine/engine.ts'
import type { Conversations, Header, LoggedTurn } from '../dsh/harness.ts'

type Turn = Pick<LoggedTurn, 'turn' | 'key' | 'cutAt'>

const idOf = (session: string, { turn, key, cutAt }: Turn): string => [session, turn, key, cutAt].join('\0')

export const numbered = ({ turn, key, cutAt }: Turn): NumberedTurn => ({ number: turn, key, cutAt })

/** Tells the store dsh's numbers for turns, and where forks have cut one. A failure here stops nothing. */
export class TurnNumbers {
  readonly #told = new Set<string>()

  constructor(
    private readonly engine: Engine,
    private readonly conversations: Conversations,
  ) {}

  /** The log may not have this turn yet, and the store may not have the earlier ones. */
  async started(header: Header, turn: Turn): Promise<void> {
    const { id } = header
    const logged = await this.conversations.read(id).catch(() => undefined)
    await this.tell(header, [{ id, turns: [...(logged?.turns ?? []), turn] }])
  }

  async tell(header: Header, conversations: { id: string; turns: Turn[] }[]): Promise<void> {
    const untold = conversations
      .map(({ id, turns }) => ({ id, turns: turns.filter((turn) => !this.#told.has(idOf(id, turn))) }))
      .filter(({ turns }) => turns.length > 0)
    if (untold.length === 0) return
    const sessions = untold.map(({ id, turns }) => ({ session: id, turns: turns.map(numbered) }))
    try {
      await this.engine.call(header, 'number', { sessions })
      for (const { id, turns } of untold) for (const turn of turns) this.#told.add(idOf(id, turn))
    } catch {
      // The numbers are sent again with the next turn.
    }
  }

  forget(): void {
    this.#told.clear()
  }
}
