import { computed, signal, type ReadonlySignal } from '@preact/signals'
import type { LatestTurns } from '../../shared/history.ts'
import type { Timeline } from '../../shared/timeline.ts'
import type { Host } from '../host.ts'
import { Request, unwrap } from '../request.ts'

/** The list of the whole workspace grows by this many turns at a time. */
const PAGE = 50

/** What the tab shows beyond the related conversations: the whole workspace's turns, and one other conversation. */
export class Scope {
  readonly isWhole = signal(false)
  readonly latest = new Request<LatestTurns>()
  /** The timeline of an unrelated conversation, while the user looks into it. */
  readonly visited = new Request<Timeline>()
  readonly timeline: ReadonlySignal<Timeline | undefined>
  #limit = PAGE

  constructor(
    private readonly host: Host,
    private readonly session: string,
    related: ReadonlySignal<Timeline | undefined>,
  ) {
    this.timeline = computed(() => {
      const [own, other] = [related.value, this.visited.value]
      if (!own || !other) return own
      const branches = other.branches.filter(({ session }) => !own.branches.some((known) => known.session === session))
      const marks = other.marks.filter(({ point }) => !own.marks.some((known) => known.point === point))
      return {
        ...own,
        branches: [...own.branches, ...branches.map((branch) => ({ ...branch, unrelated: true }))],
        marks: [...own.marks, ...marks],
      }
    })
  }

  /** Adds a conversation and its relatives to the timeline, in place of those that were visited before. */
  visit(session: string): Promise<void> {
    return this.visited.run(async (abort) => unwrap(await this.host.call('timeline', { session }, abort)), {
      keep: true,
    })
  }

  showEarlier(): Promise<void> {
    this.#limit += PAGE
    return this.refresh()
  }

  /** Call this when the revision changes. A revision covers the whole workspace, so no second long poll is needed. */
  async refresh(): Promise<void> {
    if (!this.isWhole.peek()) {
      this.#limit = PAGE
      return this.latest.cancel()
    }
    const request = { session: this.session, limit: this.#limit }
    await this.latest.run(async (abort) => unwrap(await this.host.call('latestTurns', request, abort)), { keep: true })
  }
}
