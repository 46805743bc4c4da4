/** A page that has had its answer asks again within this time, even if it is busy. */
const GAP_MS = 10_000
/** A page that broke its request off has left, unless it is only starting over. */
const RESTART_MS = 1000

interface Following {
  requests: number
  timer?: NodeJS.Timeout
  onLeaving?: () => void
}

/** Which conversations a visible page is showing. Such a page never stops asking for the timeline. */
export class Audience {
  readonly #followed = new Map<string, Following>()

  async during<Value>(session: string, request: Promise<Value>, signal?: AbortSignal): Promise<Value> {
    const following = this.#followed.get(session) ?? { requests: 0 }
    this.#followed.set(session, following)
    clearTimeout(following.timer)
    following.requests += 1
    try {
      return await request
    } finally {
      following.requests -= 1
      const patience = signal?.aborted ? RESTART_MS : GAP_MS
      if (following.requests === 0) following.timer = setTimeout(() => this.#leave(session), patience).unref()
    }
  }

  isShown(session: string): boolean {
    return this.#followed.has(session)
  }

  /** Replaces the conversation's earlier listener. */
  onLeaving(session: string, listener: () => void): void {
    const following = this.#followed.get(session)
    if (following) following.onLeaving = listener
  }

  close(): void {
    this.#followed.clear()
  }

  #leave(session: string): void {
    const following = this.#followed.get(session)
    this.#followed.delete(session)
    following?.onLeaving?.()
  }
}
