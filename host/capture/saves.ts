import type { Header } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'

/** How long saves must have settled before they are captured. */
const TICK_MS = 1000

/** Has the engine capture the user's own saves in each folder that is in use. The engine stops when one no longer is. */
export class Saves {
  readonly #followed = new Set<string>()

  constructor(
    private readonly engine: Engine,
    private readonly isOn: boolean,
  ) {}

  /** Call this at any sign that the folder is in use. */
  follow(header: Header): void {
    const { workspace } = header
    if (!this.isOn || this.#followed.has(workspace)) return
    this.#followed.add(workspace)
    void this.engine
      .hold(header, 'followSaves', { tickMs: TICK_MS })
      .then(({ ended }) => ended)
      // The cause also fails the next turn's capture, which warns.
      .catch(() => {})
      .then(() => this.#followed.delete(workspace))
  }
}
