import type { Engine } from '../engine/engine.ts'
import type { Header } from '../dsh/harness.ts'

/**
 * The tools that ran although the store could not be told of them.
 * The store takes a change that nothing explains for the user's, so it must hear of these before it looks again.
 */
export class UnrecordedTools {
  /** One tool for each conversation is enough, since the doubt lasts until the conversation's next turn. */
  readonly #tools = new Map<string, { header: Header; turn: string | undefined; label: string }>()

  constructor(private readonly engine: Engine) {}

  add(header: Header, turn: string | undefined, label: string): void {
    this.#tools.set(header.id, { header, turn, label })
  }

  /**
   * Tells the store that the author of all changes since the latest point is unknown. If this rejects, do not capture
   * or plan.
   */
  async record(workspace: string): Promise<void> {
    for (const [session, tool] of this.#tools) {
      const { header, turn, label } = tool
      if (header.workspace !== workspace) continue
      await this.engine.call(header, 'begin', { session, turn, label, doubt: 'no-capture' })
      if (this.#tools.get(session) === tool) this.#tools.delete(session)
    }
  }
}
