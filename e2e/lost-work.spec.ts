import { bash, expect, readTree, test, writeTree } from './support/index.ts'
import { GIT, runIn } from './support/project.ts'

test('a turn that destroys the user’s work says so, and one click brings it back', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await writeTree(workspace, { 'app.js': 'first\n', 'old.js': 'old\n', '.gitignore': '.env\n' })
  await runIn(workspace, `git init -q && git add -A && ${GIT} commit -qm First`)
  await writeTree(workspace, { 'app.js': 'first\nmine\n', '.env': 'KEY=1\n', 'notes.md': 'ideas\n' })
  const { 'old.js': _removed, ...wanted } = await readTree(workspace, ['.git'])
  await session.play('Clean up', [bash('git clean -fdx && git checkout -- . && rm old.js')])
  await shell.open(session)

  const warning = page.getByText('work of yours that Git does not have: .env, app.js, notes.md')
  await expect(warning).toBeVisible()
  await expect(page.getByText('3 files + 1 git-ignored')).toBeVisible()
  await page.getByRole('button', { name: 'Restore my work' }).click()

  await expect(warning).toBeHidden()
  expect(await readTree(workspace, ['.git'])).toEqual(wanted)
})

test('a headless task ends by naming the work that it destroyed', async ({ createDsh, model, workspace }) => {
  const cli = await createDsh({ profiles: ['headless'] })
  await writeTree(workspace, { 'notes.md': 'ideas\n' })
  model.script('Clean up', [bash('rm notes.md')])

  expect(await cli.headless(workspace, 'Clean up')).toMatchObject({
    code: 0,
    stdout: 'Done.',
    stderr: expect.stringContaining('`/rewind revert 1 --path notes.md` brings it back.'),
  })
})
