import type { Locator, Page } from '@playwright/test'
import { pick } from './menu.ts'
import type { Session } from './session.ts'
import type { Shell } from './shell.ts'
import { write } from './steps.ts'
import { until } from './until.ts'

/** The Timeline tab of one page. */
export class TimelineTab {
  readonly root: Locator
  readonly slider: Locator
  readonly search: Locator
  /** The rows of the changed files, without their folders and groups. */
  readonly files: Locator
  /** The change in the file on show. */
  readonly diff: Locator
  readonly branches: Locator
  readonly #page: Page

  constructor(page: Page) {
    this.#page = page
    this.root = page.getByRole('region', { name: 'Timeline', exact: true })
    this.slider = this.root.getByRole('slider')
    this.search = this.root.getByRole('searchbox', { name: 'Search the timeline' })
    this.files = this.root.getByRole('treeitem').and(page.locator(':not([aria-expanded])'))
    this.diff = this.root.getByRole('region', { name: /^Changes in / })
    this.branches = this.root.getByRole('radiogroup', { name: 'Conversations' }).getByRole('radio')
  }

  static async open(shell: Shell, session: Session): Promise<TimelineTab> {
    const tab = new TimelineTab(shell.page)
    await shell.open(session)
    await tab.show()
    return tab
  }

  async show(): Promise<void> {
    await this.#page.getByRole('tab', { name: 'Timeline' }).click()
    await this.slider.waitFor()
  }

  button(name: string): Locator {
    return this.root.getByRole('button', { name, exact: true })
  }

  /** Picks an item of the Timeline's own menu. */
  option(name: string): Promise<void> {
    return pick(this.root, 'Timeline options', name)
  }

  /** Picks a view, a step, a branch or an entry of a file's history. */
  choose(name: string | RegExp): Promise<void> {
    return this.root.getByRole('radio', { name }).check()
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) await this.slider.press(key)
  }

  /** The paths in the list of changed files, sorted. */
  async paths(): Promise<string[]> {
    const names = await this.files.allTextContents()
    return names.map((name) => name.split(', ')[0]!).sort()
  }

  /** Where the nth turn of the rail is on the page. */
  placeOf(nth: number): Promise<[x: number, y: number]> {
    return this.root.locator('.rail-track').evaluate((track, column): [number, number] => {
      const pixels = (name: string): number => parseFloat(track.style.getPropertyValue(name))
      const { left, top, height } = track.getBoundingClientRect()
      return [left + pixels('--origin') + column * pixels('--column'), top + height / 2]
    }, nth - 1)
  }
}

/** Runs a command, and throws if it is refused. */
export async function succeed(session: Session, line: string): Promise<void> {
  const { kind, text } = await session.command(line)
  if (kind !== 'success') throw new Error(`${line} failed: ${text}`)
}

/** Rewinds by command, and returns the fork. */
export async function rewindInto(source: Session, turn: number, title: string): Promise<Session> {
  const known = new Set((await source.children()).map(({ id }) => id))
  await succeed(source, `/rewind ${turn}`)
  const fork = await until('the fork', async () => (await source.children()).find(({ id }) => !known.has(id)))
  await fork.rename(title)
  return fork
}

const VERBS = ['Add', 'Test', 'Document', 'Validate', 'Cache', 'Translate', 'Speed up']
const TOPICS = ['search', 'billing', 'login', 'export', 'upload', 'settings', 'alerts', 'reports', 'sharing']

/**
 * Plays the turns `from` to `to` of a long conversation, much faster than one by one. Turn N's prompt ends in "(#N)".
 * Every `writeEvery`th turn writes `src/<topic>/<branch>-N.js`, and the others only talk.
 */
export async function playMany(
  session: Session,
  from: number,
  to: number,
  { branch = 'part', writeEvery = 1 } = {},
): Promise<void> {
  for (let turn = from; turn <= to; turn++) {
    const topic = TOPICS[turn % TOPICS.length]
    const prompt = `${VERBS[turn % VERBS.length]} the ${topic} ${branch} (#${turn})`
    // Mostly small changes, with a large one now and then.
    const lines = Array.from(
      { length: 2 + Math.floor(((turn * 37) % 23) ** 3 / 120) },
      (_, line) => `export const rule${line} = ${turn}\n`,
    )
    session.dsh.model.script(
      prompt,
      turn % writeEvery === 0 ? [write(`src/${topic}/${branch}-${turn}.js`, lines.join(''))] : [],
    )
    await session.queue(prompt)
  }
  await until(`turn ${to} to end`, async () => !(await session.summary()).running, 30 * 60_000)
}
