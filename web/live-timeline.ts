import { batch, effect, signal, untracked, type ReadonlySignal } from '@preact/signals'
import { createTimelineReader } from '../shared/timeline-reader.ts'
import type { Progress, Timeline } from '../shared/timeline.ts'
import type { Host } from './host.ts'
import type { Loadable } from './request.ts'

/** One conversation's timeline. It follows the host for as long as a component or an effect reads `state`. */
export interface LiveTimeline {
  /** While a long conversation is loading, `latestPart` has its latest turns. */
  state: ReadonlySignal<Loadable<Timeline> & { latestPart?: Timeline }>
  /** How far the running capture or restore has got. */
  progress: ReadonlySignal<Progress | undefined>
  /** Fetches the timeline again now, for example after a refusal. */
  refresh(): void
}

/** A working agent changes the revision many times a second. */
const REFRESH_GAP_MS = 100
const RETRY_MS = [500, 1000, 2000, 5000, 15_000]
/** The timeline stays on screen through this many failed requests, so that a restart of dsh does not blank it. */
const TOLERATED_FAILURES = 3

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms))

/**
 * Follows a conversation's timeline with one long poll, while something reads it and the page is `visible`.
 * Browsers allow six connections to a host across all tabs, so polls from hidden tabs would starve the shell.
 */
export function createLiveTimeline(host: Host, session: string, visible: ReadonlySignal<boolean>): LiveTimeline {
  const restarts = signal(0)
  const progress = signal<Progress | undefined>(undefined)
  let stop: (() => void) | undefined
  const state = signal<LiveTimeline['state']['value']>(
    { status: 'loading' },
    { watched: start, unwatched: () => stop?.() },
  )

  function start(): void {
    stop = effect(() => {
      void restarts.value
      if (!visible.value) return
      const controller = new AbortController()
      void untracked(() => follow(controller.signal))
      return () => controller.abort()
    })
  }

  async function follow(abort: AbortSignal): Promise<void> {
    const read = createTimelineReader(host, { session })
    for (let failures = 0; !abort.aborted;) {
      const { status, latestPart } = state.peek()
      const reply = await read(abort, status === 'loading' && !latestPart)
      if (abort.aborted) return
      if (reply.ok && reply.value.earlierTurns) {
        state.value = { status: 'loading', latestPart: reply.value }
        continue
      }
      batch(() => {
        progress.value = reply.ok ? reply.value.progress : undefined
        if (reply.ok) state.value = { status: 'ready', value: reply.value }
        else if (state.peek().status !== 'ready' || failures >= TOLERATED_FAILURES) {
          state.value = { status: 'refused', refusal: reply.refusal }
        }
      })
      if (reply.ok && (await changed(reply.value.revision, abort))) {
        failures = 0
        await sleep(REFRESH_GAP_MS)
      } else {
        await sleep(RETRY_MS[Math.min(failures++, RETRY_MS.length - 1)]!)
      }
    }
  }

  /** Reports progress until the revision changes. Returns false if the poll failed. */
  async function changed(revision: string, abort: AbortSignal): Promise<boolean> {
    for (;;) {
      const latest = await host.call('wait', { session, revision }, abort)
      if (abort.aborted || !latest.ok) return false
      progress.value = latest.value.progress
      if (latest.value.revision !== revision) return true
    }
  }

  return { state, progress, refresh: () => void (restarts.value = restarts.peek() + 1) }
}

/** The timeline if it has loaded. Reading it keeps it live. */
export function loadedTimeline(live: LiveTimeline): Timeline | undefined {
  const state = live.state.value
  return state.status === 'ready' ? state.value : undefined
}

/** The timeline or, until that has loaded, its latest part. Nothing may be counted across the turns of this. */
export const visibleTimeline = (live: LiveTimeline): Timeline | undefined =>
  loadedTimeline(live) ?? live.state.value.latestPart
