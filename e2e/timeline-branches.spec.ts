import { expectAccessible } from './support/axe.ts'
import { expect, read, readTree, test, write, writeTree } from './support/index.ts'
import { playThreeTurns, Preview } from './support/preview.ts'
import { Session } from './support/session.ts'
import { playMany, rewindInto, TimelineTab } from './support/timeline.ts'

test.describe('with a restart', () => {
  test.use({ privateDsh: {} })

  test(
    'after two rewinds and a new prompt, the old branch and the new can each be returned to',
    { tag: '@long' },
    async ({ page, shell, dsh, model, session, workspace }) => {
      const prompts = ['One', 'Two', 'Three', 'Four', 'Five']
      for (const prompt of prompts) await session.play(prompt, [write(`${prompt}.txt`, `${prompt}\n`)])
      await session.rename('Original')
      const original = await readTree(workspace)
      const second = await rewindInto(await rewindInto(session, 4, 'First try'), 2, 'Second try')
      await second.play('Another way', [write('other.txt', 'other\n')])
      const another = await readTree(workspace)
      await dsh.restart()
      const tab = await TimelineTab.open(shell, second)
      const preview = new Preview(page)
      await expect(tab.branches).toHaveCount(3)

      await tab.choose(/^Original/)
      await expect(tab.slider).toHaveAttribute('aria-valuetext', /^Turn 5: Five/)
      await expect.poll(() => tab.paths()).toEqual(['Five.txt'])
      expect(await readTree(workspace)).toEqual(another)

      await test.step('two conversations are compared, with the last turn of each', async () => {
        await tab.choose('Compare')
        await tab.button('Compare from here').click()
        await tab.choose(/^Second try/)
        await expect(tab.root.getByRole('combobox', { name: 'Compare with' })).toContainText('After turn 5 · Original')
        await expect.poll(() => tab.paths()).toEqual(['Five.txt', 'Four.txt', 'Three.txt', 'Two.txt', 'other.txt'])
        await tab.choose(/^Original/)
      })

      await tab.button('Switch conversation').click()
      await preview.confirm('Switch')
      expect((await shell.left(second)).id).toBe(session.id)
      expect(await readTree(workspace)).toEqual(original)
      await session.play('Six')
      expect(model.lastPrompts(session.id)).toEqual([...prompts, 'Six'])

      await tab.show()
      await tab.choose(/^Second try/)
      await tab.button('Switch conversation').click()
      await preview.confirm('Switch')
      expect((await shell.left(session)).id).toBe(second.id)
      expect(await readTree(workspace)).toEqual(another)
      await tab.show()
      await expect(tab.slider).toHaveAttribute('aria-valuetext', /^Turn 2: Another way/)
    },
  )
})

test('a new conversation applies parts of an earlier one, and restores its named point', async ({
  page,
  shell,
  dsh,
  session,
  workspace,
}) => {
  const notes = (...lines) => lines.map((line) => `${line}\n${'same\n'.repeat(10)}`).join('')
  await writeTree(workspace, { 'notes.txt': notes('a', 'm', 'z') })
  await session.play('Improve', [
    read('notes.txt'),
    write('notes.txt', notes('A', 'M', 'z')),
    write('extra.txt', 'x\n'),
  ])
  await session.command('/rewind mark yesterday')
  const yesterday = await readTree(workspace)
  await session.rename('Earlier')
  await writeTree(workspace, { 'notes.txt': notes('a', 'm', 'Z'), 'extra.txt': null })
  const today = await Session.create(dsh, workspace)
  await today.play('Hello')
  const before = await readTree(workspace)
  const withNotes = (...lines) => ({ ...before, 'notes.txt': { ...before['notes.txt'], text: notes(...lines) } })
  const tab = await TimelineTab.open(shell, today)
  const preview = new Preview(page)

  await tab.option('Whole workspace')
  const listed = tab.root.getByRole('radiogroup', { name: 'Whole workspace' }).locator('label')
  await expect(listed).toHaveText([/^\d\d:\d\d This conversation Turn 1 Hello/, /Earlier Turn 1 Improve/])
  await listed.last().click()
  await tab.files.filter({ hasText: 'notes.txt' }).click()
  await tab.button('Apply this file here').click()
  await preview.dialog.getByRole('checkbox', { name: 'Change 2 of 2' }).uncheck()
  await preview.confirm('Apply')
  expect(await readTree(workspace)).toEqual(withNotes('A', 'm', 'Z'))
  await preview.takeBack()
  expect(await readTree(workspace)).toEqual(before)

  await tab.button('Apply turn 1 here').click()
  await expect(preview.dialog.getByRole('heading').first()).toContainText('Earlier')
  await preview.confirm('Apply')
  expect(await readTree(workspace)).toEqual({ ...withNotes('A', 'M', 'Z'), 'extra.txt': yesterday['extra.txt'] })

  await tab.button('Back to this conversation').click()
  await tab.search.fill('yesterday')
  await tab.search.press('Enter')
  await tab.button('Rewind to this point').click()
  await preview.more('Keep my changes')
  await preview.confirm()
  expect(await readTree(workspace)).toEqual(yesterday)
})

