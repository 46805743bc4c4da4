import { playNumbered } from './support/host.ts'
import { expect, test, write, writeTree } from './support/index.ts'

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
  await (await shell.left(session)).play('Go on')
  const buttons = page.locator('.header-actions').getByRole('button')
  await expect(buttons).toHaveCount(2)

  await page.setViewportSize(PHONE)
  await expect(buttons).toHaveCount(0)
  await page.getByRole('tab', { name: 'Timeline' }).click()
  await expect(page.locator('.timeline-toolbar').locator(buttons)).toHaveCount(2)
  await buttons.last().click()
  await expect(page.getByRole('dialog')).toContainText('Coverage')
})

test.describe('answers that quote', () => {
  test.use({ privateDsh: { profiles: ['web', 'headless'] } })

  test('show in their cards until a purge, and reach neither the log nor the model', async ({
    dsh,
    model,
    session,
    shell,
    page,
    workspace,
  }) => {
    await writeTree(workspace, { '.env': 'KEY=hunter1\n' })
    await session.play('One', [write('a.txt', 'one\n')])
    await writeTree(workspace, { '.env': 'KEY=hunter2\n' })
    await session.play('Two', [write('bug', 'two\n')])
    const lines = ['/rewind diff 1 --patch', '/rewind blame .env', '/rewind bisect -- cat .env; ! test -e bug']
    const [patch, blame, search] = lines.map((name) => page.getByRole('group', { name, exact: true }))
    await shell.open(session)
    for (const line of lines) {
      await session.command(line)
      await session.command(line.replace(/( -- |$)/, ' --json$1'))
    }
    for (const card of [patch, blame, search]) await expect(card).toContainText('KEY=hunter2')
    expect((await dsh.headless(workspace, '--session', session.id, lines[0])).stdout).toContain('-KEY=hunter2')

    await session.play('Three', [write('a.txt', 'three\n')])
    const sent = model.bodies.join('\n')
    expect(sent.includes('A patch of 3 files.')).toBe(sent.includes('dsh_session_log'))
    const logged = JSON.stringify(await session.events())
    expect(logged).toContain('A patch of 3 files.')
    expect(sent + logged).not.toMatch(/hunter|"base64\\"/)

    await dsh.restart()
    await shell.open(session)
    await expect(patch).toContainText(/-KEY=hunter2.*-one/)
    await expect(blame).toContainText('KEY=hunter2')
    await expect(search).toContainText(/broke.*can no longer be shown/)

    await session.command('/rewind purge .env --force')
    for (const card of [patch, blame]) await expect(card).toContainText('can no longer be shown')
    await expect(page.getByText('hunter')).toHaveCount(0)
  })
})
