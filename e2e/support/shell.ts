import type { Locator, Page } from '@playwright/test'
import type { Dsh } from './dsh.ts'
import { Session } from './session.ts'
import type { Step } from './steps.ts'
import { until } from './until.ts'

/** The shell's URLs name no session. It remembers the open one under this localStorage key. */
const CURRENT_SESSION = 'dsh.sessions.current'

/** The dsh web shell in one browser tab. */
export class Shell {
  readonly page: Page
  readonly composer: Locator
  /** The user's messages in the transcript. */
  readonly prompts: Locator
  readonly #dsh: Dsh

  constructor(page: Page, dsh: Dsh) {
    this.page = page
    this.composer = page.locator('[data-composer-card] :is(textarea, [role="textbox"])')
    this.prompts = page.locator('[data-chat-flow-kind="user"]')
    this.#dsh = dsh
  }

  /**
   * Loads the page on a conversation, which is first unarchived if need be. A later reload stays wherever the page has
   * gone since.
   */
  async open(session: Session): Promise<void> {
    await session.unarchive()
    await this.page.addInitScript((key) => {
      const sessionId = new URLSearchParams(location.search).get('open')
      if (!sessionId) return
      localStorage.setItem(key, JSON.stringify({ sessionId }))
      history.replaceState(null, '', '/')
    }, CURRENT_SESSION)
    await this.page.context().addCookies(this.#dsh.cookies.map((cookie) => ({ ...cookie, url: this.#dsh.url })))
    await this.page.goto(`${this.#dsh.url}/?open=${session.id}`)
    // The composer is drawn before the conversation has loaded, and is read-only until then.
    await this.composer.and(this.page.locator(':read-write')).waitFor()
    if (!(await session.summary()).blank) await this.page.getByRole('tab', { name: /^(Chat|对话)$/ }).waitFor()
  }

  /** The text in the composer, which is a textarea on 0.1.0 and an editor with a paragraph for each line later. */
  draft(): Promise<string> {
    return this.composer.evaluate((composer) => {
      if (composer instanceof HTMLTextAreaElement) return composer.value
      return [...composer.children].map((line) => (line as HTMLElement).innerText.replace(/\n$/, '')).join('\n')
    })
  }

  /** The conversation that the page shows. */
  async current(): Promise<Session> {
    const id = await until('an open conversation', async () => {
      const saved = await this.page.evaluate((key) => localStorage.getItem(key), CURRENT_SESSION)
      return (JSON.parse(saved ?? '{}') as { sessionId?: string }).sessionId
    })
    return new Session(this.#dsh, id)
  }

  /** Waits for the page to move on from a conversation, as it does after a rewind, and returns the new one. */
  async left(session: Session): Promise<Session> {
    await until(`the page to leave ${session.id}`, async () => (await this.current()).id !== session.id)
    return this.current()
  }

  /** Plays a whole turn through the composer. */
  async play(prompt: string, steps: Step[] = []): Promise<void> {
    await (await this.begin(prompt, steps)).idle()
    await this.prompts.filter({ hasText: prompt }).last().waitFor()
    await this.page.getByRole('button', { name: /^Stop/ }).waitFor({ state: 'hidden' })
  }

  /** Sends a prompt through the composer and returns its conversation as soon as the turn has started. */
  async begin(prompt: string, steps: Step[] = []): Promise<Session> {
    const session = await this.current()
    await session.begin(prompt, steps, async () => {
      await this.composer.fill(prompt)
      await this.composer.press('Enter')
    })
    return session
  }

  /** Types a slash command and presses Enter. The shell only recognises one that is typed key by key. */
  async command(line: string): Promise<void> {
    await until('an empty composer', async () => {
      await this.composer.press('ControlOrMeta+a')
      await this.composer.press('Backspace')
      return (await this.draft()) === ''
    })
    await this.composer.pressSequentially(line)
    await this.composer.press('Enter')
  }
}
