import { computed, signal, type ReadonlySignal } from '@preact/signals'
import type { Refusal, Result } from '../../shared/refusal.ts'
import type { Cursor } from './cursor.ts'

export type SearchFiles = (text: string, signal: AbortSignal) => Promise<Result<string[]>>

const TYPING_MS = 150

/** Finds turns, in every branch, by their prompt or by a file that they changed. */
export class Search {
  readonly text = signal('')
  /** The search by file name is still waiting for the host. */
  readonly pending = signal(false)
  readonly refusal = signal<Refusal>()
  /** Each turn once. A turn that several branches share is listed under the open one, or else the first. */
  readonly matches: ReadonlySignal<{ key: string; session: string }[]>
  /** Undefined while there is nothing to search for. */
  readonly keys: ReadonlySignal<ReadonlySet<string> | undefined>
  /** The index of the thumb's turn among the matches, or -1. */
  readonly index: ReadonlySignal<number>
  readonly #byFile = signal<ReadonlySet<string>>(new Set())
  readonly #cursor: Cursor
  readonly #searchFiles: SearchFiles
  #abort: AbortController | undefined
  #timer: ReturnType<typeof setTimeout> | undefined

  constructor(cursor: Cursor, session: string, searchFiles: SearchFiles) {
    this.#cursor = cursor
    this.#searchFiles = searchFiles
    this.matches = computed(() => {
      const needle = this.needle
      if (!needle) return []
      const lanes = cursor.lanes.value
      const found = new Map<string, string>()
      for (const { branch, turns } of [...lanes.filter((lane) => lane.branch.session === session), ...lanes]) {
        for (const { key, prompt } of turns) {
          if (found.has(key)) continue
          if (this.#byFile.value.has(key) || prompt.toLowerCase().includes(needle)) found.set(key, branch.session)
        }
      }
      return [...found].map(([key, session]) => ({ key, session }))
    })
    this.keys = computed(() => (this.needle ? new Set(this.matches.value.map(({ key }) => key)) : undefined))
    this.index = computed(() => {
      const stop = cursor.major.value
      return stop?.kind === 'turn' ? this.matches.value.findIndex(({ key }) => key === stop.turn.key) : -1
    })
  }

  get needle(): string {
    return this.text.value.trim().toLowerCase()
  }

  type(text: string): void {
    this.text.value = text
    this.#byFile.value = new Set()
    this.refusal.value = undefined
    this.pending.value = this.needle !== ''
    this.refresh()
  }

  /** Asks the host again, as after a new turn. */
  refresh(): void {
    this.stop()
    const needle = this.needle
    if (needle) this.#timer = setTimeout(() => void this.#ask(needle), TYPING_MS)
  }

  stop(): void {
    clearTimeout(this.#timer)
    this.#abort?.abort()
  }

  /** Moves the thumb to the next or previous match, wrapping around. */
  go(delta: 1 | -1): void {
    const matches = this.matches.value
    const from = this.index.value < 0 && delta < 0 ? 0 : this.index.value
    const match = matches.at((from + delta) % matches.length)
    if (match) this.#cursor.look(match.session, match.key)
  }

  async #ask(needle: string): Promise<void> {
    const abort = (this.#abort = new AbortController())
    const result = await this.#searchFiles(needle, abort.signal)
    if (abort.signal.aborted) return
    if (result.ok) this.#byFile.value = new Set(result.value)
    this.refusal.value = result.ok ? undefined : result.refusal
    this.pending.value = false
  }
}
