import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execaSync } from 'execa'
import { expectAccessible } from './support/axe.ts'
import { bash, edit, expect, read, readTree, test, writeTree } from './support/index.ts'
import { playChange, Review } from './support/review.ts'

/** Numbered lines of code. Those in `edits` have another value. */
const code = (count, edits = {}) =>
  Array.from({ length: count }, (_, n) => `const line${n + 1} = ${edits[n + 1] ?? "'old'"} // note\n`).join('')

test('the tree shows renames, deletions and ignored files, and only what is ticked is written', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  execaSync('git', ['init', '--quiet'], { cwd: workspace })
  await writeTree(workspace, { '.gitignore': '.env\n*.log\n' })
  const before = await playChange(session, workspace, {
    'src/a.ts': [code(100), code(100, { 5: 5, 90: "'new'" })],
    'src/old-name.ts': [code(7), null],
    'src/new-name.ts': [null, code(8)],
    'docs/one.md': ['one\n', 'ONE\n'],
    'docs/two.md': ['two\n', 'TWO\n'],
    'scratch.txt': [null, 'scratch\n'],
    '.env': ['KEY=1\n', null],
    'app.log': ['started\n', 'started\nstopped\n'],
  })
  const changed = await readTree(workspace)
  const review = await Review.open(shell, session)

  await expect(review.row('src/old-name.ts')).toHaveAccessibleName(
    /Renamed from src\/new-name.ts, 0 lines added, 1 removed/,
  )
  await expect(review.row('scratch.txt')).toHaveAccessibleName(/Deleted, 0 lines added, 1 removed/)
  await expect(review.row('.env')).toHaveAccessibleName(/Git-ignored/)
  await expect(review.tick('.env')).toBeChecked()
  await expect(review.tick('app.log')).not.toBeChecked()

  await review.show('src/a.ts')
  await expect(review.diff.locator('del')).toHaveText(['5', 'new'])
  await expect(review.added.locator('.token-keyword')).toHaveText(['const', 'const'])
  await expectAccessible(page, '[data-slot="shell.overlay"]')
  await expect(review.diff).not.toContainText('line50 ')
  await review.button('78 unchanged lines').click()
  await expect(review.diff.getByText('line50 ')).toHaveCount(2)
  await review.more('Side by side')
  await expect(review.diff.getByText('line50 ')).toHaveCount(1)

  const filter = review.dialog.getByRole('searchbox', { name: 'Filter files' })
  await filter.fill('no such file')
  await expect(review.dialog).toContainText('No file matches the filter.')
  await filter.fill('MD')
  await expect(review.files.getByRole('treeitem')).toHaveText([/^Goes back/, /^docs\//, /^docs\/one/, /^docs\/two/])
  await review.tick('docs/').uncheck()
  await filter.clear()
  await expect(review.dialog).toContainText('4 files go back (1 is deleted), and 3 stay.')

  await review.confirm()
  const stay = ['docs/one.md', 'docs/two.md', 'app.log'].map((path) => [path, changed[path]])
  expect(await readTree(workspace)).toEqual({ ...before, ...Object.fromEntries(stay) })
})

test('a merge, its exact version and a conflict are written as shown, hunk by hunk', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  const names = ['conflict.ts', 'exact.ts', 'merged.ts']
  await writeTree(workspace, Object.fromEntries(names.map((name) => [name, code(40)])))
  const agents = { 5: 5, 20: 20 }
  const steps = names.flatMap((name) => [read(name), edit(name, code(20), code(20, agents))])
  await session.play('Number two lines', steps)
  await writeTree(workspace, {
    'conflict.ts': code(40, { ...agents, 5: 'mine' }),
    'exact.ts': code(40, { ...agents, 35: 'mine' }),
    'merged.ts': code(40, { ...agents, 35: 'mine' }),
  })
  const review = await Review.open(shell, session)

  await review.show('conflict.ts')
  await expect(review.diff).toContainText('Conflict: the same lines were changed on both sides.')
  await expect(review.removed).toHaveText([/line5 = mine/])
  await expect(review.tick('conflict.ts')).not.toBeChecked()
  await expectAccessible(page, '[data-slot="shell.overlay"]')
  await review.choose('Overwrite')
  await expect(review.removed).toContainText(['line5 = mine', 'line20 = 20'])
  await expect(review.added).toContainText(["line5 = 'old'", "line20 = 'old'"])
  await review.choose('Choose lines')
  await review.choose('Other changes')
  await expect(review.removed).toHaveText([/line20 = 20/])

  await review.show('merged.ts')
  await expect(review.removed).toHaveText([/line5 = 5/, /line20 = 20/])
  await review.hunk(2).uncheck()

  await review.show('exact.ts')
  await review.choose('Exact')
  await expect(review.removed).toHaveText([/line5 = 5/, /line20 = 20/, /line35 = mine/])
  await expect(review.row('exact.ts')).toHaveAccessibleName(/3 lines added, 3 removed/)
  await review.hunk(1).uncheck()

  await review.confirm()
  expect(names.map((name) => readFileSync(join(workspace, name), 'utf8'))).toEqual([
    code(40, { 5: 'mine' }),
    code(40, { 5: 5 }),
    code(40, { 20: 20, 35: 'mine' }),
  ])
})

