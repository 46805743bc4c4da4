// An ordinary day in a real repository. Only the defaults are accepted, and each sentence is held against the disk.
import { join } from 'node:path'
import { expectAccessible } from './support/axe.ts'
import { bash, call, edit, expect, read, readTree, Shell, test, write, writeTree } from './support/index.ts'
import { addRows, GIT, inspectDatabase, runIn } from './support/project.ts'
import { Review } from './support/review.ts'
import { readSidebar } from './support/session.ts'
import { TimelineTab } from './support/timeline.ts'

const prices = (tax, shipping) =>
  `export const currency = 'EUR'\nexport const tax = ${tax}\nexport const shipping = ${shipping}\n`

const PROJECT = {
  '.gitignore': 'dev.db*\n*.log\n',
  'package.json': JSON.stringify({
    scripts: {
      dev: `(while sleep 0.2; do echo GET / >> dev.log; done) & ${addRows(0, 'serve')} >> dev.log`,
      format: String.raw`perl -pi -e 's/\t/  /g' src/*.js`,
    },
  }),
  'README.md': '# Shop\n',
  'src/prices.js': prices(19, 5),
  'src/cart.js': 'export function total(items) {\n\treturn items.length\n}\n',
  'src/util.js': 'export const sum = (a, b) => a + b\n',
  'src/legacy.js': 'export const legacy = true\n',
}

/** What is compared apart: Git by its refs, the database by its rows, and a log that never rests. */
const APART = ['.git', 'dev.db', 'dev.db-wal', 'dev.db-shm', 'dev.log']

