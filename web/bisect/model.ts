import { computed, effect, type ReadonlySignal, signal, untracked } from '@preact/signals'
import type { Bisection, BisectRequest } from '../../shared/bisect.ts'
import type { Refusal } from '../../shared/refusal.ts'
import type { Timeline } from '../../shared/timeline.ts'
import type { App } from '../app.ts'
import { loadedTimeline } from '../live-timeline.ts'
import { readSaved, save } from '../saved.ts'

export type Search = Bisection & { wasInterrupted?: true }

/** One conversation's search for the change that broke a command. It follows the host while something reads it. */
export class BisectModel {
  readonly bisection = signal<Search | undefined>(undefined, {
    watched: () => this.#watch(),
    unwatched: () => this.#stopWatching?.(),
  })
  /** The dialog that starts a search is open. */
  readonly isAsking = signal(false)
  readonly timeline: ReadonlySignal<Timeline | undefined>
  /**
   * The search whose result the Timeline has moved to. The Timeline moves only once, so that the user can look around.
   */
  shown: string | undefined
  #stopWatching: (() => void) | undefined
  #following = new AbortController()

  constructor(
    private readonly app: Pick<App, 'host' | 'timeline'>,
    private readonly session: string,
  ) {
    this.timeline = computed(() => loadedTimeline(app.timeline(session)))
  }

  /** The user's last command in this workspace, or else the agent's last run of tests. */
  get suggestion(): string {
    const saved = this.bisection.peek()?.command ?? readSaved(this.#savedKey)
    const { turns = [], branches = [] } = this.timeline.peek() ?? {}
    const tested = [...branches.flatMap((branch) => branch.turns), ...turns].findLast(({ lastTest }) => lastTest)
    return saved ?? tested?.lastTest?.command ?? ''
  }

  async projectCommand(): Promise<string> {
    const reply = await this.app.host.call('testCommand', { session: this.session })
    return (reply.ok && reply.value) || ''
  }

  async start(request: BisectRequest): Promise<Refusal | undefined> {
    const reply = await this.app.host.call('bisect', { ...request, session: this.session })
    if (!reply.ok) return reply.refusal
    save(this.#savedKey, request.command)
    this.isAsking.value = false
    this.#noteRunning(reply.value)
    this.bisection.value = reply.value
    void this.#follow()
    return undefined
  }

  async end({ forget = false } = {}): Promise<void> {
    this.#noteRunning(undefined)
    await this.app.host.call('endBisect', { forget, session: this.session })
    await this.#follow()
  }

  get #savedKey(): string {
    return `bisect.${this.timeline.peek()?.workspace}`
  }

  /** The host forgets its searches when dsh ends, so the browser notes the one that it last saw running. */
  #noteRunning(search: Bisection | undefined): void {
    save(this.#runningKey, search?.outcome === 'running' ? search.command : '')
  }

  #interrupted(): Search | undefined {
    const command = readSaved(this.#runningKey)
    if (!command) return undefined
    const nothing = { choices: {}, trials: [], lent: [], carried: [], carriedCount: 0, revision: 0 }
    return { id: 'interrupted', command, outcome: 'error', wasInterrupted: true, ...nothing }
  }

  /** A purge drops a search too. It changes the edition, and so is not taken for a restart. */
  get #runningKey(): string {
    return `searching.${this.session}.${this.timeline.peek()?.edition}`
  }

  /** Watches the timeline's revision, which changes when a search is typed or is begun in another tab. */
  #watch(): void {
    const revision = computed(() => this.timeline.value?.revision)
    const stop = effect(() => void (revision.value && untracked(() => this.#follow())))
    this.#stopWatching = () => {
      stop()
      this.#following.abort()
    }
  }

  async #follow(): Promise<void> {
    this.#following.abort()
    const { signal } = (this.#following = new AbortController())
    for (let revision: number | undefined; ;) {
      const reply = await this.app.host.call('bisection', { revision, session: this.session }, signal)
      if (signal.aborted) return
      const known = this.bisection.peek()
      if (!reply.ok) {
        // The host gave no answer, so the search can no longer be shown as running.
        if (known?.outcome === 'running') this.bisection.value = { ...known, outcome: 'error', refusal: reply.refusal }
        return
      }
      if (reply.value) this.#noteRunning(reply.value)
      const latest = reply.value ?? this.#interrupted()
      const isKnown = (['id', 'revision', 'outcome'] as const).every((field) => latest?.[field] === known?.[field])
      if (!isKnown) this.bisection.value = latest
      if (latest?.outcome !== 'running') return
      revision = latest.revision
    }
  }
}