test('a path outside the workspace is marked, with the turn that its contents date from', async ({
  shell,
  session,
  workspace,
}) => {
  const path = join(workspace, '../other/notes.txt')
  await writeTree(workspace, { '../other/notes.txt': 'old\n' })
  await session.play('Look around', [bash('ls')])
  await session.play('Edit the notes', [read(path), edit(path, 'old', 'new')])
  const review = await Review.open(shell, session)

  await expect(review.row(path)).toHaveAccessibleName(/Outside workspace, As of a later turn/)
  await expect(review.diff).toContainText(/outside the workspace.*As of turn 2/)
  await review.confirm()
  expect(readFileSync(path, 'utf8')).toBe('old\n')
})

test(
  'keys lead through thousands of files and a long diff, of which only a part is ever drawn',
  { tag: '@long' },
  async ({ page, shell, session, workspace }) => {
    const edits = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [100 * n + 50, n]))
    await writeTree(workspace, { 'long.ts': code(20_000), 'long.next': code(20_000, edits) })
    const before = await readTree(workspace)
    await session.play('Generate', [
      bash('cp long.next long.ts; mkdir gen; for n in $(seq 2500); do echo $n > gen/$n; done'),
    ])
    const review = await Review.open(shell, session)
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key)
    }

    await review.files.focus()
    await press('j', 'ArrowDown', 'j', 'k')
    await expect(review.removed).toHaveText(['3'])
    await press('Space')
    await expect(review.removed).toHaveText(['4'])
    await expect(review.summary).toContainText('and 1 stays')
    expect(await review.files.getByRole('treeitem').count()).toBeLessThan(100)
    await press('End', 'ArrowUp', 'ArrowUp', 'ArrowUp')
    await expect(review.row('gen/2500')).toBeInViewport()

    await expect(review.removed).toHaveText(['2500'])
    await press('n', 'n')
    await expect(review.hunk(1)).toBeVisible()
    await press('n', 'n')
    await expect(review.hunk(2)).toBeFocused()
    await press('Space')
    await review.diff.evaluate((diff) => diff.scrollTo(0, diff.scrollHeight))
    await expect(review.hunk(200)).toBeAttached()
    await expect(review.hunk(100)).toHaveCount(0)
    await press('/')
    await page.keyboard.type('gen/2499')
    await press('Enter')
    await expect(review.removed).toHaveText(['2499'])

    await review.confirm()
    const { gen, 'gen/3': kept, 'long.ts': long, ...rest } = await readTree(workspace)
    expect([gen.type, kept.text]).toEqual(['directory', '3\n'])
    expect({ ...rest, 'long.ts': before['long.ts'] }).toEqual(before)
    expect(long).not.toEqual(before['long.ts'])
    expect(readFileSync(join(workspace, 'long.ts'), 'utf8') === code(20_000, { 150: 1 })).toBe(true)
  },
)

test('on a phone the list and the diff take turns, and content that fails to load can be tried again', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await playChange(session, workspace, { 'a.txt': ['old a\n', 'new a\n'], 'b.txt': ['old b\n', 'new b\n'] })
  const review = await Review.open(shell, session)
  await expect(review.added).toHaveText(['old a'])
  await page.setViewportSize({ width: 390, height: 800 })
  await expect(review.diff).toBeHidden()

  await page.route('**/filesnap/content', (route) => route.abort())
  await review.show('b.txt')
  await expect(review.files).toBeHidden()
  await expect(review.diff.getByRole('alert')).toBeVisible()
  await page.unroute('**/filesnap/content')
  await review.button('Try again').click()
  await expect(review.added).toHaveText(['old b'])
  await expect(review.added).toBeInViewport({ ratio: 1 })

  await review.button('Back to the files').click()
  await expect(review.files).toBeFocused()
})
