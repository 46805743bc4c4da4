import { playNumbered } from './support/host.ts'
import { expect, test } from './support/index.ts'

const PHONE = { width: 390, height: 800 }

for (const [locale, nextStep] of [
  ['en-US', 'To drop whole points, use /rewind delete.'],
  ['zh-CN', '如需删除整个还原点，请用 /rewind delete。'],
]) {
  test.describe(`on a phone, in ${locale}`, () => {
    test.use({ locale, viewport: PHONE })

    test('a refusal can be read to its last word', async ({ session, shell, page }) => {
      await playNumbered(session, 1)
      await shell.open(session)
      await shell.command('/rewind purge .')

      const card = page.getByRole('group', { name: '/rewind purge .' })
      await expect(card).toContainText(nextStep)
      await expect(card.getByText('/rewind delete')).toBeInViewport({ ratio: 1 })
    })
  })
}

test("on a phone Redo and Store leave the header to the title, and are among the Timeline's tools", async ({
  session,
  shell,
  page,
}) => {
  await playNumbered(session, 1, 2)
  await shell.open(session)
  await shell.command('/rewind 2')
  await shell.left(session)
  const buttons = page.locator('.header-actions').getByRole('button')
  await expect(buttons).toHaveCount(2)

  await page.setViewportSize(PHONE)
  await expect(buttons).toHaveCount(0)
  await page.getByRole('tab', { name: 'Timeline' }).click()
  await expect(page.locator('.timeline-toolbar').locator(buttons)).toHaveCount(2)
  await buttons.last().click()
  await expect(page.getByRole('dialog')).toContainText('Coverage')
})
