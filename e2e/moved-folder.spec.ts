import { cp, mkdir, rename, rm } from 'node:fs/promises'
import { playNumbered } from './support/host.ts'
import { expect, Session, test } from './support/index.ts'

test('a prompt after a rename brings up the new path, even if dsh fails the turn', async ({
  page,
  shell,
  session,
  workspace,
}) => {
  await playNumbered(session, 1)
  await shell.open(session)
  await expect(page.getByRole('button', { name: 'Rewind to before turn 1' })).toBeVisible()
  await rename(workspace, `${workspace}-renamed`)
  await session.play('Go on')

  await expect(page.getByText(`This conversation’s folder is now ${workspace}-renamed`)).toBeVisible()
  // The fixture clears the workspace away by its first path.
  await rename(`${workspace}-renamed`, workspace)
})

test('a new conversation in a copied folder leads to the store, which names both folders before a relink', async ({
  dsh,
  page,
  shell,
  session,
  workspace,
}) => {
  await playNumbered(session, 1)
  const copy = `${workspace}-copy`
  await cp(workspace, copy, { recursive: true })
  await rm(workspace, { recursive: true })
  await shell.open(await Session.create(dsh, copy))

  await shell.command('/rewind relink ../nowhere')
  await expect(page.getByRole('dialog', { name: 'Answer' })).toContainText('is not another folder with a store')
  await page.keyboard.press('Escape')

  await expect(page.getByText('Did this project move here?')).toBeVisible()
  await page.getByRole('button', { name: 'Rewind store' }).click()
  const row = page.getByRole('listitem').filter({ has: page.getByTitle(workspace, { exact: true }) })
  await row.getByRole('button', { name: 'Use its history here' }).click()
  const question = page.getByRole('dialog', { name: 'Is this the same project?' })
  await expect(question.getByRole('definition')).toHaveText([workspace, copy])
  await question.getByRole('button', { name: 'Use its history here' }).click()
  await expect(page.getByText('This workspace now has the points of')).toBeVisible()

  await shell.open(session)
  await expect(page.getByText(`This conversation’s folder is now ${copy}`)).toBeVisible()
  await mkdir(workspace)
})
