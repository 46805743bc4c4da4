import { rm } from 'node:fs/promises'
import { bash, expect, readTree, test, writeTree } from './support/index.ts'
import { Preview } from './support/preview.ts'
import { GIT, runIn } from './support/project.ts'

test('a wiped project comes back with its unpushed commits, and another one in its place is not overwritten unasked', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  const sh = (command) => runIn(workspace, command)
  const repository = () => sh('git fsck --strict && git show-ref && git log --all --format=%s && git status --short')
  await writeTree(workspace, { 'src/main.js': 'first\n', 'run.sh': { content: '#!/bin/sh\n', mode: 0o755 } })
  await sh(`git init -qb main && git add -A && ${GIT} commit -qm First`)
  await session.play('Fix it', [
    bash(`git switch -qc fix && echo fixed > src/main.js && ${GIT} commit -qam Unpushed`),
    bash('echo staged > staged && git add staged && echo untracked > untracked'),
  ])
  const [files, commits] = [await readTree(workspace, ['.git']), await repository()]
  expect(commits).toContain('Unpushed')
  await session.play('Clean up', [bash('rm -rf ./* .git')])
  await rm(workspace, { recursive: true })
  const preview = new Preview(page)
  await shell.open(session)

  await preview.turnButton(2).click()
  await expect(preview.dialog).toContainText('The Git repository is gone, and its commits with it.')
  await expect(preview.button('Rewind')).toBeDisabled()
  await preview.dialog.getByRole('checkbox', { name: `Build it again in ${workspace}` }).check()
  await preview.confirm()
  await shell.left(session)
  expect(await readTree(workspace)).toEqual(files)

  await page.getByRole('button', { name: 'Look for a held copy' }).click()
  await expect(preview.dialog.getByRole('checkbox', { name: /^Bring back the repository/ })).toBeChecked()
  await preview.confirm()

  expect(await readTree(workspace, ['.git'])).toEqual(files)
  expect(await repository()).toBe(commits)
  await expect(page.getByText('The Git repository came back')).toBeVisible()

  await rm(workspace, { recursive: true })
  await writeTree(workspace, { 'other.py': 'print()\n' })
  await sh(`git init -qb main && git add -A && ${GIT} commit -qm Other`)
  const otherProject = await readTree(workspace)
  const otherRepository = await readTree(`${workspace}/.git`)
  await preview.turnButton(1).click()
  await preview.more('Keep my changes')
  await expect(preview.tick('other.py')).toBeChecked()
  await expect(preview.dialog).toContainText('Another project is in this folder now.')
  await expect(preview.button('Rewind')).toBeDisabled()
  await page.keyboard.press('Control+Enter')
  await preview.dialog.getByRole('checkbox', { name: 'Write over the other project' }).check()
  expect(await readTree(workspace)).toEqual(otherProject)
  await preview.confirm()

  expect(Object.keys(await readTree(workspace, ['.git']))).toEqual(['run.sh', 'src', 'src/main.js'])
  expect(await readTree(`${workspace}/.git`)).toEqual(otherRepository)
})
