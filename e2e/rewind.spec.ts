import { expectAccessible } from './support/axe.ts'
import { ask } from './support/host.ts'
import { bash, expect, fail, Hold, readTree, Shell, test, write, writeTree } from './support/index.ts'
import { WITH_IMAGES } from './support/model.ts'
import { playThreeTurns, Preview } from './support/preview.ts'

test('a rewind opens a fork with the earlier files, and Redo returns from any tab', async ({
  page,
  context,
  dsh,
  shell,
  session,
  workspace,
  model,
}) => {
  const [, second, , last] = await playThreeTurns(session, workspace)
  const preview = new Preview(page)
  await shell.open(session)

  await page.getByRole('button', { name: 'Rewind to before turn 2' }).hover()
  await expect(shell.prompts.nth(2)).toHaveCSS('opacity', '0.4')
  await expect(shell.prompts.nth(0)).toHaveCSS('opacity', '1')
  await page.getByRole('button', { name: 'Rewind to before turn 2' }).click()
  await preview.files.waitFor()
  // The second half of a double click, wherever the dialog has put a tick.
  await preview.tick('run.sh').hover()
  await page.mouse.down({ clickCount: 2 })
  await page.mouse.up({ clickCount: 2 })
  await expect(preview.dialog).toHaveAccessibleName('Rewind to before turn 2')
  await expect(preview.dialog).toContainText('4 files go back (1 is deleted).')
  await expect(preview.dialog).toContainText(/Now.*After rewind/)
  expect(await readTree(workspace)).toEqual(last)
  await preview.confirm()

  const fork = await shell.left(session)
  expect(await readTree(workspace)).toEqual(second)
  await expect.poll(() => shell.draft()).toBe('Tidy up')
  await shell.play('Try another way', [write('other.txt', 'other\n')])
  expect(model.lastPrompts(fork.id)).toEqual(['Raise the limit', 'Try another way'])

  await page.reload()
  await expect(preview.redo).toBeVisible()
  const otherTab = new Shell(await context.newPage(), dsh)
  await otherTab.open(fork)
  await new Preview(otherTab.page).takeBack()

  await expect(otherTab.prompts).toHaveCount(3)
  expect(await readTree(workspace)).toEqual(last)
  await expect(preview.redo).toBeHidden()
  await otherTab.play('Carry on')
  expect(model.lastPrompts(session.id)).toEqual(['Raise the limit', 'Tidy up', 'Write a test', 'Carry on'])
  await otherTab.page.close()
})

test(
  'the turn after a stopped one, a stopped, an errored and the first turn rewind, fork after fork',
  { tag: '@long' },
  async ({ page, shell, session, workspace, model }) => {
    const hold = new Hold()
    const trees = [await readTree(workspace)]
    await session.play('First', [write('first.txt', '1\n')])
    trees.push(await readTree(workspace))
    await session.play('Errored', [write('errored.txt', '2\n'), fail()])
    trees.push(await readTree(workspace))
    await session.begin('Stopped', [write('stopped.txt', '3\n'), { hold }])
    await hold.reached
    await session.stop()
    trees.push(await readTree(workspace))
    await session.play('Last', [write('last.txt', '4\n')])
    const prompts = ['First', 'Errored', 'Stopped', 'Last']
    await shell.open(session)

    let current = session
    for (const turn of [4, 3, 2, 1]) {
      await new Preview(page).rewindTo(turn)
      current = await shell.left(current)
      expect(await readTree(workspace)).toEqual(trees[turn - 1])
      await expect.poll(() => shell.draft()).toBe(prompts[turn - 1])
      await expect(page.getByRole('button', { name: /^Rewind to before turn/ })).toHaveCount(turn - 1)
      await current.play('Again')
      await expect(page.getByRole('button', { name: /^Rewind to before turn/ })).toHaveCount(turn)
      expect(model.lastPrompts(current.id)).toEqual([...prompts.slice(0, turn - 1), 'Again'])
    }
  },
)

test('the fork gets the whole prompt, and the source keeps its draft', async ({ page, shell, session }) => {
  const prompt = `Three lines <b>in all</b>\n\n  ${'a long one, '.repeat(40)}the end`
  await session.play('Start')
  await session.play(prompt, [write('a.txt', 'a\n')])
  const preview = new Preview(page)
  await shell.open(session)
  await shell.composer.fill('Half a thought')

  await preview.rewindTo(2)
  await expect.poll(() => shell.draft()).toBe(prompt)
  await page.reload()
  await expect.poll(() => shell.draft()).toBe(prompt)

  await preview.takeBack()
  await expect.poll(() => shell.draft()).toBe('Half a thought')
})

