/** Waits until `promise` settles or `signal` aborts, and never rejects. An abort ends only the wait. */
export function waitFor(promise: Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      signal?.removeEventListener('abort', done)
      resolve()
    }
    signal?.addEventListener('abort', done)
    promise.then(done, done)
    if (signal?.aborted) done()
  })
}

/** Promises that someone must wait for later. */
export class Pending {
  readonly #promises = new Set<Promise<unknown>>()

  add<Value>(promise: Promise<Value>): Promise<Value> {
    const forget = (): boolean => this.#promises.delete(promise)
    this.#promises.add(promise)
    promise.then(forget, forget)
    return promise
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.#promises)
  }
}
