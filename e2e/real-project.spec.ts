// A project with what a plain copy of files gets wrong: a live database, a nested repository and moved files.
import { once } from 'node:events'
import { join } from 'node:path'
import { execa } from 'execa'
import { expectAccessible } from './support/axe.ts'
import { bash, call, edit, expect, read, readTree, test, writeTree } from './support/index.ts'
import { addRows, GIT, inspectDatabase, SQLITE_WRITER } from './support/project.ts'
import { Review } from './support/review.ts'

const pick = (tree, paths: RegExp) => Object.fromEntries(Object.entries(tree).filter(([path]) => paths.test(path)))

test(
  'a project with a database, a cloned repository and moved files is rewound and redone with nothing lost',
  { tag: '@long' },
  async ({ page, shell, session, workspace }) => {
    test.slow()
    const sh = (command, options = {}) => execa(command, { cwd: workspace, shell: true, ...options })
    await writeTree(workspace, {
      '.gitignore': 'dev.db*\n*.log\n',
      '.filesnapignore': 'uploads/\nlegacy.key\n',
      'app.log': 'started\n',
      'legacy.key': 'secret\n',
      'docs/README.md': '# Shop\n',
      'src/server.js': 'export const port = 3000\n',
      'src/util.js': 'export const sum = (a, b) => a + b\n',
      'uploads/contract.pdf': 'Signed, and stored nowhere else.\n',
      '../upstream/index.js': 'export default 1\n',
    })
    for (const cwd of [workspace, join(workspace, '../upstream')]) {
      await sh(`git init -q && git add -A && ${GIT} commit -qm First`, { cwd })
    }
    // In the workspace, since a sandbox may hide the rest of the temporary directory.
    await sh('git -C ../upstream bundle create -q ../project/upstream.bundle --all')
    await sh(addRows(10, 'crash'), { reject: false })
    const atFirst = await readTree(workspace)
    expect(atFirst).toHaveProperty(['dev.db-wal'])

    await session.play('Build the shop', [
      read('src/server.js'),
      edit('src/server.js', '3000', '8080'),
      bash(`git clone -q upstream.bundle lib && cd lib && echo fix >> index.js && ${GIT} commit -qam Unpushed`),
      bash('mv src/util.js src/math.js; mv uploads/contract.pdf docs/; rm legacy.key; echo moved >> app.log'),
      bash(`${addRows(100, 'crash')}; true`),
    ])
    const built = await readTree(workspace)
    const refs = () => sh('for repo in . lib; do git -C $repo fsck --strict && git -C $repo show-ref || exit 1; done')
    const { stdout: builtRefs } = await refs()
    const { 'uploads/contract.pdf': _moved, 'legacy.key': _removed, ...held } = atFirst
    const rewound = { ...held, ...pick(built, /^(lib(\/|$)|docs\/contract|app\.log)/) }
    async function expectProject(tree, rows) {
      expect(await readTree(workspace)).toEqual(tree)
      expect(await inspectDatabase(workspace)).toEqual({ integrity_check: 'ok', rows })
      expect((await refs()).stdout).toBe(builtRefs)
    }
    const banner = page.locator('[data-slot="conversation.input.dock"]')
    const review = await Review.open(shell, session)

    await test.step('with the defaults, after its writer was killed', async () => {
      await expect(review.row('docs/contract.pdf')).toHaveAccessibleName(/Only copy/)
      await expect(review.dialog).toContainText('legacy.key is gone, and cannot be brought back')
      await expect(review.row('lib')).toHaveAccessibleName(/A repository that was cloned/)
      await expect(review.row('src/util.js')).toHaveAccessibleName(/Renamed from src\/math.js/)
      await expect(review.summary).toContainText(/^3 files go back, and \d stay/)
      await review.tick('docs/contract.pdf').check()
      await expect(review.dialog).toContainText('The only copy of docs/contract.pdf will be deleted')
      await review.tick('docs/contract.pdf').uncheck()

      await expect(review.files.getByRole('checkbox', { name: /^dev\.db/ })).toHaveCount(1)
      await expect(review.tick('app.log')).not.toBeChecked()
      await review.show('dev.db')
      await expect(review.diff.getByRole('row')).toHaveText([/^File/, /^dev\.db\d/, /^dev\.db-/, /^dev\.db-/])
      await review.tick('dev.db').uncheck()
      await expect(review.summary).toContainText(/^2 files go back/)
      await review.tick('dev.db').check()
      await expectAccessible(page, '[data-slot="shell.overlay"]')

      await review.confirm()
      await expectProject(rewound, 10)
      await expect(banner).toContainText(/Left in place: (?=.*contract.pdf)(?=.*lib)/)
      await review.takeBack()
      await expectProject(built, 110)
    })

    await test.step('while a program of the user’s has the database open', async () => {
      const program = execa(process.execPath, [SQLITE_WRITER, 'dev.db', '1', 'serve'], {
        cwd: workspace,
        reject: false,
      })
      try {
        await once(program.stdout, 'data')
        const inUse = pick(await readTree(workspace), /^dev\.db/)
        const warning = review.dialog.getByText(`dev.db is open in node (pid ${program.pid})`)
        await review.turnButton(1).click()
        await expect(warning).toBeVisible()
        await review.confirm()
        await expectProject({ ...rewound, ...inUse }, 111)
        await expect(banner).toContainText(/Left in place: .*dev\.db/)
        await review.takeBack()
        await expectProject({ ...built, ...inUse }, 111)

        await review.turnButton(1).click()
        await expect(warning).toBeVisible()
        program.kill('SIGKILL')
        await program
        await review.button('Preview again').click()
        await expect(warning).toBeHidden()
        await review.confirm('Cancel')
      } finally {
        program.kill('SIGKILL')
      }
    })

    await test.step('while the conversation’s own job has it open', async () => {
      const beforeJob = await readTree(workspace)
      // The job writes while a command runs. Rows that it wrote alone would stay.
      const command = `until [ -e go ]; do sleep 0.05; done; ${addRows(4, 'serve')} > server.log`
      await session.play('Serve it', [
        call('bash', { command, description: 'Serve', run_in_background: true }),
        bash('touch go; until grep -qs ready server.log; do sleep 0.05; done; rm go'),
      ])
      const served = await readTree(workspace)
      await review.turnButton(2).click()
      await expect(review.dialog).toContainText(/dev\.db.* open in node.*“Stop and rewind” stops it/)
      await expect(review.dialog).not.toContainText('No files change')
      await review.confirm('Stop and rewind')
      await expectProject({ ...beforeJob, ...pick(served, /^server\.log/) }, 111)
      await review.takeBack()
      await expectProject(served, 115)
    })
  },
)
