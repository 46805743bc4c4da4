import { LRUCache } from 'lru-cache'
import type { TimelineUpdate } from '../../shared/wire.ts'
import type { Engine } from '../engine/engine.ts'
import type { StoredTimeline } from '../engine/protocol.ts'
import type { Header } from '../dsh/harness.ts'

const MAX_KEPT = 8

/** Keeps the engine's latest timelines, so that it has to work out and send only what is new. */
export class StoredTimelines {
  readonly #known = new LRUCache<string, TimelineUpdate>({ max: MAX_KEPT })

  constructor(private readonly engine: Engine) {}

  async read(header: Header): Promise<StoredTimeline> {
    const { id: session, parent, workspace } = header
    const key = JSON.stringify([workspace, session])
    const known = this.#known.get(key)
    const request = { session, parent, after: known?.cursor }
    const timeline = await this.engine.call(header, 'timeline', request)
    if (known && timeline.partial) {
      timeline.points = updated(known.points, timeline.points, ({ id }) => id)
      timeline.turns = updated(known.turns, timeline.turns, (turn) => turn.key)
    }
    this.#known.set(key, timeline)
    return timeline
  }
}

/** The latest items replace the known ones, and follow all the others. */
function updated<Item>(known: Item[], latest: Item[], keyOf: (item: Item) => string): Item[] {
  const replaced = new Set(latest.map(keyOf))
  return [...known.filter((item) => !replaced.has(keyOf(item))), ...latest]
}
