import { readdir, truncate } from 'node:fs/promises'
import { join } from 'node:path'
import { execa } from 'execa'
import { expectAccessible } from './support/axe.ts'
import { RELAYED_ENGINE, setFault } from './support/host.ts'
import { bash, edit, expect, Hold, read, readTree, test, write, writeTree } from './support/index.ts'
import { playThreeTurns, Preview } from './support/preview.ts'
import { TimelineTab } from './support/timeline.ts'

const expectThumb = (tab, value) => expect(tab.slider).toHaveAttribute('aria-valuetext', value)
const expectFiles = (tab, paths) => expect.poll(() => tab.paths()).toEqual(paths)

test('one small turn has at most 18 controls, and the rest is in menus that the keyboard can work', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await writeTree(workspace, { 'a.txt': 'one\n' })
  await session.play('Count on', [read('a.txt'), edit('a.txt', 'one', 'two')])
  const tab = await TimelineTab.open(shell, session)
  await expect(tab.diff).toContainText('two')

  const controls = tab.root.locator(':is(button, input, select, textarea, a, [role=slider], [role=tree]):visible')
  expect(await controls.count()).toBeLessThanOrEqual(18)

  await tab.button('Diff options').press('Enter')
  await expect(tab.root.getByRole('menuitem').first()).toBeFocused()
  await expectAccessible(page, '[data-slot="conversation.view"]')
  await page.keyboard.press('ArrowUp')
  await expect(tab.root.getByRole('menuitem', { name: 'Download the patch' })).toBeFocused()
  await page.keyboard.press('Escape')
  await expect(tab.root.getByRole('menu')).toHaveCount(0)
  await expect(tab.button('Diff options')).toBeFocused()
})

test('the review follows keys, clicks and drags, and stays on the same file', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await playThreeTurns(session, workspace)
  const tab = await TimelineTab.open(shell, session)
  await expectThumb(tab, /^Turn 3: Write a test, \d\d:\d\d, 1 file$/)
  await expect(tab.root.locator('.rail-bars .added')).toHaveAttribute('d', /^M0 .+M1 .+M2 /)

  await test.step('keys', async () => {
    await tab.press('Home')
    await expectFiles(tab, ['src/limit.js'])
    await expect(tab.diff).toContainText('limit = 20')
    await tab.press('ArrowRight')
    await expectFiles(tab, ['run.sh', 'src/limit.js', 'src/new.js'])
    await expect(tab.diff).toContainText('// tidy')
    await tab.press('End')
    await expect(tab.root.getByText('Nothing has changed since the last turn')).toBeVisible()
    await tab.press('ArrowLeft')
    await expectThumb(tab, /^Turn 3/)
  })

  await test.step('a revert names the turn’s own tool, and not a later command on the same file', async () => {
    const { dialog, files } = new Preview(page)
    await tab.press('Home')
    await tab.button('Revert turn 1').click()
    await expect(files).toContainText('limit.js')
    await expect(dialog).not.toContainText('mv src/old.js')
    await page.keyboard.press('Escape')
  })

  await test.step('hover and click', async () => {
    await page.mouse.move(...(await tab.placeOf(2)))
    await expect(tab.root.locator('.rail-card')).toContainText('Tidy up')
    await page.mouse.click(...(await tab.placeOf(2)))
    await tab.files.filter({ hasText: 'run.sh' }).click()
  })

  await test.step('a drag, over a turn that lacks the chosen file', async () => {
    await page.mouse.move(...(await tab.placeOf(2)))
    await page.mouse.down()
    await page.mouse.move(...(await tab.placeOf(1)), { steps: 4 })
    await expect(tab.diff).toHaveAccessibleName('Changes in src/limit.js')
    await page.mouse.move(...(await tab.placeOf(2)), { steps: 4 })
    await page.mouse.up()
    await expect(tab.diff).toHaveAccessibleName('Changes in run.sh')
  })

  await test.step('two points', async () => {
    await tab.choose('Compare')
    await tab.root.getByRole('combobox', { name: 'Compare with' }).selectOption({ index: 0 })
    await expectFiles(tab, ['src/limit.js'])
    await page.mouse.move(...(await tab.placeOf(1)))
    await page.mouse.down()
    await page.mouse.move(...(await tab.placeOf(3)), { steps: 4 })
    await page.mouse.up()
    await expectThumb(tab, /^Turn 2/)
    await expectFiles(tab, ['run.sh', 'src/limit.js', 'src/new.js'])
  })
})

