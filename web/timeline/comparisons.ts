import { LRUCache } from 'lru-cache'
import type { Comparison } from '../../shared/files.ts'
import type { Result } from '../../shared/refusal.ts'
import type { Span } from './stops.ts'

export type Compare = (span: Span, signal: AbortSignal) => Promise<Result<Comparison>>

const MAX_ENTRIES = 400
const MAX_FILES = 50_000
/** The user's editor changes the disk unannounced, so a comparison with it is soon asked for again. */
const LIVE_MS = 3_000

export const spanKey = ({ from, to, session }: Span): string => JSON.stringify([from, to, session])
const isLive = ({ from, to }: Span): boolean => from === undefined || to === undefined

interface Entry {
  comparison: Comparison
  staleAt: number
  live: boolean
}

/** Fetches comparisons once, keeps the recent ones, and cancels those that the thumb has left behind. */
export class Comparisons {
  readonly #entries = new LRUCache<string, Entry>({
    max: MAX_ENTRIES,
    maxSize: MAX_FILES,
    // The cache refuses a size of 0, and would not hold a comparison that is over the limit on its own.
    sizeCalculation: ({ comparison }) => Math.min(MAX_FILES, comparison.files.length + 1),
  })
  readonly #requests = new Map<string, { reply: Promise<Result<Comparison>>; abort: AbortController; live: boolean }>()

  constructor(private readonly compare: Compare) {}

  /** The cached comparison, if any. A comparison with the disk may be a few seconds old. */
  peek(span: Span): Comparison | undefined {
    return this.#entries.peek(spanKey(span))?.comparison
  }

  get(span: Span): Promise<Result<Comparison>> {
    const key = spanKey(span)
    const entry = this.#entries.get(key)
    if (entry && Date.now() < entry.staleAt) return Promise.resolve({ ok: true, value: entry.comparison })
    return this.#requests.get(key)?.reply ?? this.#fetch(key, span)
  }

  cancelExcept(wanted: Span[]): void {
    const keys = new Set(wanted.map(spanKey))
    for (const key of this.#requests.keys()) if (!keys.has(key)) this.#cancel(key)
  }

  /** Drops the cached comparisons with the disk. Call this when the disk may have changed. */
  forgetLive(): void {
    for (const [key, { live }] of Array.from(this.#entries)) if (live) this.#entries.delete(key)
    for (const [key, { live }] of this.#requests) if (live) this.#cancel(key)
  }

  clear(): void {
    this.cancelExcept([])
    this.#entries.clear()
  }

  #cancel(key: string): void {
    this.#requests.get(key)?.abort.abort()
    this.#requests.delete(key)
  }

  #fetch(key: string, span: Span): Promise<Result<Comparison>> {
    const abort = new AbortController()
    const live = isLive(span)
    const reply = this.compare(span, abort.signal).then((result) => {
      if (abort.signal.aborted) return result
      this.#requests.delete(key)
      const staleAt = live ? Date.now() + LIVE_MS : Infinity
      if (result.ok) this.#entries.set(key, { comparison: result.value, live, staleAt })
      return result
    })
    this.#requests.set(key, { reply, abort, live })
    return reply
  }
}
