import { setTimeout as sleep } from 'node:timers/promises'

/** Polls until `probe` gives a truthy value, and returns it. For code that also runs outside Playwright. */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 60_000): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs
  for (;;) {
    const value = await probe()
    if (value) return value
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what} after ${timeoutMs} ms.`)
    await sleep(50)
  }
}