test('a rewind is retargeted in the preview, and the files go back to its rescue', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  const [, second, , last] = await playThreeTurns(session, workspace)
  const tab = await TimelineTab.open(shell, session)
  const preview = new Preview(page)

  await tab.button('Rewind to before turn 3').press('Enter')
  await preview.more('Choose another point')
  await preview.dialog.getByRole('slider').press('ArrowLeft')
  await expect(preview.tick('run.sh')).toBeChecked()
  await preview.button('Rewind').press('Enter')
  await shell.left(session)
  expect(await readTree(workspace)).toEqual(second)

  await tab.show()
  await tab.press('End', 'ArrowLeft')
  await expectThumb(tab, /^Rescue point: The files just before a rewind to before turn 2/)
  await tab.button('Rewind to this point').click()
  await preview.confirm()
  expect(await readTree(workspace)).toEqual(last)
})

test('it grows while the agent works, and a step can be rewound or reverted', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await session.play('Start', [write('a.txt', 'one\n')])
  const tab = await TimelineTab.open(shell, session)
  const started = await readTree(workspace)
  const hold = new Hold()

  await session.begin('Edit, then break it', [
    edit('a.txt', 'one', 'two'),
    { ...bash('rm a.txt && touch junk', 'Clear up'), hold },
  ])
  await hold.reached
  await expectThumb(tab, /^Turn 2: Edit, then break it/)
  await expect(tab.root.getByText('Running', { exact: true })).toBeVisible()
  await expect(tab.diff).toContainText('two')
  const afterEdit = await readTree(workspace)

  hold.release()
  await expectFiles(tab, ['a.txt', 'junk'])
  await expect(tab.root.getByText('Running', { exact: true })).toBeHidden()

  await tab.press('ArrowDown')
  await expectThumb(tab, 'Step 2.1: edit a.txt')
  await expectFiles(tab, ['a.txt'])
  await tab.search.fill('clear up')
  await tab.search.press('Enter')
  await expect(tab.root.getByRole('radio', { name: '2.2 Clear up' })).toBeChecked()
  await tab.button('Rewind to before step 2.2').click()
  await new Preview(page).more('Files only')
  await new Preview(page).confirm()
  expect(await readTree(workspace)).toEqual(afterEdit)

  await tab.choose(/^2\.1 edit/)
  await tab.button('Revert step 2.1').click()
  await new Preview(page).confirm('Revert')
  expect(await readTree(workspace)).toEqual(started)
  await expect(tab.root.getByRole('radio', { name: '2.1 edit a.txt Reverted' })).toBeChecked()
  await expect(tab.button('Revert step 2.1')).toBeHidden()

  await new Preview(page).takeBack()
  await expect(tab.button('Revert step 2.1')).toBeVisible()
})

test('outside changes and named points have stops of their own', async ({ page, shell, session, workspace }) => {
  await session.play('Start', [write('a.txt', 'one\n')])
  const tab = await TimelineTab.open(shell, session)
  const preview = new Preview(page)
  const named = await readTree(workspace)
  const name = async (text) => {
    await tab.option('Name a point')
    await page.getByRole('textbox', { name: 'Name', exact: true }).fill(text)
    await page.keyboard.press('Enter')
  }

  await name('<b>green</b>')
  await expectThumb(tab, /^Named point: <b>green<\/b>/)
  await expect(tab.root.getByRole('heading', { name: 'Named point <b>green</b>' })).toBeVisible()
  await name('<b>green</b>')
  await expect(preview.dialog.getByRole('alert')).toContainText('name')
  await page.keyboard.press('Escape')

  await writeTree(workspace, { 'mine.txt': 'by hand\n' })
  await session.play('Go on', [edit('a.txt', 'one', 'two')])
  await expect(tab.root.locator('.rail-stop.outside')).toHaveCount(1)
  await tab.press('ArrowRight')
  await expectThumb(tab, /^Between turns: 1 file changed before turn 2/)
  await expectFiles(tab, ['mine.txt'])

  await tab.press('ArrowLeft')
  await tab.button('Rewind to this point').click()
  await preview.more('Keep my changes')
  await preview.confirm()
  expect(await readTree(workspace)).toEqual(named)
})

