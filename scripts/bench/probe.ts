import type { Page } from '@playwright/test'

/** An element in one of the plugin's views: a CSS selector, and text that it holds. */
export type Query = [selector: string, text?: string]

interface Readings {
  /** When the latest key went down. Times are on the page's clock. */
  key: number
  /** When the last byte of the latest plan arrived. */
  plan: number
  longestTask: number
  painted?: Promise<number>
  find(query: Query): Element | undefined
}

declare const readings: Readings

const PATIENCE_MS = 120_000

/**
 * Takes times inside the page, so that Playwright's round trips are in none of them. It also finds elements by itself,
 * because Playwright's locators search the whole page on its main thread, and that would count as a block.
 */
export class Probe {
  readonly #page: Page

  private constructor(page: Page) {
    this.#page = page
  }

  /** Call before the page loads. */
  static async attach(page: Page): Promise<Probe> {
    await page.addInitScript(() => {
      const find: Readings['find'] = ([selector, text = '']) =>
        [...document.querySelectorAll('[data-filesnap]')]
          .flatMap((island) => [...(island.shadowRoot?.querySelectorAll(selector) ?? [])])
          .find((element) => element.textContent.includes(text))
      Object.assign(window, { readings: { key: 0, plan: 0, longestTask: 0, find } })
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

  shows(query: Query): Promise<boolean> {
    return this.#page.evaluate((wanted) => readings.find(wanted) !== undefined, query)
  }

  /** Waits for an element, and returns its centre. */
  async locate(query: Query): Promise<[x: number, y: number]> {
    const found = await this.#page.waitForFunction(
      (wanted) => readings.find(wanted)?.getBoundingClientRect().toJSON() as DOMRect,
      query,
      { polling: 100, timeout: PATIENCE_MS },
    )
    const { x, y, width, height } = await found.jsonValue()
    return [x + width / 2, y + height / 2]
  }

  /** Milliseconds from the key that `act` presses, or the plan that it causes, to the frame that shows an element. */
  async timeTo(query: Query, from: 'key' | 'plan', act: () => Promise<void>): Promise<number> {
    if (await this.shows(query)) throw new Error(`${query.join(' ')} is on show already, so there is nothing to time.`)
    await this.#page.evaluate(
      ([wanted, patience]) => {
        readings.key = readings.plan = 0
        readings.painted = new Promise((resolve, reject) => {
          const deadline = performance.now() + patience
          const look = (now: number): void => {
            // A timer that is set in a frame's callback runs after that frame's layout and paint.
            if (readings.find(wanted)) setTimeout(() => resolve(performance.now()))
            else if (now < deadline) requestAnimationFrame(look)
            else reject(new Error(`${wanted.join(' ')} never appeared.`))
          }
          requestAnimationFrame(look)
        })
      },
      [query, PATIENCE_MS] as const,
    )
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
