import { computed, signal, type ReadonlySignal } from '@preact/signals'
import { createTimelineReader } from '../../shared/timeline-reader.ts'
import type { Timeline } from '../../shared/timeline.ts'
import type { Host } from '../app.ts'
import { Request, unwrap } from '../request.ts'

/** Which conversations are on show: those related to the open one, or all of the workspace. */
export class Scope {
  readonly isWhole = signal(false)
  readonly whole = new Request<Timeline>()
  readonly timeline: ReadonlySignal<Timeline | undefined>
  readonly #load: (signal: AbortSignal) => Promise<Timeline>

  constructor(host: Host, session: string, related: ReadonlySignal<Timeline | undefined>) {
    const read = createTimelineReader(host, { session, wholeWorkspace: true })
    this.#load = async (abort) => unwrap(await read(abort))
    this.timeline = computed(() => {
      const whole = this.isWhole.value ? this.whole.value : undefined
      // The open conversation's own turns stay live while the others are fetched again.
      return related.value && whole ? { ...related.value, branches: whole.branches, marks: whole.marks } : related.value
    })
  }

  /** Call this when the revision changes. A revision covers the whole workspace, so no second long poll is needed. */
  async refresh(): Promise<void> {
    if (this.isWhole.peek()) await this.whole.run(this.#load, { keep: true })
    else this.whole.cancel()
  }
}
