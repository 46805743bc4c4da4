import { createHash, randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { TimelineRevision, Timeline } from '../../shared/timeline.ts'
import type { Calls } from '../engine/protocol.ts'
import type { Header } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import type { Leases } from '../capture/leases.ts'

/** A working agent changes something many times a second, so a page hears of it no more often than this. */
const TICK_MS = 250
const LONG_POLL_MS = 25_000

type FullRevision = TimelineRevision & Pick<Timeline, 'running' | 'edition' | 'isDamaged'>

/** Tells an open timeline when to read again. */
export class Revisions {
  readonly #versions = new Map<string, string>()

  constructor(
    private readonly engine: Engine,
    private readonly leases: Leases,
  ) {}

  /** Marks a change that the store does not see, such as a new prompt or title. */
  touch(workspace: string): void {
    this.#versions.set(workspace, randomUUID())
  }

  async read(header: Header): Promise<FullRevision> {
    const { workspace } = header
    const version = this.#version(workspace)
    const [revision, running] = await Promise.all([
      this.engine.call(header, 'revision', {}),
      this.engine.call(header, 'running', {}),
    ])
    return this.#combine(workspace, version, { revision, running })
  }

  /** Only the engine sees what other processes do, and it ends a `watch` when they have done something. */
  async waitForChange(header: Header, known: string, signal?: AbortSignal): Promise<TimelineRevision> {
    const { workspace } = header
    const deadline = Date.now() + LONG_POLL_MS
    const shown = this.engine.progress(workspace)
    const isOver = (): boolean => this.engine.progress(workspace) !== shown || signal?.aborted || Date.now() > deadline
    for (let first = true; ; first = false) {
      const version = this.#version(workspace)
      const watch = await this.engine.hold(header, 'watch', {})
      try {
        const { revision, progress } = this.#combine(workspace, version, watch.value)
        if (revision !== known || (!first && isOver())) return { revision, progress }
        const ended = watch.ended.then(() => true)
        let hasEnded = false
        while (!hasEnded) {
          hasEnded = await Promise.race([ended, sleep(TICK_MS, false, { ref: false })])
          if (this.#version(workspace) !== version) break
          if (!hasEnded && isOver()) return { revision, progress: this.engine.progress(workspace) }
        }
      } finally {
        void watch.release()
      }
    }
  }

  #version(workspace: string): string {
    return `${this.#versions.get(workspace)} ${this.engine.isDamaged(workspace)}`
  }

  /** `version` must have been read before `stored`. */
  #combine(workspace: string, version: string, stored: Calls['watch']['value']): FullRevision {
    const running = this.leases.active(stored.running)
    const revision = createHash('sha256')
      .update(JSON.stringify([version, stored.revision, running]))
      .digest('base64url')
    const [progress, isDamaged] = [this.engine.progress(workspace), this.engine.isDamaged(workspace) || undefined]
    return { revision, progress, running, isDamaged, edition: stored.revision.split('-')[0] }
  }
}
