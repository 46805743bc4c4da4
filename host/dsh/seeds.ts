// How each version of dsh makes a session that begins with another's events.
import type { Context } from '@deepseek-ai/cordis'
import type { SessionEvent } from '@deepseek-ai/dsh-session'
import { seedBuilder } from './log-format.ts'
import type { Log } from './sessions.ts'

interface SeedOptions {
  seed: SessionEvent[]
  meta: { seedLength?: number; isSeeded?: true }
  inheritedEventCount?: number
  parentSource?: { sessionId: string; endSeq: number }
}

/** How this dsh wants to be told of the inherited `events`, of which the first `shared` are the source's own. */
export function seedOptions({ header, stored = Infinity }: Log, events: SessionEvent[], shared: number): SeedOptions {
  if (!('isSeeded' in header)) return { seed: events, meta: { seedLength: events.length } }
  const buildSeed = events.length > 0 && seedBuilder()
  return {
    seed: buildSeed ? buildSeed(events, events.length - 1) : events,
    meta: { isSeeded: true },
    inheritedEventCount: events.length,
    // Versions that store sessions in SQLite refer to the source's events, and do not copy them.
    parentSource: { sessionId: header.id, endSeq: Math.min(shared, stored) },
  }
}

/** An agent that is made through the plugin's own context would end with the plugin. `root` throws after 0.2.2-rc.2. */
export const rootOf = (ctx: Context): Context => Reflect.get(ctx, Symbol.for('cordis.root')) ?? ctx.root
