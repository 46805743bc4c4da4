import { signal } from '@preact/signals'
import type { Refusal, Result } from '../shared/refusal.ts'

export type Loadable<Value> =
  { status: 'loading' } | { status: 'refused'; refusal: Refusal } | { status: 'ready'; value: Value }

export type Load<Value> = (signal: AbortSignal) => Promise<Value>

/** Carries a refusal out of a chain of calls, up to the `Request` that runs it. */
class RefusedError extends Error {
  constructor(readonly refusal: Refusal) {
    super(refusal.message)
  }
}

export function unwrap<Value>(result: Result<Value>): Value {
  if (!result.ok) throw new RefusedError(result.refusal)
  return result.value
}

/** The outcome of the latest of a series of loads. Starting one cancels the one before and drops its reply. */
export class Request<Value> {
  /** The state is undefined before the first load and after `cancel`. */
  readonly state = signal<Loadable<Value> | undefined>(undefined)
  #abort = new AbortController()
  #load: Load<Value> | undefined

  get value(): Value | undefined {
    const state = this.state.value
    return state?.status === 'ready' ? state.value : undefined
  }

  get refusal(): Refusal | undefined {
    const state = this.state.value
    return state?.status === 'refused' ? state.refusal : undefined
  }

  get isLoading(): boolean {
    return this.state.value?.status === 'loading'
  }

  /** With `keep`, a value that is on show stays until the next has arrived. */
  async run(load: Load<Value>, { keep = false } = {}): Promise<void> {
    this.#load = load
    this.#abort.abort()
    const { signal } = (this.#abort = new AbortController())
    if (!keep || this.state.peek()?.status !== 'ready') this.state.value = { status: 'loading' }
    const state = await load(signal).then(
      (value): Loadable<Value> => ({ status: 'ready', value }),
      (error: unknown): Loadable<Value> => ({
        status: 'refused',
        refusal: error instanceof RefusedError ? error.refusal : { code: 'internal', message: String(error) },
      }),
    )
    if (!signal.aborted) this.state.value = state
  }

  retry(): void {
    if (this.#load) void this.run(this.#load)
  }

  cancel(): void {
    this.#abort.abort()
    this.state.value = undefined
  }
}
