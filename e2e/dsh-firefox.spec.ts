import type { Browser, Page } from 'puppeteer-core'
import { launchFirefox } from './support/firefox.ts'
import { afterNumbered, playNumbered, readTexts } from './support/host.ts'
import { expect, readTree, type Session, test as base } from './support/index.ts'
import { playThreeTurns } from './support/preview.ts'

const test = base.extend<{ firefox: Browser }>({
  // Asking for `dsh` makes the browser close first, so that it does not react to the clean-up.
  firefox: [
    async ({ dsh: _dsh }, use, testInfo) => {
      const browser = await launchFirefox()
      await use(browser)
      const page = (await browser.pages()).find((tab) => tab.url().startsWith('http:'))
      if (testInfo.status !== 'passed') await page?.screenshot({ path: testInfo.outputPath('firefox.png') })
      await browser.close()
    },
    { timeout: 300_000 },
  ],
})

// One after the other, so that only one of them installs Firefox.
test.describe.configure({ mode: 'default' })

async function open(firefox: Browser, session: Session): Promise<Page> {
  const page = await firefox.newPage()
  await page.evaluateOnNewDocument((sessionId) => {
    if (location.protocol !== 'http:') return
    localStorage.setItem('dsh.sessions.current', JSON.stringify({ sessionId }))
    const requests = (window.requests = { sent: 0, open: [] })
    const send = window.fetch
    window.fetch = (url, init) => {
      const endpoint = /\/filesnap\/(\w+)$/.exec(url)?.[1]
      if (!endpoint) return send(url, init)
      requests.sent += 1
      requests.open.push(endpoint)
      return send(url, init).finally(() => requests.open.splice(requests.open.indexOf(endpoint), 1))
    }
  }, session.id)
  await page.goto(session.dsh.loginUrl)
  return page
}

/** Puppeteer's prefix for a selector that also looks into shadow roots. */
const DEEP = 'pierce/'

const click = (page: Page, selector: string, text = '') =>
  expect(async () => {
    for (const element of await page.$$(DEEP + selector)) {
      const isIt = await element.evaluate(
        (node, start) => node.textContent.startsWith(start) && !node.matches(':disabled, [aria-disabled=true]'),
        text,
      )
      if (isIt) return element.click()
    }
    throw new Error(`There is no ${selector} with the text "${text}".`)
  }).toPass({ timeout: 30_000 })

const read = (page: Page, selector: string) =>
  expect.poll(() => page.$$eval(DEEP + selector, (nodes) => nodes.map((node) => node.value ?? node.textContent)))

async function redo(page: Page): Promise<void> {
  await click(page, '.banner button', 'Redo')
  await click(page, 'dialog button', 'Redo')
}

test('Firefox shows the diff, rewinds and redoes', { tag: '@long' }, async ({ firefox, session, workspace }) => {
  const [first, , , last] = await playThreeTurns(session, workspace)
  const page = await open(firefox, session)

  await click(page, 'button', 'Rewind to before turn 1')
  await click(page, '[role=treeitem]:not([aria-expanded])', 'src/limit.js')
  await read(page, '[aria-label="Changes in src/limit.js"]').toEqual([expect.stringContaining('limit = 10')])
  await click(page, 'dialog button', 'Rewind')

  await read(page, '[data-composer-card] :is(textarea, [contenteditable])').toEqual(['Raise the limit'])
  expect(await readTree(workspace)).toEqual(first)
  await redo(page)
  await read(page, '[data-chat-flow-kind=user]').toHaveLength(3)
  expect(await readTree(workspace)).toEqual(last)
})

test(
  'a tab behind another holds no connection, and catches up when it returns',
  { tag: '@long' },
  async ({ firefox, session, workspace }) => {
    await playNumbered(session, 1)
    const page = await open(firefox, session)
    const state = () => page.evaluate(() => ({ hidden: document.hidden, ...window.requests }))
    await expect.poll(state).toMatchObject({ hidden: false, open: ['wait'] })

    await (await firefox.newPage()).bringToFront()
    await expect.poll(state).toMatchObject({ hidden: true, open: [] })
    const { sent } = await state()
    await playNumbered(session, 2)
    await session.command('/rewind 2 --files')
    expect([await state(), await readTexts(workspace)]).toEqual([{ hidden: true, open: [], sent }, afterNumbered(1)])

    await page.bringToFront()
    await expect.poll(state).toMatchObject({ hidden: false, open: ['wait'] })
    await redo(page)
    await expect(async () => expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2))).toPass()
  },
)
