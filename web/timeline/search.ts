import { batch, computed, signal, type ReadonlySignal } from '@preact/signals'
import type { Found } from '../../shared/history.ts'
import type { Refusal, Result } from '../../shared/refusal.ts'
import { markId, turnId } from './stops.ts'

export type Find = (text: string, signal: AbortSignal) => Promise<Result<Found[]>>

const TYPING_MS = 150

/** A match keeps its key when the search is run again. */
export const keyOfMatch = ({ kind, turn, point, from, path, origin, excerpt }: Found): string =>
  JSON.stringify([kind, turn ?? point ?? from, path ?? [origin?.step, excerpt]])

/** The id of the stop that a match lies at, if it lies at one. */
export const stopIdOf = ({ point, origin }: Found): string | undefined =>
  point ? markId(point) : origin && turnId(origin.key)

/** What the user has typed, and what the host found for it in the whole folder. */
export class Search {
  readonly text = signal('')
  /** The host has yet to answer. */
  readonly pending = signal(false)
  readonly refusal = signal<Refusal>()
  /** Newest first. */
  readonly matches = signal<readonly Found[]>([])
  /** The ids of the matching stops. Undefined while there is nothing to search for. */
  readonly ids: ReadonlySignal<ReadonlySet<string> | undefined>
  /** The match that the user went to last. */
  readonly current: ReadonlySignal<Found | undefined>
  readonly #chosen = signal<string>()
  #abort: AbortController | undefined
  #timer: ReturnType<typeof setTimeout> | undefined
  #answer: Promise<void> | undefined

  constructor(private readonly find: Find) {
    this.ids = computed(() =>
      this.needle ? new Set(this.matches.value.flatMap((match) => stopIdOf(match) ?? [])) : undefined,
    )
    this.current = computed(() => this.matches.value.find((match) => keyOfMatch(match) === this.#chosen.value))
  }

  get needle(): string {
    return this.text.value.trim().toLowerCase()
  }

  type(text: string): void {
    batch(() => {
      this.text.value = text
      this.matches.value = []
      this.refusal.value = this.#chosen.value = undefined
      this.pending.value = this.needle !== ''
    })
    this.refresh()
  }

  /** Asks the host again, as after a new turn. */
  refresh(): void {
    this.stop()
    if (this.needle) this.#timer = setTimeout(() => void this.#ask(), TYPING_MS)
  }

  stop(): void {
    clearTimeout(this.#timer)
    this.#abort?.abort()
    this.#answer = undefined
  }

  /** Waits until the matches are complete. Returns false if the search text has changed meanwhile. */
  async settled(): Promise<boolean> {
    const { needle } = this
    // A new revision replaces the request, so one answer may not be the last.
    while (this.pending.value && this.needle === needle) await this.#ask()
    return this.needle === needle
  }

  choose(match: Found): void {
    this.#chosen.value = keyOfMatch(match)
  }

  /** The match below, or above, the current one in the list, wrapping around. */
  neighbour(delta: 1 | -1): Found | undefined {
    const [matches, current] = [this.matches.value, this.current.value]
    return matches.at(current ? (matches.indexOf(current) + delta) % matches.length : Math.min(delta, 0))
  }

  #ask(): Promise<void> {
    clearTimeout(this.#timer)
    return (this.#answer ??= this.#fetch())
  }

  async #fetch(): Promise<void> {
    const abort = (this.#abort = new AbortController())
    const result = await this.find(this.needle, abort.signal)
    if (abort.signal.aborted) return
    batch(() => {
      this.matches.value = result.ok ? result.value : []
      this.refusal.value = result.ok ? undefined : result.refusal
      this.pending.value = false
    })
  }
}