test.describe('with a model that takes images', () => {
  test.use({ privateDsh: { patch: [WITH_IMAGES] } })

  test(
    'Retry sends a prompt again with its image, and a rewind returns both to the composer',
    { tag: '@long' },
    async ({ page, dsh, shell, session, workspace, model }) => {
      const data = (await page.screenshot({ clip: { x: 0, y: 0, width: 8, height: 8 } })).toString('base64')
      const content = [
        { type: 'image', mediaType: 'image/png', data, name: 'sketch.png' },
        { type: 'text', text: 'Build this' },
      ]
      const send = () => dsh.api('session.prompt', { sessionId: session.id, mode: 'queue', content })
      const imagesSent = async (conversation) =>
        (await conversation.events()).filter(
          ({ type, data }) => type === 'user/message' && /sketch/.test(JSON.stringify(data)),
        )
      await session.play('Start')
      await session.begin('Build this', [write('first-try', '1\n')], send)
      await session.idle()
      model.script('Build this', [write('second-try', '2\n')])
      const preview = new Preview(page)
      await shell.open(session)

      await page.getByRole('button', { name: 'Retry turn 2' }).click()
      await preview.confirm('Retry')
      const retry = await shell.left(session)
      await expect(async () => expect(Object.keys(await readTree(workspace))).toEqual(['second-try'])).toPass()
      await retry.idle()
      await expect.poll(() => shell.draft()).toBe('')
      expect(model.lastPrompts(retry.id)).toEqual(['Start', 'Build this'])
      expect(await imagesSent(retry)).toHaveLength(1)

      await preview.rewindTo(2)
      const fork = await shell.left(retry)
      await expect.poll(() => shell.draft()).toBe('Build this')
      await expect(page.locator('[data-composer-card] img')).toHaveCount(1)
      await shell.play('Build it smaller')
      expect(await imagesSent(fork)).toHaveLength(1)
    },
  )
})

test('a double click, a second tab and a tab that closes make one fork and one restore', async ({
  page,
  context,
  dsh,
  shell,
  session,
  workspace,
}) => {
  const [, second] = await playThreeTurns(session, workspace)
  const closing = new Shell(await context.newPage(), dsh)
  await Promise.all([shell.open(session), closing.open(session)])
  const previews = [new Preview(closing.page), new Preview(page)]
  for (const preview of previews) await preview.turnButton(2).click()
  for (const preview of previews) await expect(preview.button('Rewind')).toBeEnabled()

  const sent = closing.page.waitForRequest(/\/apply$/)
  await previews[0].button('Rewind').click()
  await Promise.all([sent.then(() => closing.page.close()), previews[1].button('Rewind').dblclick()])

  await expect(page.getByText('Rewound to before turn 2')).toBeVisible()
  expect(await readTree(workspace)).toEqual(second)
  const forks = await session.children()
  expect(forks).toHaveLength(1)
  const { marks } = await ask(forks[0], 'timeline')
  expect(marks.map((mark) => mark.restore.state)).toEqual(['complete'])
})

test('typed commands move the page, and a bare /rewind leads through a picker to the preview', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  const [, second, third, last] = await playThreeTurns(session, workspace)
  await shell.open(session)

  await shell.command('/rewind 2')
  await expect(shell.prompts).toHaveCount(1)
  await expect.poll(() => shell.draft()).toBe('Tidy up')
  await expect(page.locator('.banner').getByRole('status')).toHaveText(/^Rewound to before turn 2[\w ,]+$/)
  expect(await readTree(workspace)).toEqual(second)

  await shell.command('/redo')
  await expect(shell.prompts).toHaveCount(3)
  await expect(page.locator('.banner')).toContainText('Took back the rewind to before turn 2.')
  expect(await readTree(workspace)).toEqual(last)

  await shell.command('/rewind')
  await expect(page.getByRole('option', { name: /^Turn \d/ })).toHaveCount(3)
  await page.keyboard.type('a test')
  await expect(page.getByRole('option')).toHaveText([/Turn 3 · Write a test/])
  await page.keyboard.press('Enter')
  await new Preview(page).confirm()
  await expect(shell.prompts).toHaveCount(2)
  expect(await readTree(workspace)).toEqual(third)
})

