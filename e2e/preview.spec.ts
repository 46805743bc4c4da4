import { existsSync } from 'node:fs'
import { stat } from 'node:fs/promises'
import { join } from 'node:path'
import { Gate, RELAYED_ENGINE, setFault } from './support/host.ts'
import { bash, call, edit, expect, Hold, read, readTree, test, write, writeTree } from './support/index.ts'
import { playThreeTurns, Preview } from './support/preview.ts'
import { GIT, runIn } from './support/project.ts'
import { Review } from './support/review.ts'

/** A hundred numbered lines, some of them replaced. */
const lines = (replaced = {}) =>
  Array.from({ length: 100 }, (_, i) => `${replaced[i + 1] ?? `line ${i + 1}.`}\n`).join('')
const withText = (tree, path, text) => ({ ...tree, [path]: { ...tree[path], text } })

test('after one small turn the preview is one sentence, two groups and at most 12 controls', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await writeTree(workspace, { 'lib/app.js': lines(), 'NOTES.md': 'old\n' })
  await session.play('Tidy up', [read('lib/app.js'), edit('lib/app.js', 'line 50.', 'agent'), bash('touch stray')])
  await writeTree(workspace, { 'NOTES.md': 'mine\n' })
  const review = await Review.open(shell, session)

  await expect(review.removed).toHaveText(['agent'])
  await expect(review.summary).toHaveText(
    '2 files go back (1 is deleted), and 1 of yours stays. You go on in a new conversation, and this one is kept on the Timeline.',
  )
  await expect(review.dialog.locator('.notice')).toHaveCount(0)
  const rows = review.files.getByRole('treeitem')
  await expect(rows).toHaveText([/^Goes back/, /^lib.*Agent/, /^stray.*Command/, /^Stays/, /^NOTES.*Yours/])
  const controls = review.dialog.locator('button, a, select, summary, input:not([type="checkbox"]), [role="slider"]')
  expect(await controls.filter({ visible: true }).count()).toBeLessThanOrEqual(12)

  await review.tick('lib/app.js').uncheck()
  await expect(rows).toHaveText([/^Goes back/, /^stray/, /^Stays/, /^lib/, /^NOTES/])
  await expect(review.removed).toHaveText(['agent'])
  await review.confirm()

  // There is one Redo: in the banner, and after the next prompt in the header.
  const fork = await shell.left(session)
  await expect(review.redo).toHaveText(['Redo'])
  await fork.play('Go on')
  await expect(page.locator('.banner')).toBeHidden()
  await expect(review.redo).toHaveCount(1)
  await expect(page.getByRole('button', { name: /^Store: / })).toHaveText('')
})

test('outside changes stay by default, and an exact restore is one click away', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await writeTree(workspace, { a: 'a0\n', b: 'b0\n' })
  const first = await readTree(workspace)
  await session.play('Edit a', [read('a'), edit('a', 'a0', 'a1')])
  const project = Array.from({ length: 200 }, (_, i) => [`copied/${i}.txt`, `file ${i}\n`])
  await writeTree(workspace, { b: 'mine\n', ...Object.fromEntries(project) })
  await session.play('Edit a again', [edit('a', 'a1', 'a2')])
  const last = await readTree(workspace)
  const preview = new Preview(page)
  await shell.open(session)

  await preview.turnButton(1).click()
  await expect(preview.dialog).toContainText('1 file goes back, and 201 of yours stay.')
  await preview.confirm()
  expect(await readTree(workspace)).toEqual(withText(last, 'a', 'a0\n'))

  await preview.takeBack()
  await preview.turnButton(1).click()
  await preview.more('Keep my changes')
  await expect(preview.dialog).toContainText(/overwrites changes that are yours.* and 198 more/)
  await preview.confirm()
  expect(await readTree(workspace)).toEqual(first)

  await preview.takeBack()
  expect(await readTree(workspace)).toEqual(last)
})

