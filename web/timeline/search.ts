import { batch, computed, signal, type ReadonlySignal } from '@preact/signals'
import type { Found } from '../../shared/history.ts'
import type { Refusal, Result } from '../../shared/refusal.ts'
import type { Steering, Step } from '../../shared/timeline.ts'
import type { Cursor } from './cursor.ts'
import { stepsOf, type StepStop, type Stop } from './stops.ts'

export type Find = (text: string, signal: AbortSignal) => Promise<Result<Found[]>>

/** A turn or named point that matches the search. */
export interface Match {
  /** The conversation on whose line it is shown. */
  session: string
  stop: Stop
  /**
   * What the host found in this turn, best first. It is empty if only a prompt, name or description matches, since the page
   * searches those.
   */
  found: Found[]
}

const TYPING_MS = 150
const BEST_FIRST: Found['kind'][] = ['path', 'text', 'command']

/** Finds turns in every conversation on show, by prompt, steering, path, changed text or command, and points by name. */
export class Search {
  readonly text = signal('')
  /** The host has yet to answer. */
  readonly pending = signal(false)
  readonly refusal = signal<Refusal>()
  /**
   * The matches, conversation by conversation, starting with the open one. A turn that several share is listed once.
   */
  readonly matches: ReadonlySignal<Match[]>
  /** The ids of the matching stops. Undefined while there is nothing to search for. */
  readonly ids: ReadonlySignal<ReadonlySet<string> | undefined>
  /** The match that the cursor is on. */
  readonly current: ReadonlySignal<Match | undefined>
  readonly #places: ReadonlySignal<Omit<Match, 'found'>[]>
  readonly #found = signal<ReadonlyMap<string, Found[]>>(new Map())
  #abort: AbortController | undefined
  #timer: ReturnType<typeof setTimeout> | undefined
  #answer: Promise<void> | undefined

  constructor(
    private readonly cursor: Cursor,
    session: string,
    private readonly find: Find,
  ) {
    this.#places = computed(() => {
      const lanes = cursor.lanes.value
      const places = new Map<string, Omit<Match, 'found'>>()
      for (const lane of new Set([...lanes.filter(({ branch }) => branch.session === session), ...lanes])) {
        for (const stop of cursor.stopsOn(lane)) {
          if (!places.has(stop.id)) places.set(stop.id, { session: lane.branch.session, stop })
        }
      }
      return [...places.values()]
    })
    this.matches = computed(() => {
      if (!this.needle) return []
      return this.#places.value.flatMap(({ session, stop }) => {
        const found = (stop.kind === 'turn' && this.#found.value.get(stop.turn.key)) || []
        const words = stop.kind === 'turn' ? stop.turn.prompt : stop.kind === 'mark' ? stop.mark.name : undefined
        const isDescribed = stop.kind === 'turn' && stop.turn.steps.some((step) => this.#describes(step))
        const isSteered = this.#steeringOf(stop) !== undefined
        return found.length > 0 || this.#holds(words) || isDescribed || isSteered ? { session, stop, found } : []
      })
    })
    this.ids = computed(() => (this.needle ? new Set(this.matches.value.map(({ stop }) => stop.id)) : undefined))
    this.current = computed(() => this.matches.value.find(({ stop }) => stop.id === cursor.major.value?.id))
  }

  get needle(): string {
    return this.text.value.trim().toLowerCase()
  }

  type(text: string): void {
    batch(() => {
      this.text.value = text
      this.#found.value = new Map()
      this.refusal.value = undefined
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

  /** Moves to the nearest match after, or before, the cursor, wrapping around. */
  go(delta: 1 | -1): void {
    const order = new Map(this.#places.value.map(({ stop }, index) => [stop.id, index]))
    const here = order.get(this.cursor.major.value?.id ?? '') ?? -1
    const matches = delta > 0 ? this.matches.value : this.matches.value.toReversed()
    const match = matches.find(({ stop }) => (order.get(stop.id)! - here) * delta > 0) ?? matches[0]
    if (!match) return
    const { session, stop, found } = match
    const steps = stop.kind === 'turn' ? stepsOf(stop) : []
    const isHit = ({ step }: StepStop): boolean =>
      found[0] ? found[0].kind === 'command' && step.tools.some((tool) => this.#holds(tool)) : this.#describes(step)
    const steered = steps.find(({ step }) => step.step === this.#steeringOf(stop)?.step)
    this.cursor.look(session, steered ?? steps.find(isHit) ?? stop)
  }

  #steeringOf(stop: Stop): Steering | undefined {
    return stop.kind === 'turn' ? stop.turn.steering?.find(({ text }) => this.#holds(text)) : undefined
  }

  #describes({ descriptions }: Step): boolean {
    return descriptions?.some((words) => this.#holds(words)) ?? false
  }

  #holds(words: string | undefined): boolean {
    return words?.toLowerCase().includes(this.needle) ?? false
  }

  #ask(): Promise<void> {
    clearTimeout(this.#timer)
    return (this.#answer ??= this.#fetch())
  }

  async #fetch(): Promise<void> {
    const abort = (this.#abort = new AbortController())
    const result = await this.find(this.needle, abort.signal)
    if (abort.signal.aborted) return
    const rank = ({ kind }: Found): number => BEST_FIRST.indexOf(kind)
    const found = result.ok ? result.value.toSorted((a, b) => rank(a) - rank(b)) : []
    batch(() => {
      this.#found.value = Map.groupBy(found, ({ turn }) => turn)
      this.refusal.value = result.ok ? undefined : result.refusal
      this.pending.value = false
    })
  }
}
