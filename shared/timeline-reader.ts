import { withDelta } from './delta.ts'
import type { Result } from './refusal.ts'
import type { Endpoints } from './rpc.ts'
import type { Timeline } from './timeline.ts'

type Call = <Name extends 'timeline' | 'timelineUpdate'>(
  name: Name,
  request: Endpoints[Name]['request'] & { session: string },
  abort: AbortSignal,
) => Promise<Result<Endpoints[Name]['value']>>

export type TimelineReader = (abort: AbortSignal, isLatestEnough?: boolean) => Promise<Result<Timeline>>

/** Fetches a timeline whole the first time and after a failure, and otherwise only what has changed. */
export function createTimelineReader(host: { call: Call }, request: { session: string }): TimelineReader {
  let latest: { timeline: Timeline; cursor: string } | undefined

  return async (abort, isLatestEnough) => {
    const known = latest
    if (!known) {
      const reply = await host.call('timeline', { ...request, follow: true, isLatestEnough }, abort)
      if (!reply.ok) return reply
      const { cursor, ...timeline } = reply.value
      if (cursor) latest = { timeline, cursor }
      return { ok: true, value: timeline }
    }
    const reply = await host.call('timelineUpdate', { ...request, after: known.cursor }, abort)
    if (!reply.ok) {
      // dsh may have restarted and forgotten this reader, so the next request starts from scratch.
      if (!abort.aborted) latest = undefined
      return reply
    }
    const timeline = withDelta(known.timeline, reply.value.delta) as Timeline
    latest = { timeline, cursor: reply.value.cursor }
    return { ok: true, value: timeline }
  }
}