test('an edit of the next line is merged, and a conflict stays, is settled line by line, or goes to the agent', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await writeTree(workspace, { apart: lines(), same: lines() })
  await session.play('Change three lines', [bash(`perl -pi -e 's/^line (5|12|19)[.]/agent/' apart same`)])
  const agent = { 5: 'agent', 12: 'agent', 19: 'agent' }
  await writeTree(workspace, {
    apart: lines({ ...agent, 6: 'mine' }),
    same: lines({ ...agent, 5: 'mine', 12: 'mine' }),
  })
  const last = await readTree(workspace)
  const preview = new Review(page)
  await shell.open(session)

  await preview.turnButton(1).click()
  await expect(preview.dialog).toContainText('same has a conflict, and stays as it is')
  await preview.confirm()
  const merged = withText(last, 'apart', lines({ 6: 'mine' }))
  expect(await readTree(workspace)).toEqual(merged)
  await preview.takeBack()

  await preview.turnButton(1).click()
  await preview.button('Show').click()
  await expect(preview.removed).toHaveText(['mine', 'mine'])
  await preview.diff.getByRole('radiogroup', { name: 'Conflict 2 of 2' }).getByLabel('Take back').check()
  await expect(preview.dialog).toContainText('overwrites changes that are yours, or may be: same')
  await preview.choose('Other changes')
  await expect(preview.added).toHaveText(['line 19.'])
  await preview.confirm()
  expect(await readTree(workspace)).toEqual(withText(merged, 'same', lines({ 5: 'mine' })))
  await preview.takeBack()
  await expect(shell.prompts).toHaveCount(1)

  await shell.composer.fill('Half a thought')
  await preview.turnButton(1).click()
  await preview.confirm('Ask the agent')
  await expect
    .poll(() => shell.draft())
    .toMatch(/^Half a thought\n\nPlease take back.*```diff\ndiff --git a\/same .*\n--- a\/same\n.*-line 5.\n\+agent\n/s)
  expect(await readTree(workspace)).toEqual(last)
})

test('a binary and a deleted file conflict with an edit, and redo takes back one restore after another', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await writeTree(workspace, { binary: 'old\0' })
  await session.play('Change and add', [bash(String.raw`printf 'agent\0' > binary`), write('added', 'agent\n')])
  await writeTree(workspace, { binary: 'mine\0', added: 'agent\nmine\n' })
  const trees = [await readTree(workspace)]
  const review = new Review(page)
  await shell.open(session)

  for (const [path, conflict] of [
    ['binary', 'it cannot be merged by line'],
    ['added', 'one side edited this file, and the other does not have it'],
  ]) {
    await review.turnButton(1).click()
    await review.more('Files only')
    await review.show(path)
    await expect(review.diff).toContainText(conflict)
    await review.tick(path).check()
    await review.confirm()
    trees.push(await readTree(workspace))
  }
  expect(trees[1]).toEqual(withText(trees[0], 'binary', 'old\0'))
  expect(trees[2]).toEqual({ binary: trees[1].binary })

  for (const tree of [trees[1], trees[0]]) {
    await review.takeBack()
    expect(await readTree(workspace)).toEqual(tree)
  }
})

test('a redo names what has changed since, and overwrites only what is ticked', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await writeTree(workspace, { a: 'old\n', b: 'old\n', c: 'old\n' })
  await session.play('Change all', [bash('for name in a b c; do echo new > $name; done')])
  await writeTree(workspace, { c: 'by hand\n' })
  const last = await readTree(workspace)
  await session.command('/rewind 1 --files --exact')
  await writeTree(workspace, { a: 'mine\n', b: 'mine\n' })
  const preview = new Preview(page)
  await shell.open(session)

  await expect(page.getByText('Replaced changes that were yours, or may have been: c.')).toBeVisible()
  await page.getByRole('button', { name: 'Dismiss' }).click()
  await page.locator('.header-actions').getByRole('button', { name: 'Redo' }).click()
  await expect(preview.dialog).toContainText('2 files have conflicts')
  await preview.tick('b').click()
  await preview.confirm('Redo')

  await expect(page.getByText('Not redone, because later edits overlap: a')).toBeVisible()
  expect(await readTree(workspace)).toEqual(withText(last, 'a', 'mine\n'))
})

test('the files go back to before a step, and the conversation stays', async ({ page, shell, session, workspace }) => {
  await writeTree(workspace, { good: 'old\n', 'data/rows': 'rows\n' })
  const first = await readTree(workspace)
  await session.play('Improve it', [read('good'), edit('good', 'old', 'new'), bash('rm -r data && touch junk')])
  const preview = new Preview(page)
  await shell.open(session)

  await page.getByRole('tab', { name: 'Timeline' }).click()
  for (const key of ['Home', 'ArrowDown', 'ArrowDown', 'ArrowDown']) await page.getByRole('slider').press(key)
  await page.getByRole('button', { name: 'Rewind to before step 1.3' }).click()
  await expect(preview.dialog).toHaveAccessibleName('Rewind to before step 1.3')
  await expect(preview.summary).toContainText('has the earlier steps')
  await preview.more('Files only')
  await expect(preview.summary).toContainText('The conversation stays')
  await preview.confirm()

  expect(await readTree(workspace)).toEqual(withText(first, 'good', 'new\n'))
  expect(await session.children()).toEqual([])
})

test('a revert takes back the ticked files of one turn, tells the model, and leaves a conflict', async ({
  page,
  shell,
  session,
  workspace,
  model,
}) => {
  await writeTree(workspace, { main: lines(), unticked: 'old\n', overlapped: 'old\n' })
  const alsoIn = { 3: 'echo three | tee unticked > overlapped', 4: 'echo four > overlapped' }
  for (const turn of [1, 2, 3, 4, 5]) {
    const change = `perl -pi -e 's/^line ${turn}0[.]/turn ${turn}/' main`
    await session.play(`Change ${turn}`, [bash(`${change}; ${alsoIn[turn] ?? ''}`)])
  }
  const last = await readTree(workspace)
  const preview = new Preview(page)
  await shell.open(session)

  await page.getByRole('tab', { name: 'Timeline' }).click()
  for (const key of ['Home', 'ArrowRight', 'ArrowRight']) await page.getByRole('slider').press(key)
  await page.getByRole('button', { name: 'Revert turn 3' }).click()
  await expect(preview.dialog).toHaveAccessibleName('Revert turn 3')
  await expect(preview.dialog).toContainText('overlapped has a conflict')
  await preview.tick('unticked').click()
  await preview.confirm('Revert')

  const kept = lines({ 10: 'turn 1', 20: 'turn 2', 40: 'turn 4', 50: 'turn 5' })
  expect(await readTree(workspace)).toEqual(withText(last, 'main', kept))
  await expect(page.getByText('Reverted turn 3, in part').last()).toBeVisible()
  await session.play('What now?')
  const notice = model.lastMessages(session.id).at(-1).text
  expect(notice).toContain('main')
  expect(notice).toMatch(/still hold changes.*"overlapped"/)
  expect(notice).not.toContain('unticked')
})

test('Cancel leaves no trace, and a rewind of the conversation alone writes no file', async ({
  page,
  shell,
  session,
  workspace,
  model,
}) => {
  const [, , , last] = await playThreeTurns(session, workspace)
  const { mtimeMs } = await stat(join(workspace, 'src/limit.js'))
  const preview = new Preview(page)
  await shell.open(session)

  await preview.turnButton(2).click()
  await preview.files.waitFor()
  await preview.confirm('Cancel')
  expect(await session.children()).toEqual([])
  expect(await session.command('/redo')).toMatchObject({ kind: 'error' })

  await preview.turnButton(2).click()
  await preview.more('Conversation only')
  await expect(preview.dialog).toContainText('The files stay as they are')
  await preview.confirm()

  const fork = await shell.left(session)
  await expect(page.getByText('Conversation rewound to before turn 2')).toBeVisible()
  expect(await readTree(workspace)).toEqual(last)
  expect(await stat(join(workspace, 'src/limit.js'))).toMatchObject({ mtimeMs })
  await fork.play('Go on')
  expect(model.lastPrompts(fork.id)).toEqual(['Raise the limit', 'Go on'])
})

test('a file saved during a read is kept, and one saved during a command is kept with a click', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await writeTree(workspace, { 'during-read': 'old\n', 'during-command': 'old\n', built: 'old\n' })
  const hold = new Hold()
  const gate = await Gate.start()
  const command = `touch built; ${gate.command}; echo new > built`
  await session.begin('Build it', [{ ...read('built'), hold }, bash(command)])
  await hold.reached
  await expect.poll(async () => (await session.command('/rewind')).text).not.toMatch(/capturing/i)
  await writeTree(workspace, { 'during-read': 'mine\n' })
  hold.release()
  await gate.reached()
  await writeTree(workspace, { 'during-command': 'mine\n' })
  gate.open()
  await session.idle()
  const last = await readTree(workspace)
  const preview = new Preview(page)
  await shell.open(session)

  await preview.turnButton(1).click()
  await expect(preview.tick('during-read')).not.toBeChecked()
  await expect(preview.tick('during-command')).toBeChecked()
  await preview.files.getByRole('treeitem', { name: /^during-command/ }).click()
  await expect(preview.dialog).toContainText(/Changed while .*touch/)
  await preview.tick('during-command').uncheck()
  await expect(preview.summary).toContainText('1 file goes back, and 2 stay (1 of yours).')
  await preview.confirm()

  expect(await readTree(workspace)).toEqual(withText(last, 'built', 'old\n'))
})

test(
  'a dev server is left running once that is chosen, and the choice is remembered',
  { tag: '@long' },
  async ({ page, dsh, shell, session, workspace }) => {
    const server = call('bash', { command: 'sleep 600 # dev server', description: 'Serve', run_in_background: true })
    await session.play('Serve it', [write('a', 'a\n'), write('b', 'b\n'), server])
    const served = await readTree(workspace)
    await session.play('Tidy up', [bash('mv a z; rm b')])
    const preview = new Preview(page)
    const leave = preview.dialog.getByRole('checkbox', { name: 'Leave running' })
    const running = async () => (await dsh.plugin('timeline', { session: session.id })).value.running
    await shell.open(session)

    await preview.turnButton(2).click()
    await expect(preview.dialog).toContainText(/Background job.*sleep 600 # dev server/)
    await leave.check()
    await preview.confirm()
    await shell.left(session)
    expect(await readTree(workspace)).toEqual(served)
    expect(await running()).toMatchObject([{ kind: 'job' }])

    await page.reload()
    await preview.turnButton(1).click()
    await expect(leave).toBeChecked()
    await leave.uncheck()
    await preview.confirm('Stop and rewind')
    expect(await readTree(workspace)).toEqual({})
    expect(await running()).toEqual([])
  },
)

test('a stale preview writes nothing and refreshes, and says where Git stays', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  const commit = () => runIn(workspace, `${GIT} commit --allow-empty -m Work`)
  await writeTree(workspace, { notes: lines() })
  await runIn(workspace, 'git init')
  await commit()
  const first = await readTree(workspace, ['.git'])
  await session.play('Upgrade', [read('notes'), edit('notes', 'line 5.', 'agent')])
  await commit()
  const preview = new Preview(page)
  await shell.open(session)
  await preview.turnButton(1).click()
  await preview.more('Files only')
  await expect(preview.dialog).toContainText('Git has moved from')

  await writeTree(workspace, { notes: lines({ 5: 'agent', 80: 'saved just now' }) })
  const edited = await readTree(workspace)
  await preview.button('Rewind').focus()
  await page.keyboard.down('Enter')
  await expect(preview.dialog.getByRole('alert')).toContainText('Nothing was written, because notes changed')
  await expect(preview.button('Rewind')).toBeEnabled()
  // A key that is still down repeats.
  await page.keyboard.down('Enter')
  await page.keyboard.up('Enter')
  await expect(preview.dialog.getByRole('alert')).toBeVisible()
  expect(await readTree(workspace)).toEqual(edited)

  await preview.confirm()
  expect(await readTree(workspace, ['.git'])).toEqual(withText(first, 'notes', lines({ 80: 'saved just now' })))
  await expect(page.getByText('Files rewound to before turn 1')).toBeVisible()
  expect(await session.children()).toEqual([])
})

test('a command that keeps writing is stopped and rewound in one click, and Conversation only says that it goes on', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await writeTree(workspace, { a: 'a\n' })
  const first = await readTree(workspace)
  await session.begin('Keep writing', [bash('while :; do echo b >> a; touch "new-$((n += 1))"; sleep 0.3; done')])
  await expect.poll(() => existsSync(join(workspace, 'new-1'))).toBe(true)
  const preview = new Preview(page)
  await shell.open(session)

  await preview.turnButton(1).click()
  await preview.more('Conversation only')
  await expect(preview.dialog).toContainText(/Goes on running in this conversation.*Agent/)
  await preview.more('Files only')
  await expect(preview.tick('new-1')).toBeChecked()
  await preview.confirm('Stop and rewind')

  expect(await readTree(workspace)).toEqual(first)
})

test('a ticked path that an unticked one is in the way of is reported', async ({ page, shell, session, workspace }) => {
  await writeTree(workspace, { config: 'file\n' })
  await session.play('Split it', [bash('rm config; mkdir config; echo a > config/a; echo b > config/b')])
  const { 'config/b': _deleted, ...rest } = await readTree(workspace)
  const preview = new Preview(page)
  await shell.open(session)

  await preview.turnButton(1).click()
  await preview.tick('config/a').click()
  await preview.button('Rewind').click()

  await expect(preview.dialog).toContainText('is in their way: config')
  await preview.confirm('OK')
  expect(await readTree(workspace)).toEqual(rest)
})

test.describe('with a slow engine', () => {
  test.use({ privateDsh: { settings: { command: RELAYED_ENGINE } } })

  test(
    'a long restore shows its progress, and the preview stays until it is done',
    { tag: '@long' },
    async ({ page, shell, dsh, session, workspace }) => {
      await writeTree(workspace, Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`many/${n}.txt`, `${n}`])))
      const before = await readTree(workspace)
      await session.play('Clear it out', [bash('rm many/*')])
      await shell.open(session)
      const preview = new Preview(page)
      const fault = await setFault(dsh, { call: 'write', onAnswer: true, crawl: true, action: 'stall' })

      await preview.turnButton(1).click()
      await preview.button('Rewind').click()
      await fault.struck()

      await expect(preview.dialog).toContainText(/Restoring files · [\d,]+ \/ 2,000/)
      await expect(preview.dialog.getByRole('progressbar', { name: 'Restoring files' })).toBeVisible()
      await page.keyboard.press('Escape')
      await expect(preview.button('Cancel')).toBeDisabled()

      await fault.clear()
      await shell.left(session)
      expect(await readTree(workspace)).toEqual(before)
    },
  )
})