test(
  'on a laptop the diff has half of the height, with four conversations and a banner',
  { tag: '@long' },
  async ({ page, shell, session }) => {
    await session.play('Write', [write('long.txt', 'line\n'.repeat(100))])
    let branch = session
    for (const title of ['Second', 'Third', 'Fourth']) {
      await branch.play('Try')
      branch = await rewindInto(branch, 2, title)
    }

    for (const height of [768, 650]) {
      await page.setViewportSize({ width: 1366, height })
      const tab = await TimelineTab.open(shell, branch)
      const { redo } = new Preview(page)
      await expect(tab.button('4 conversations')).toBeVisible()
      await expect(tab.diff).toContainText('line')
      const room = async () => {
        const [diff, tabBox] = [
          await tab.diff.boundingBox(),
          await page.locator('[data-filesnap-timeline]').boundingBox(),
        ]
        return Math.min(diff.y + diff.height, tabBox.y + tabBox.height) - diff.y
      }
      await expect(redo).toBeInViewport()
      await expect.poll(room).toBeGreaterThanOrEqual(height / 2)
    }
  },
)

test(
  '200 turns with three nested forks can be zoomed and searched',
  { tag: '@long' },
  async ({ page, shell, session }) => {
    test.slow()
    await playMany(session, 1, 200, { writeEvery: 40 })
    let branch = session
    for (const [name, turn] of Object.entries({ second: 150, third: 152, fourth: 154 })) {
      branch = await rewindInto(branch, turn, name)
      await playMany(branch, turn, turn + 2, { branch: name })
    }
    const earlierTurns = Promise.withResolvers<void>()
    await page.route('**/filesnap/timeline', async (route) => {
      if (!route.request().postData()?.includes('"isLatestEnough":true')) await earlierTurns.promise
      await route.continue()
    })
    const tab = await TimelineTab.open(shell, session)
    const expectThumb = (value) => expect(tab.slider).toHaveAttribute('aria-valuetext', value)

    await test.step('the latest turn is on show before the earlier ones have come', async () => {
      await expectThumb(/^Turn 200:/)
      await expect(tab.diff).toHaveAccessibleName(/part-200\.js$/)
      earlierTurns.resolve()
      await expect(tab.branches).toHaveCount(4)
    })

    await test.step('zoom shows the prompts, and keeps the thumb in view', async () => {
      await tab.press('Home', 'PageUp')
      await expectThumb(/^Turn 11:/)
      const label = tab.slider.getByText('(#12)')
      await expect(label).toHaveCount(0)
      for (let times = 0; times < 6; times++) await tab.option('Zoom in')
      await expect(label).toBeInViewport()
      await tab.press('End')
      await expect(tab.slider.getByText('(#200)')).toBeInViewport()
      await page.mouse.click(...(await tab.placeOf(199)))
      await expectThumb(/^Turn 199:/)
    })

    await test.step('by prompt', async () => {
      await tab.search.fill('(#77)')
      await tab.search.press('Enter')
      await expectThumb(/^Turn 77:/)
      await expect(tab.slider.getByText('(#77)')).toBeInViewport()
    })

    await test.step('by file, in the deepest fork', async () => {
      await tab.search.fill('FOURTH-155.js')
      await expect(tab.root.getByRole('search')).toContainText('1 match')
      await tab.button('Next match').click()
      await expect(tab.diff).toHaveAccessibleName('Changes in src/login/fourth-155.js')
      await tab.search.clear()
      await expect(tab.branches.last()).toBeChecked()
      await tab.button('Back to this conversation').click()
      await expectThumb(/^Turn 200:/)
    })

    await test.step('a click on a branch’s line looks at that turn, and the tree folds away', async () => {
      await tab.press('-', '-', '-', '-', '-', '-')
      const [x] = await tab.placeOf(151)
      const row = await tab.branches.nth(1).boundingBox()
      await page.mouse.click(x, row.y + row.height / 2)
      await expectThumb(/^Turn 151: .* second /)
      await tab.button('4 conversations').click()
      await expect(tab.branches).toHaveCount(0)
    })
  },
)

test(
  'it is accessible in both themes, fits small screens and speaks Chinese',
  { tag: '@long' },
  async ({ browser, page, shell, session, workspace }) => {
    await playThreeTurns(session, workspace)
    await session.command('/rewind mark green')
    const fork = await rewindInto(session, 3, 'Another try')
    await writeTree(workspace, { 'mine.txt': 'by hand\n' })
    await fork.play('<img src=x onerror=alert(1)>', [write('<i>.txt', 'text\n')])
    const tab = await TimelineTab.open(shell, fork)
    await expect(tab.root.getByRole('heading', { name: 'Turn 3 <img src=x onerror=alert(1)>' })).toBeVisible()

    async function checkAccessibility() {
      await expect(tab.diff).toContainText('text')
      await expectAccessible(page, '[data-slot="conversation.view"]')
    }
    await tab.choose('Compare')
    await checkAccessibility()
    await tab.button('History').click()
    await checkAccessibility()
    await tab.button('Back to all files').click()

    for (const width of [900, 390]) {
      await page.setViewportSize({ width, height: 844 })
      await expect.poll(() => tab.root.evaluate((root) => root.scrollWidth - root.clientWidth)).toBe(0)
      await tab.button('Rewind to before turn 3').click({ trial: true })
    }

    await using context = await browser.newContext({ locale: 'zh-CN' })
    const chinese = await context.newPage()
    await chinese.addInitScript(
      (sessionId) => localStorage.setItem('dsh.sessions.current', JSON.stringify({ sessionId })),
      fork.id,
    )
    await chinese.goto(fork.dsh.loginUrl)
    await chinese.getByRole('tab', { name: '时间线' }).click()
    await expect(chinese.getByRole('slider')).toHaveAttribute('aria-valuetext', /^第 3 轮/)
    await expect(chinese.getByRole('button', { name: '撤销第 3 轮' })).toBeVisible()
  },
)
