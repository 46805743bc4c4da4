/**
 * Waits until `promise` settles or one of the signals aborts, and never rejects. It gives the value if that came in
 * time. An abort ends only the wait.
 */
export function waitFor<Value>(
  promise: Promise<Value>,
  ...signals: (AbortSignal | undefined)[]
): Promise<Value | undefined> {
  return new Promise((resolve) => {
    const done = (value?: Value): void => {
      for (const signal of signals) signal?.removeEventListener('abort', giveUp)
      resolve(value)
    }
    const giveUp = (): void => done()
    for (const signal of signals) signal?.addEventListener('abort', giveUp)
    promise.then(done, giveUp)
    if (signals.some((signal) => signal?.aborted)) giveUp()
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
