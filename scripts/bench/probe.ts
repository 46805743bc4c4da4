import type { Page } from '@playwright/test'

interface Readings {
  /** When the latest key went down. Times are on the page's clock. */
  key: number
  /** When the last byte of the latest plan arrived. */
  plan: number
  longestTask: number
  painted?: Promise<number>
}

declare const readings: Readings

/** Takes times inside the page, so that Playwright's own round trips are in none of them. */
export class Probe {
  readonly #page: Page

  private constructor(page: Page) {
    this.#page = page
  }

  /** Call before the page loads. */
  static async attach(page: Page): Promise<Probe> {
    await page.addInitScript(() => {
      Object.assign(window, { readings: { key: 0, plan: 0, longestTask: 0 } })
      addEventListener('keydown', (event) => (readings.key = event.timeStamp), true)
      new PerformanceObserver((list) => {
        for (const { entryType, name, startTime, duration } of list.getEntries()) {
          if (entryType === 'longtask') readings.longestTask = Math.max(readings.longestTask, duration)
          else if (name.endsWith('/filesnap/plan')) readings.plan = startTime + duration
        }
      }).observe({ entryTypes: ['longtask', 'resource'] })
    })
    return new Probe(page)
  }

  /** Milliseconds from the key that `act` presses, or the plan that it causes, to the frame that shows a file's row. */
  async timeTo(row: { within: string; text: string }, from: 'key' | 'plan', act: () => Promise<void>): Promise<number> {
    await this.#page.evaluate(({ within, text }) => {
      const isThere = (): boolean =>
        [...document.querySelectorAll('[data-filesnap]')]
          .flatMap((island) => [...(island.shadowRoot?.querySelectorAll(`${within} [role=treeitem]`) ?? [])])
          .some((item) => item.textContent.includes(text))
      if (isThere()) throw new Error(`${text} is on show already, so there is nothing to time.`)
      readings.painted = new Promise((resolve, reject) => {
        const deadline = performance.now() + 120_000
        // A timer that is set in a frame's callback runs after that frame's layout and paint.
        const look = (now: number): unknown => {
          if (isThere()) return setTimeout(() => resolve(performance.now()))
          return now < deadline ? requestAnimationFrame(look) : reject(new Error(`${text} never appeared.`))
        }
        requestAnimationFrame(look)
      })
    }, row)
    await act()
    const painted = await this.#page.evaluate(() => readings.painted!)
    const start = await this.#page.waitForFunction((name) => readings[name], from)
    return painted - (await start.jsonValue())
  }

  /** The longest that the page was blocked during `act`. Browsers report nothing under 50 ms, which gives 0. */
  async longestTask(act: () => Promise<void>): Promise<number> {
    await this.#rest()
    await this.#page.evaluate(() => (readings.longestTask = 0))
    await act()
    await this.#rest()
    return this.#page.evaluate(() => readings.longestTask)
  }

  /** Lets work that is still queued finish and be reported. */
  #rest(): Promise<void> {
    return this.#page.waitForTimeout(1000)
  }
}