test('a file’s history steps from change to change, and restores that file alone', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await session.play('Create', [write('a.txt', 'first\n')])
  await session.play('Something else', [write('b.txt', 'b\n')])
  await writeTree(workspace, { 'a.txt': 'by hand\n' })
  await session.play('Change both', [read('a.txt'), write('a.txt', 'last\n'), write('b.txt', 'changed\n')])
  const before = await readTree(workspace)
  const tab = await TimelineTab.open(shell, session)

  await tab.button('History').click()
  const entries = tab.root.getByRole('radiogroup', { name: 'History' }).locator('label')
  await expect(entries).toHaveText([/^Turn 3 Change both/, /^Your change/, /^Turn 1 Create/])
  await tab.choose(/^Your change/)
  await expectThumb(tab, /^Between turns/)
  await expect(tab.diff).toContainText(/first.*by hand/s)
  await page.keyboard.press('ArrowDown')
  await expectThumb(tab, /^Step 1\.1/)

  await tab.button('Restore this version').click()
  await new Preview(page).confirm('Restore')

  expect(await readTree(workspace)).toEqual({ ...before, 'a.txt': { ...before['a.txt'], text: 'first\n' } })
  await tab.button('Show 1 restore').click()
  await expect(entries.first()).toHaveText(/^Restore/)
  await tab.button('Back to all files').click()
  await expect(tab.slider).toBeFocused()
})

test('a moved file is counted once, searched, reviewed and traced, and comes back after a delete', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  const lines = Array.from({ length: 200 }, (_, line) => `line ${line}\n`).join('')
  await writeTree(workspace, { 'untouched.txt': 'precious\n' })
  await session.play('Create', [write('old.txt', lines)])
  await session.play('Move', [bash('mv old.txt new.txt && sed -i "s/^line 7$/needle/" new.txt')])
  await session.play('Try something', [write('scratch.tmp', 'short-lived\n'), bash('rm *.tmp')])
  const tab = await TimelineTab.open(shell, session)
  const preview = new Preview(page)
  const entries = tab.root.getByRole('radiogroup', { name: 'History' }).locator('label')
  const whole = await readTree(workspace)

  await test.step('changed text is found at once, and the counts are those of the list', async () => {
    await tab.search.fill('NEEDLE')
    await tab.search.press('Enter')
    await expectThumb(tab, /^Turn 2: Move, .*, 1 file$/)
    await expect(tab.root.locator('.timeline-header')).toContainText('1 file +1 −1')
    await expectFiles(tab, ['new.txt'])
  })

  await test.step('history follows the move', async () => {
    await tab.button('History').click()
    await expect(entries).toHaveText([/^Turn 2 Move.*Moved from old\.txt/, /^Turn 1 Create/])
    await tab.choose(/^Turn 1 Create/)
    await expect(tab.diff).toHaveAccessibleName('Changes in old.txt')
  })

  await test.step('a file that lived for one turn is found and restored', async () => {
    await tab.search.fill('scratch.tmp')
    await tab.search.press('Enter')
    await tab.button('History of scratch.tmp').click()
    await tab.button('Restore the deleted file').click()
    await preview.confirm('Restore')
    expect((await readTree(workspace))['scratch.tmp'].text).toBe('short-lived\n')
    await tab.search.clear()
  })

  await test.step('a review is remembered', async () => {
    await tab.choose('Not reviewed (2)')
    await expectFiles(tab, ['new.txt', 'scratch.tmp'])
    await tab.button('Mark as reviewed').click()
    await expect(tab.root.getByText('You have reviewed everything')).toBeVisible()
    await writeTree(workspace, { 'untouched.txt': null })
    await page.reload()
    await tab.show()
    await tab.choose(/^Not reviewed$/)
    await expectFiles(tab, ['untouched.txt'])
  })

  await test.step('a file that was just deleted by hand is restored', async () => {
    await tab.button('History').click()
    await tab.button('Restore the deleted file').click()
    await expect(preview.dialog).toHaveAccessibleName('Restore untouched.txt')
    await expect(preview.summary).toContainText('1 file goes back.')
    await expect(preview.dialog.locator('.notice.warning')).toHaveCount(0)
    await preview.confirm('Restore')
    await expect(page.locator('.banner').getByRole('status')).toHaveText('Restored 1 file')
    expect(await readTree(workspace)).toEqual({ ...whole, 'scratch.tmp': expect.anything() })
  })
})

