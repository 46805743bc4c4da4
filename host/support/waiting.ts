/** Waits until `work` settles or `signal` aborts, and never rejects. The work goes on either way. */
export function waitFor(work: Promise<unknown>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      signal.removeEventListener('abort', done)
      resolve()
    }
    signal.addEventListener('abort', done)
    work.then(done, done)
    if (signal.aborted) done()
  })
}

/** Work that was started and that teardown must wait for. */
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
