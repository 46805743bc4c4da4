// After one confirmation the project works as it did at the point, under dsh's default sandbox.
import { join } from 'node:path'
import { USER_CACHE } from './support/harness.ts'
import { ask, restore } from './support/host.ts'
import { bash, call, expect, test, writeTree } from './support/index.ts'
import {
  createNodeProject,
  createPythonProject,
  hasPython,
  installGadget,
  PIP_INSTALL,
  PYTHON_TEST,
  requirements,
} from './support/packages.ts'
import { Preview } from './support/preview.ts'
import { GIT, runIn } from './support/project.ts'

const SERVER = `
const database = new (require('node:sqlite').DatabaseSync)('../dev.db')
database.exec("INSERT INTO visits (page) VALUES ('/')")
require('node:fs').writeFileSync('../ready.log', '')
setInterval(() => {}, 1000)
`
const sql = (statement: string): string =>
  `node --no-warnings -p "JSON.stringify(new (require('node:sqlite').DatabaseSync)('dev.db').prepare('${statement}').all())"`
const COLUMNS = sql('PRAGMA table_info(visits)')

/** A branch whose merge conflicts, and an edit of the user's that is not committed. */
const HISTORY = [
  `git init -qb main && echo base | tee notes.txt > mine.txt && git add -A && ${GIT} commit -qm Base`,
  `git switch -qc side && echo side > notes.txt && ${GIT} commit -qam Side`,
  `git switch -q main && echo main > notes.txt && ${GIT} commit -qam Main && echo more >> mine.txt`,
].join(' && ')
const MERGE_AND_STAGE = `${GIT} merge side; echo new > staged.txt && git add staged.txt`

test('a Node project gets back its packages, its build, its database, its server and Git', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  test.slow()
  const sh = (command) => runIn(workspace, command)
  await createNodeProject(workspace, { pretest: 'make -s', test: 'node test.js && node built.js' })
  await writeTree(workspace, {
    '.gitignore': 'node_modules\nbuilt.js\ndev.db*\n*.log\n',
    Makefile: 'built.js: source.js\n\tcp source.js built.js\n',
    'source.js': "console.log('first')\n",
    'server/main.js': SERVER,
  })
  // Like ~/.npm, this cache is one that the sandbox keeps npm from writing to.
  await sh(`echo 'cache=${join(USER_CACHE, 'npm')}' >> .npmrc`)
  await sh(`${sql('CREATE TABLE visits (page)')} && ${HISTORY}`)
  const look = () => Promise.all([sh('npm test'), sh(COLUMNS), sh('git status')])
  const before = await look()
  await session.play('Hello')
  await session.play('Modernise', [
    bash(`${MERGE_AND_STAGE} && ${installGadget(2)} --cache /tmp/npm-cache`),
    bash(`echo 'process.exit(1)' > source.js && make && ${sql('ALTER TABLE visits ADD COLUMN who')}`),
    call('bash', {
      command: 'node main.js',
      workdir: join(workspace, 'server'),
      description: 'Serve',
      run_in_background: true,
    }),
    bash('until test -e ready.log; do sleep 0.1; done'),
  ])
  await expect(sh('node test.js')).rejects.toThrow('AssertionError')
  expect(await sh(COLUMNS)).toContain('who')
  const preview = new Preview(page)
  await shell.open(session)

  await preview.turnButton(2).click()
  await expect(preview.dialog.getByRole('checkbox', { name: 'Then run npm ci' })).toBeChecked()
  await expect(preview.dialog).toContainText('A Git merge is still in progress')
  await preview.dialog.getByRole('checkbox', { name: /^Then run git/, checked: false }).check()
  await preview.confirm('Stop and rewind')

  const banner = page.getByRole('region', { name: 'Loose ends' })
  await expect(banner).toHaveText(
    /^A background job was stopped\. node main\.js\s*Copy\s*Start again(?=.*packages were reinstalled)(?=.*Git was realigned)/,
    {
      timeout: 60_000,
    },
  )
  expect(await look()).toEqual(before)

  await banner.getByRole('button', { name: 'Start again' }).click()
  await expect(banner).toHaveText('The job was started again.')
  const [fork] = await session.children()
  expect((await ask(fork, 'timeline')).running).toMatchObject([
    { kind: 'job', session: fork.id, label: 'node main.js' },
  ])
  await expect.poll(() => sh(sql('SELECT page FROM visits'))).toBe('[{"page":"/"}]')
  await restore(fork, '/redo --stop --force')
})

test(
  'a Python project gets back its packages, and Git from the banner',
  { tag: '@long' },
  async ({ page, shell, session, workspace }) => {
    test.skip(!(await hasPython()), 'needs python3 with venv')
    test.slow()
    const sh = (command) => runIn(workspace, command)
    await createPythonProject(workspace)
    const status = await sh(`${HISTORY} && ${PYTHON_TEST} && git status`)
    await session.play('Upgrade', [
      bash(`${MERGE_AND_STAGE} && printf %s '${requirements(2)}' > requirements.txt && ${PIP_INSTALL}`),
    ])
    await expect(sh(PYTHON_TEST)).rejects.toThrow('AssertionError')
    await shell.open(session)

    await new Preview(page).rewindTo(1)
    const banner = page.getByRole('region', { name: 'Loose ends' })
    await expect(banner.getByRole('button', { name: 'Realign Git' })).toBeEnabled({ timeout: 60_000 })
    await expect(banner).toContainText('The packages were reinstalled.')
    await sh(PYTHON_TEST)
    expect(await sh('git status')).toContain('merg')

    // The sidebar drops the empty fork once it is left.
    await shell.open(session)
    await banner.getByRole('button', { name: 'Realign Git' }).click()
    await expect(banner).toHaveText('Git was realigned.')
    expect(await sh('git status')).toBe(status)
    await page.getByRole('button', { name: 'Open that conversation' }).click()
    await expect(page.getByText('Rewound to before turn 1')).toBeVisible()
  },
)