test('a turn says that it has unprotected files, or why it has no point', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await writeTree(workspace, { 'huge.bin': '' })
  await truncate(join(workspace, 'huge.bin'), 300 * 1024 * 1024)
  await session.play('Beside a huge file', [write('a.txt', 'one\n')])
  await writeTree(workspace, { '.filesnapignore': '[z-a]\n' })
  await session.play('With a broken ignore file')
  await writeTree(workspace, { '.filesnapignore': null })
  const tab = await TimelineTab.open(shell, session)

  await expectThumb(tab, /^Turn 2.*Capture failed$/)
  await expect(tab.root.locator('code')).toContainText('.filesnapignore')
  await expect(tab.root.getByRole('button', { name: /^(Rewind|Revert)/ })).toHaveText(['Rewind the conversation only'])

  await tab.press('Home')
  await tab.button('1 unprotected').click()
  await expect(page.getByRole('dialog')).toContainText('huge.bin')
})

test('a turn whose point is gone says so, and rewinds without its files', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  const [, , , last] = await playThreeTurns(session, workspace)
  await session.command(`/rewind delete ${session.id}`)
  const tab = await TimelineTab.open(shell, session)
  const preview = new Preview(page)

  await expectThumb(tab, /^Turn 3.*No point$/)
  await expect(tab.root.getByText('No point holds the files of this moment')).toBeVisible()

  await page.getByRole('tab', { name: 'Chat' }).click()
  await preview.turnButton(3).click()
  await expect(preview.dialog).toContainText('has no point.')
  await preview.button('Continue without the files').click()
  await preview.confirm()

  await shell.left(session)
  await expect(shell.prompts).toHaveCount(2)
  expect(await readTree(workspace)).toEqual(last)
})

test.describe('with a slow first capture', () => {
  test.use({ privateDsh: { settings: { command: RELAYED_ENGINE } } })

  test(
    'the turn shows as capturing, with progress, until its point is there',
    { tag: '@long' },
    async ({ page, shell, dsh, session }) => {
      await session.command('/rewind status')
      const [store] = await readdir(join(dsh.dataDir, 'workspaces'))
      // The engine reports no progress for a quick capture, so this one has to wait for the store first.
      const lock = execa('flock', [join(dsh.dataDir, 'workspaces', store, 'write.lock'), 'sh', '-c', 'echo held; cat'])
      await lock.iterable().next()
      const fault = await setFault(dsh, { call: 'capture', onAnswer: true, action: 'stall' })
      await session.begin('Write it', [write('a.txt', 'one\n')])
      const tab = await TimelineTab.open(shell, session)
      const banner = page.locator('[data-slot="conversation.input.dock"]')

      await expect(tab.root.getByText('Capturing', { exact: true })).toBeVisible()
      lock.stdin.end()
      await expect(banner).toContainText(/Listing files · \d.*Tools start when this is done/)

      await fault.clear()
      await expectFiles(tab, ['a.txt'])
      await expect(banner).not.toContainText('Listing files')
    },
  )
})

test('a lost connection is explained, and trying again recovers', async ({ page, shell, session, workspace }) => {
  await playThreeTurns(session, workspace)
  await page.route('**/filesnap/{timeline,compare}', (route) => route.abort())
  await shell.open(session)
  const tab = new TimelineTab(page)
  const view = page.locator('[data-slot="conversation.view"]')

  await page.getByRole('tab', { name: 'Timeline' }).click()
  await expect(view.getByRole('alert')).toBeVisible()

  await page.route('**/filesnap/timeline', (route) => route.continue())
  await expect(tab.slider).toBeVisible()
  await expect(view.getByRole('alert')).toBeVisible()

  await page.unrouteAll()
  await tab.button('Try again').click()
  await expectFiles(tab, ['test/limit.test.js'])
})
