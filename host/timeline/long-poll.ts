// Tells an open timeline when to read again.
import { createHash } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { TimelineRevision, Timeline } from '../../shared/timeline.ts'
import type { Calls } from '../engine/protocol.ts'
import type { Header } from '../dsh/harness.ts'
import type { Parts } from '../parts.ts'

/** A working agent changes something many times a second, so a page hears of it no more often than this. */
const TICK_MS = 250
const LONG_POLL_MS = 25_000

type FullRevision = TimelineRevision & Pick<Timeline, 'running' | 'edition'>

/** `version` must have been read before `stored`. */
function toRevision(
  { engine, leases }: Parts,
  workspace: string,
  version: string,
  stored: Calls['watch']['value'],
): FullRevision {
  const running = leases.active(stored.running)
  const revision = createHash('sha256')
    .update(JSON.stringify([version, stored.revision, running]))
    .digest('base64url')
  return { revision, progress: engine.progress(workspace), running, edition: stored.revision.split('-')[0] }
}

export async function readRevision(parts: Parts, header: Header): Promise<FullRevision> {
  const { workspace } = header
  const version = parts.revisions.of(workspace)
  const [revision, running] = await Promise.all([
    parts.engine.call(header, 'revision', {}),
    parts.engine.call(header, 'running', {}),
  ])
  return toRevision(parts, workspace, version, { revision, running })
}

/** Only the engine sees what other processes do, and it ends a `watch` when they have done something. */
export async function waitForChange(
  parts: Parts,
  header: Header,
  known: string,
  signal?: AbortSignal,
): Promise<TimelineRevision> {
  const { engine, revisions } = parts
  const { workspace } = header
  const deadline = Date.now() + LONG_POLL_MS
  const shown = engine.progress(workspace)
  const isOver = (): boolean => engine.progress(workspace) !== shown || signal?.aborted || Date.now() > deadline
  for (let first = true; ; first = false) {
    const version = revisions.of(workspace)
    const watch = await engine.hold(header, 'watch', {})
    try {
      const { revision, progress } = toRevision(parts, workspace, version, watch.value)
      if (revision !== known || (!first && isOver())) return { revision, progress }
      const ended = watch.ended.then(() => true)
      let hasEnded = false
      while (!hasEnded) {
        hasEnded = await Promise.race([ended, sleep(TICK_MS, false, { ref: false })])
        if (revisions.of(workspace) !== version) break
        if (!hasEnded && isOver()) return { revision, progress: engine.progress(workspace) }
      }
    } finally {
      void watch.release()
    }
  }
}
