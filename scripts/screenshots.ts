// `npm run screenshots`: the pictures in the README and the manual, taken from the real product.
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Locator, Page } from '@playwright/test'
import UPNG from 'upng-js'
import { Preview } from '../e2e/support/preview.ts'
import { Session } from '../e2e/support/session.ts'
import { Shell } from '../e2e/support/shell.ts'
import { unfoldSteps } from '../e2e/support/step-rows.ts'
import { playMany, rewindInto, TimelineTab } from '../e2e/support/timeline.ts'
import { playDemo } from './demo/play.ts'
import { DEMO_SETTINGS } from './demo/sample.ts'
import { onStage, type Stage } from './stage.ts'
import { announce, root, run, TaskError } from './tools.ts'

const IMAGES = join(root, 'docs/images')
const VIEWPORT = { width: 1440, height: 900 }
const SEARCH_MS = 120_000
/** A picture of a dialog alone would have scraps of the page in its rounded corners. */
const SQUARE_DIALOG = 'dialog { border-radius: 0 !important; border-color: var(--line) !important }'

/** `npm run screenshots -- step` writes only the pictures that are named. */
const named = process.argv.slice(3)
const isWanted = (name: string): boolean => named.length === 0 || named.includes(name)

/** Without such a font the browser draws boxes, and reports nothing. macOS and Windows come with one. */
async function requireChineseFont(): Promise<void> {
  if (process.platform !== 'linux') return
  const { stdout } = await run('fc-list', [':lang=zh-cn'], { stdio: 'pipe' })
  if (!stdout) throw new TaskError('No font has Chinese characters. Install one, such as fonts-noto-cjk.')
}

export async function takeScreenshots(): Promise<void> {
  if (isWanted('bisect.zh')) await requireChineseFont()
  return onStage(DEMO_SETTINGS, async (stage) => {
    await mkdir(IMAGES, { recursive: true })
    const page = await stage.browser.newPage({ locale: 'en-US', viewport: VIEWPORT })
    const shell = new Shell(page, stage.dsh)
    announce('The demo')
    await ofDemo(stage, shell)
    if (!isWanted('branches')) return
    announce('A long conversation')
    await ofLongConversation(stage, shell)
  })
}

async function ofDemo(stage: Stage, shell: Shell): Promise<void> {
  const { page } = shell
  const { main } = await playDemo(stage.dsh, await stage.workspace('shortlink'))
  const preview = new Preview(page)

  const tab = await TimelineTab.open(shell, main)
  await page.mouse.click(...(await tab.placeOf(2)))
  await tab.files.filter({ hasText: 'limiter.js' }).click()
  await tab.diff.getByText('buckets').first().waitFor()
  await save(page, 'timeline')

  await tab.button('History').click()
  await tab.diff.getByText('buckets').first().waitFor()
  await save(page, 'history', tab.root)
  await tab.button('Back to all files').click()

  await tab.button('Find what broke it').click()
  await page.getByRole('button', { name: 'Find it' }).click()
  await page.getByText('Step 5.4 broke').waitFor({ timeout: SEARCH_MS })
  await tab.diff.getByText('REFILL_SECONDS').first().waitFor()
  await save(page, 'bisect', tab.root)
  await ofSearchInChinese(stage, main)
  await tab.button('Close the search').click()

  await tab.button('Who wrote this').click()
  await tab.diff
    .getByRole('button', { name: /^Turn 5/ })
    .first()
    .click()
  await save(page, 'blame', tab.root.locator('.review-pane'))

  await page.getByRole('tab', { name: 'Chat' }).click()
  await unfoldSteps(page)
  const wrongStep = page.locator('[data-chat-call-id]', { hasText: 'Log every visitor' })
  await page.getByText('You did not ask for that log.').scrollIntoViewIfNeeded()
  await wrongStep.getByRole('button').first().focus()
  await save(page, 'step')

  await preview.turnButton(2).click()
  await preview.files.getByRole('treeitem', { name: /^src\/limiter\.js/ }).click()
  await preview.dialog.getByText('buckets').first().waitFor()
  await save(page, 'preview', preview.dialog)
  await preview.button('Cancel').click()

  await page.getByRole('button', { name: /^Store: / }).click()
  await preview.dialog.getByText('geoip.mmdb').first().waitFor()
  await save(page, 'store', preview.dialog)
}

/** The host keeps a search's result, so another page opens on it. */
async function ofSearchInChinese({ browser, dsh }: Stage, main: Session): Promise<void> {
  const page = await browser.newPage({ locale: 'zh-CN', viewport: VIEWPORT })
  await new Shell(page, dsh).open(main)
  await page.getByRole('tab', { name: '时间线' }).click()
  await page.getByText('REFILL_SECONDS').first().waitFor()
  await save(page, 'bisect.zh', page.locator('.timeline'))
  await page.close()
}

async function ofLongConversation(stage: Stage, shell: Shell): Promise<void> {
  const main = await Session.create(stage.dsh, await stage.workspace('dashboard'))
  await playMany(main, 1, 200)
  await main.rename('Dashboard rewrite')
  let branch = main
  for (const [title, name, from, to] of [
    ['Without the ORM', 'query', 90, 150],
    ['Raw SQL', 'statement', 120, 170],
    ['Prepared statements', 'plan', 145, 185],
  ] as const) {
    branch = await rewindInto(branch, from, title)
    await playMany(branch, from, to, { branch: name })
  }

  await shell.page.emulateMedia({ colorScheme: 'dark' })
  const tab = await TimelineTab.open(shell, branch)
  await shell.page.mouse.click(...(await tab.placeOf(132)))
  await tab.diff.getByText('rule0').waitFor()
  const [top, review] = await Promise.all([tab.root.boundingBox(), tab.root.locator('.timeline-body').boundingBox()])
  await save(shell.page, 'branches', tab.root, review!.y - top!.y)
}

async function save(page: Page, name: string, part?: Locator, height?: number): Promise<void> {
  if (!isWanted(name)) return
  await page.mouse.move(0, 0)
  // Syntax colours follow the lines, and nothing announces them.
  await page.waitForTimeout(1000)
  const box = await part?.boundingBox()
  const clip = box ? { ...box, height: height ?? box.height } : undefined
  const shot = await page.screenshot({ clip, animations: 'disabled', style: SQUARE_DIALOG })
  await writeFile(join(IMAGES, `${name}.png`), withPalette(shot))
  console.error(`  docs/images/${name}.png`)
}

/** 256 colours are enough for flat panels and text, and take a fraction of the space. */
function withPalette(png: Buffer): Uint8Array {
  const image = UPNG.decode(new Uint8Array(png).buffer)
  return new Uint8Array(UPNG.encode(UPNG.toRGBA8(image), image.width, image.height, 256))
}