test('a fork made with Branch says that its files were not rewound, and offers to', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  const [, second] = await playThreeTurns(session, workspace)
  const branch = await session.branch(1)
  await shell.open(branch)

  await page.getByRole('button', { name: 'Rewind the files' }).click()
  await new Preview(page).confirm()

  expect(await readTree(workspace)).toEqual(second)
  await expect(page.getByText('files were not rewound')).toBeHidden()
  expect((await shell.current()).id).toBe(branch.id)
})

test('a rewind and its redo work by keyboard, and axe finds nothing in either theme', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  const [, , third, last] = await playThreeTurns(session, workspace)
  const preview = new Preview(page)
  const tabTo = async (target, key = 'Tab') => {
    await target.waitFor()
    for (let presses = 0; presses < 60; presses++) {
      if (await target.evaluate((element) => element.matches(':focus'))) return
      await page.keyboard.press(key)
    }
    throw new Error(`${key} does not reach ${target}`)
  }
  await shell.open(session)
  await shell.composer.focus()

  await tabTo(preview.turnButton(2), 'Shift+Tab')
  await page.keyboard.press('Enter')
  await preview.files.waitFor()
  await page.keyboard.press('Escape')
  await expect(preview.turnButton(2)).toBeFocused()
  await page.keyboard.press('Enter')
  await preview.files.waitFor()
  await tabTo(preview.button('More'))
  await page.keyboard.press('Enter')
  await expect(preview.dialog.getByRole('menuitemradio').first()).toBeFocused()
  await tabTo(preview.dialog.getByRole('menuitem', { name: 'Choose another point' }), 'ArrowDown')
  await page.keyboard.press('Enter')
  await tabTo(preview.dialog.getByRole('slider'), 'Shift+Tab')
  await page.keyboard.press('ArrowRight')
  await expect(preview.dialog).toHaveAccessibleName('Rewind to before turn 3')
  await expect(preview.dialog).toContainText('test("limit")')
  await expect(preview.button('Rewind')).toBeEnabled()
  await expectAccessible(page)
  await tabTo(preview.button('Rewind'))
  await page.keyboard.press('Enter')

  await expect.poll(() => shell.draft()).toBe('Write a test')
  await expect(shell.composer).toBeFocused()
  expect(await readTree(workspace)).toEqual(third)
  await tabTo(preview.redo, 'Shift+Tab')
  await expectAccessible(page)
  await page.keyboard.press('Enter')
  await expect(preview.button('Redo')).toBeEnabled()
  await page.keyboard.press('Control+Enter')

  await expect(shell.prompts).toHaveCount(3)
  expect(await readTree(workspace)).toEqual(last)
})

test(
  'the chat works when our code cannot be loaded or our host does not answer',
  { tag: '@long' },
  async ({ page, shell, session }) => {
    await session.play('Start', [bash('touch a.txt')])
    await page.route('**/lazy/shell.js', (route) => route.abort())
    await shell.open(session)
    await shell.play('Without the plugin')
    await expect(page.locator('[data-filesnap]')).toHaveCount(0)

    await page.unroute('**/lazy/shell.js')
    await page.route('**/filesnap/*', (route) => route.fulfill({ status: 500 }))
    await page.reload()
    const preview = new Preview(page)
    await preview.turnButton(1).click()
    await expect(preview.dialog.getByRole('alert')).toContainText('Rewind is not answering')
    await page.unroute('**/filesnap/*')
    await preview.button('Try again').click()
    await expect(preview.dialog).toContainText('1 file is deleted')
    await preview.button('Cancel').click()

    await shell.play('With it again')
  },
)

test.describe('in Chinese', () => {
  test.use({ locale: 'zh-CN' })

  test('the row, the preview and the banner follow the shell', async ({ page, shell, session, workspace }) => {
    await writeTree(workspace, { '说明.txt': '旧\n' })
    const before = await readTree(workspace)
    await session.play('改一下', [bash('echo 新 > 说明.txt')])
    await shell.open(session)

    await page.getByRole('button', { name: '回退到第 1 轮之前' }).click()
    await new Preview(page).confirm('回退')

    await expect(page.getByText('已回退到第 1 轮之前')).toBeVisible()
    expect(await readTree(workspace)).toEqual(before)
  })
})
