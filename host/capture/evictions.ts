import type { Header } from '../dsh/harness.ts'

/** An eviction gives way only this often in a row, or an agent that never pauses would let the store grow for ever. */
const MAX_YIELDS = 3

interface Eviction {
  done: Promise<void>
  stop: AbortController
  /** How often in a row an eviction has given way in this workspace. */
  yields: number
}

/**
 * Brings stores within their limit after a turn. An eviction holds the store's lock, so it gives way to a waiting tool.
 */
export class Evictions {
  /** Each workspace's latest eviction, until one has run to its end. */
  readonly #unfinished = new Map<string, Eviction>()

  /** `evict` never rejects. */
  constructor(private readonly evict: (header: Header, signal: AbortSignal) => Promise<void>) {}

  start(header: Header): void {
    const { workspace } = header
    const earlier = this.#unfinished.get(workspace)
    const stop = earlier && !earlier.stop.signal.aborted ? earlier.stop : new AbortController()
    const run = async (): Promise<void> => {
      await earlier?.done
      await this.evict(header, stop.signal)
      if (!stop.signal.aborted && this.#unfinished.get(workspace) === eviction) this.#unfinished.delete(workspace)
    }
    const eviction: Eviction = { done: run(), stop, yields: earlier?.yields ?? 0 }
    this.#unfinished.set(workspace, eviction)
  }

  /** Stops the running eviction. What it removed stays removed, and the end of the next turn takes up the rest. */
  giveWay(workspace: string): void {
    const eviction = this.#unfinished.get(workspace)
    if (!eviction || eviction.stop.signal.aborted || eviction.yields >= MAX_YIELDS) return
    eviction.yields++
    eviction.stop.abort()
  }

  async settled(workspace: string): Promise<void> {
    await this.#unfinished.get(workspace)?.done
  }
}