test(
  'after a day of work, the default rewind takes all of the agent’s and none of the user’s',
  { tag: ['@journey', '@sandbox'] },
  async ({ page, context, dsh, shell, session, workspace, model }) => {
    test.slow()
    const sh = (command) => runIn(workspace, command)
    const files = () => readTree(workspace, APART)
    const head = async () => `main (${await sh('git rev-parse --short=7 HEAD')})`
    const banner = (tab) => tab.page.locator('[data-slot="conversation.input.dock"]')
    await writeTree(workspace, PROJECT)
    await sh(`git init -qb main && git add -A && ${GIT} commit -qm First && git clone -q . ../colleague`)
    await sh(`${addRows(10, 'crash')}; true`)

    await session.play('Start the dev server', [
      call('bash', { command: 'npm run dev', description: 'Serve', run_in_background: true }),
      bash('until grep -qs ready dev.log; do sleep 0.05; done'),
    ])
    const [morning, morningHead] = [await files(), await head()]

    await session.play('Lower the tax', [
      read('src/prices.js'),
      edit('src/prices.js', '19', '7'),
      bash('mv src/util.js src/math.js; rm src/legacy.js'),
      bash(`${addRows(100, 'crash')}; true`),
    ])
    await writeTree(workspace, { 'src/prices.js': prices(7, 0), 'NOTES.md': 'Ask about shipping.\n' })

    model.script('Write a test', [write('test/cart.test.js', 'test("cart")\n')])
    await session.play('Format and test it', [
      bash(`${GIT} stash -qu`),
      bash('git stash pop -q'),
      bash('npm run format'),
      call('subagent', { description: 'Test', prompt: 'Write a test', run_in_background: false }),
    ])
    await session.play('Commit it', [bash(`git add src test && ${GIT} commit -qm 'Lower the tax'`)])
    const committed = await head()

    const colleague = join(workspace, '../colleague')
    await writeTree(colleague, { 'CHANGELOG.md': 'Released.\n' })
    await runIn(colleague, `git add -A && ${GIT} commit -qm Release`)
    await sh(`${GIT} pull -q --no-rebase --no-edit ../colleague main`)
    const eveningHead = await head()

    const review = new Review(page)
    const other = new Shell(await context.newPage(), dsh)
    await Promise.all([shell.open(session), other.open(session)])

    await test.step('a turn in another tab refreshes the open preview', async () => {
      await expect(page.locator('[data-filesnap-turn="4"]')).toContainText(`Git moved to ${committed}`)
      await review.turnButton(2).dblclick()
      await expect(review.tick('src/legacy.js')).toBeChecked()
      await other.play('Drop the readme', [bash('rm README.md')])
      await expect(review.dialog.getByRole('alert')).toContainText('this preview was refreshed')
      await expect(review.tick('README.md')).toBeChecked()
      await expect(review.dialog).toHaveAccessibleName('Rewind to before turn 2')
    })

    await test.step('the Timeline marks the commit and the pull', async () => {
      const timeline = new TimelineTab(other.page)
      await timeline.show()
      await expect(timeline.root.locator('.rail-stop.git')).toHaveCount(2)
      await expect(timeline.root).toContainText(`Before it: Git moved to ${eveningHead}`)
      await timeline.press('ArrowLeft', 'ArrowLeft')
      await expect(timeline.root.getByTitle(`Git: from ${morningHead} to ${committed}`)).toBeVisible()
      await expect(timeline.root).not.toContainText(/no (file )?changes/i)
    })

    const evening = await files()
    const refs = await sh('git show-ref')
    const rewound = {
      ...morning,
      'src/prices.js': { ...morning['src/prices.js'], text: prices(19, 0) },
      'NOTES.md': evening['NOTES.md'],
      'CHANGELOG.md': evening['CHANGELOG.md'],
    }

    await test.step('one click stops the server and rewinds', async () => {
      await expect(review.row('NOTES.md')).toHaveAccessibleName(/Unknown/)
      await expect(review.dialog).not.toContainText(/yours|conflict/i)
      await expect(review.dialog).toContainText(`Git has moved from ${morningHead} to ${eveningHead}`)
      await expect(review.dialog).toContainText(/dev\.db.* open in node.*“Stop and rewind” stops it/)
      await expect(review.dialog.getByRole('checkbox', { name: 'Leave running' })).not.toBeChecked()
      await expectAccessible(page, '[data-slot="shell.overlay"]')
      await review.confirm('Stop and rewind')

      expect(await files()).toEqual(rewound)
      expect(await inspectDatabase(workspace)).toEqual({ integrity_check: 'ok', rows: 10 })
      expect(await sh('git show-ref')).toBe(refs)
    })
    const fork = await shell.left(session)

    await test.step('each tab says where its files are, and one click realigns Git', async () => {
      await expect.poll(() => shell.draft()).toEqual('Lower the tax')
      await expect(banner(shell)).toContainText(`to ${eveningHead} since then, and stays there`)
      await expect(banner(shell)).not.toContainText(/Replaced|in part|Left in place/)
      await expect(banner(other)).toContainText(/The work of \d turns here is no longer on disk/)

      await banner(shell).getByRole('button', { name: 'Realign Git' }).click()
      await expect(banner(shell)).not.toContainText('Git has moved')
      expect(await files()).toEqual(rewound)
      expect(await sh('git rev-parse --short=7 HEAD')).toBe(morningHead.slice(6, -1))
      expect(await sh('git rev-list --branches --abbrev-commit --abbrev=7')).toContain(eveningHead.slice(6, -1))
    })

    await test.step('Redo after a new turn says where that turn stays, and it comes back from there', async () => {
      await shell.play('Try a discount', [write('src/discount.js', 'export const discount = 5\n')])
      const tried = await files()
      await review.redo.click()
      await expect(review.dialog).toContainText('takes the work of 1 newer turn off the disk')
      await review.confirm('Redo')
      expect(await files()).toEqual(evening)
      expect(await inspectDatabase(workspace)).toEqual({ integrity_check: 'ok', rows: 110 })
      await expect(banner(other)).not.toContainText('no longer on disk')

      if (dsh.line === '0.2') await expect.poll(async () => (await readSidebar(dsh)).archived).toContain(fork.id)
      await other.open(fork)
      await expect(banner(other)).toContainText('The work of 1 turn here is no longer on disk')
      await banner(other).getByRole('button', { name: 'Restore the files' }).click()
      await new Review(other.page).confirm('Restore')
      expect(await files()).toEqual(tried)
      await expect(banner(other)).toContainText('Restored this conversation’s files')
    })
    await other.page.close()
  },
)
