import { randomUUID } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import { deltaBetween } from '../../shared/delta.ts'
import type { Timeline, TimelineUpdate } from '../../shared/timeline.ts'

/** Each tab on screen needs two kept timelines. Past this limit, a page merely gets a whole timeline. */
const MAX_KEPT = 16

/** The timeline that each page has, so that it is sent only what has changed since. */
export class SentTimelines {
  readonly #sent = new LRUCache<string, { timeline: Timeline; after?: string }>({ max: MAX_KEPT })

  /** Returns the cursor by which the page names this timeline. */
  remember(timeline: Timeline, after?: string): string {
    const cursor = randomUUID()
    this.#sent.set(cursor, { timeline, after })
    return cursor
  }

  update(after: string, timeline: Timeline): TimelineUpdate {
    const known = this.#sent.get(after)
    // The page has moved on from the timeline before `known`, so that can go. `known` stays, since the reply may be
    // lost.
    if (known?.after) this.#sent.delete(known.after)
    return { cursor: this.remember(timeline, after), delta: deltaBetween(known?.timeline, timeline) }
  }
}
