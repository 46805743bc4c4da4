import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execaSync } from 'execa'
import { expectAccessible } from './support/axe.ts'
import { bash, edit, expect, Hold, pick, read, readTree, Session, test, writeTree } from './support/index.ts'
import { playMany, rewindInto, TimelineTab } from './support/timeline.ts'

const code = Array.from({ length: 200 }, (_, n) => `const line${n + 1} = 'old'\n`).join('')

test.use({ viewport: { width: 1366, height: 768 }, permissions: ['clipboard-read', 'clipboard-write'] })

test('a turn is read, ticked off, commented on and taken away as a patch', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  const before = { 'src/old.js': code, 'src/wrap.js': 'one()\r\ntwo()\r\n' }
  await writeTree(workspace, before)
  const hold = new Hold()
  await session.begin('Move and wrap', [
    bash(`mv src/old.js src/new.js && printf 'if (on) {\\n  one()\\n  two()\\n}\\n' > src/wrap.js`),
    read('src/new.js'),
    edit('src/new.js', "line150 = 'old'", 'line150 = 150'),
    { text: 'Done.', hold },
  ])
  await hold.reached
  await writeTree(workspace, { 'private.txt': 'mine\n' })
  hold.release()
  await session.idle()
  const tab = await TimelineTab.open(shell, session)
  const tick = tab.root.getByRole('checkbox', { name: 'Viewed' })
  const option = (name) => pick(tab.root, 'Diff options', name)
  const box = (line) => tab.diff.getByRole('textbox', { name: `Comment on line ${line}`, exact: true })

  await expect(tab.root.getByRole('treeitem')).toHaveText([/^src\//, /^src\/new.js, Renamed.*Command/, /^src\/wrap.js/])
  await expect(tab.root.locator('.review-totals')).toHaveText('2 files +5−3')
  await tab.diff.getByText('149', { exact: true }).last().click()
  await page.keyboard.type('Change this as well.')
  await tick.check()

  await test.step('in the full window, without whitespace, by keyboard', async () => {
    await option('Fill the window')
    expect(await tab.root.locator('.review').boundingBox()).toEqual({ x: 0, y: 0, width: 1366, height: 768 })
    await page.keyboard.press('j')
    await option('Hide whitespace')
    await expect(tab.diff.locator('.d2h-ins .d2h-code-line-ctn')).toHaveText(['if (on) {', '}'])
    await expect(tab.diff).toContainText('whitespace or line endings in 2 lines')
    await page.keyboard.press('c')
    await expect(box(1)).toBeFocused()
    await page.keyboard.type('Find a better name.')
    await expectAccessible(page, '[data-slot="conversation.view"]')
    await page.keyboard.press('Escape')
    await page.keyboard.press('Escape')
    await expect(tab.button('Leave the full window')).toBeHidden()
  })

  await test.step('the patch is the same either way, has only the listed files, and Git applies it', async () => {
    await option('Copy the patch')
    await expect(tab.root).toContainText('Copied a patch')
    const [download] = await Promise.all([page.waitForEvent('download'), option('Download the patch')])
    const patch = await download.path()
    expect(await page.evaluate('navigator.clipboard.readText()')).toBe(readFileSync(patch, 'utf8'))
    expect(readFileSync(patch, 'utf8')).not.toContain('private.txt')
    const copy = test.info().outputPath('copy')
    await writeTree(copy, before)
    execaSync('git', ['init', '--quiet'], { cwd: copy })
    execaSync('git', ['apply', patch], { cwd: copy })
    expect(await readTree(join(copy, 'src'))).toEqual(await readTree(join(workspace, 'src')))
  })

  await page.reload()
  await tab.show()
  await expect(tick).toBeChecked()
  await expect(box(149)).toHaveValue('Change this as well.')
  await test.step('comments outlast the review, and follow a rewind', async () => {
    await tab.choose(/^Not reviewed/)
    await expect(tab.files).toHaveCount(3)
    await tab.button('Mark as reviewed').click()
    await expect(tab.root).toContainText(/You have reviewed everything.*2 comments/)
    await session.play('Go on')
    await shell.open(await rewindInto(session, 2, 'Fork'))
    await tab.show()
    await expect(box(149)).toHaveValue('Change this as well.')
  })
  await shell.composer.fill('Nearly there.')
  await tab.button('Add to the prompt').click()
  await expect
    .poll(() => shell.draft())
    .toMatch(
      /^Nearly there.\n\n.*\n\nsrc\/new.js:149 .*\n> const line149 = 'old'\nChange this as well.\n\nsrc\/wrap.js:1 .*\n> if \(on\) {\nFind a better name.$/,
    )
  await expect(box(149)).toBeHidden()

  await (await shell.current()).play('Once more', [edit('src/new.js', "line149 = 'old'", 'line149 = 149')])
  // The page hears of a turn a moment after the host, and the keys go by the stops that it has.
  await expect(tab.slider).toContainText('Once more')
  await tab.press('End', 'ArrowLeft')
  await expect(tab.diff).toContainText('line149 = 149')
  await expect(tick).not.toBeChecked()
})

test(
  'a new conversation names the turn of an earlier one, shows the line before it, and follows the file to now',
  { tag: '@long' },
  async ({ page, shell, session, workspace, dsh }) => {
    await writeTree(workspace, { 'vat.js': 'function vat() {\n  return 0.077\n}\n' })
    await session.play('Raise the rate', [bash('sed -i s/077/081/ vat.js')])
    await writeTree(workspace, { 'vat.js': 'function vat() {\n  return 0.081\n}\nvat()\n' })
    const today = await Session.create(dsh, workspace)
    await today.play('Format it', [bash("sed -i 's/^  .*/  &;/' vat.js")])
    await today.play('Move it', [bash('mv vat.js tax.js')])
    const tab = await TimelineTab.open(shell, today)
    await tab.press('Home')
    await tab.button('Who wrote this').click()
    const runs = tab.diff.locator('.blame-run')
    await expect(runs).toHaveText([/^Older/, /^Turn 1 .*Raise the rate2 +return 0.081;/, /^Older/, /^Your change/])

    await tab.diff.getByText('Now', { exact: true }).click()
    await expect(tab.diff).toContainText('In this version the file is tax.js.')
    await runs.nth(1).getByRole('button').click()
    await tab.button('Before this change').click()
    await expect(runs).toHaveText([/^Older than the history.*0\.077/])

    await tab.button('Who wrote this').click()
    await tab.button('History').click()
    const rows = page.locator('.timeline-entries label')
    await expect(rows).toHaveText([/^Turn 2 Move it/, /^Turn 1 Format it/, /^Your change/, /^Turn 1 Raise the rate/])
    await rows.last().click()
    await expect(tab.diff).toContainText('0.077')
    await tab.button('Only this conversation').click()
    await expect(rows).toHaveCount(2)
  },
)

test(
  'each line names its turn through a move, says why, and leads to a prompt that the chat had not loaded',
  { tag: '@long' },
  async ({ page, shell, session, workspace }) => {
    await writeTree(workspace, { 'old.js': 'const a = 1\nconst b = 1\nconst c = 1\nconst d = 1\n' })
    await session.play('Raise b', [read('old.js'), { ...edit('old.js', 'b = 1', 'b = 2'), text: 'One was too few.' }])
    await playMany(session, 2, 28, { writeEvery: 100 })
    await writeTree(workspace, { 'old.js': 'const a = 1\nconst b = 2\nconst c = 3\nconst d = 1\n' })
    await session.play('Move it', [bash('mv old.js new.js && echo "const e = 5" >> new.js')])
    const tab = await TimelineTab.open(shell, session)
    await expect(tab.diff).toContainText('const e')

    await tab.button('Who wrote this').click()
    await expect(tab.diff.locator('.blame-run')).toHaveText([
      /^Older than the history1const a/,
      /^Turn 1 Raise b2const b/,
      /^Your change3const c/,
      /^Older than the history4const d/,
      /^Turn 29 Move it5const e/,
    ])
    await tab.button('Turn 1 Raise b').click()
    await expect(tab.diff.getByRole('note')).toContainText(/Step 1\.2.*Raise b.*One was too few\./)
    await expectAccessible(page, '[data-slot="conversation.view"]')
    await tab.button('Show in the chat').click()
    await expect(shell.prompts.filter({ hasText: 'Raise b' })).toBeInViewport()
  },
)
