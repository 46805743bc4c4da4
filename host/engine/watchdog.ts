const TICK_MS = 1000
const PING_AFTER_TICKS = 5
const GIVE_UP_AFTER_TICKS = 20

export const SILENT_SECONDS = (GIVE_UP_AFTER_TICKS * TICK_MS) / 1000

/**
 * Tells an engine that hangs from one that is busy, which still answers a ping at once.
 * It counts ticks and not time, so a machine that wakes from sleep does not take the night for silence.
 */
export class Watchdog {
  readonly #waiting = new Set<unknown>()
  #silentTicks = 0
  #timer: NodeJS.Timeout | undefined

  constructor(
    private readonly ping: () => void,
    private readonly giveUp: () => void,
  ) {}

  expect(request: unknown): void {
    this.#waiting.add(request)
    this.#timer ??= setInterval(() => this.#tick(), TICK_MS).unref()
  }

  /** Any line is a sign of life. `answered` is the request that it answers, if it does. */
  heard(answered?: unknown): void {
    this.#silentTicks = 0
    this.#waiting.delete(answered)
    if (this.#waiting.size === 0) this.stop()
  }

  stop(): void {
    clearInterval(this.#timer)
    this.#timer = undefined
  }

  #tick(): void {
    this.#silentTicks++
    if (this.#silentTicks === PING_AFTER_TICKS) this.ping()
    if (this.#silentTicks === GIVE_UP_AFTER_TICKS) this.giveUp()
  }
}
