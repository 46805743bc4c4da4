import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { bash, expect, readTree, Session, Shell, test, writeTree } from './support/index.ts'
import { Preview } from './support/preview.ts'

test('a restore that partly fails names the path, and can be rolled back or, after a restart, finished', async ({
  page,
  createDsh,
  workspace,
}) => {
  // A limit on file size stops even root. The large file compresses well, so the store stays below it.
  const tools = join(workspace, '..')
  const script = `#!/bin/sh
[ -e '${tools}/limited' ] && trap '' XFSZ && ulimit -f 16384
exec '${process.env.FILESNAP_ENGINE}' "$@"
`
  await writeTree(tools, { engine: { content: script, mode: 0o755 }, limited: '' })
  await writeTree(workspace, { 'large.bin': new Uint8Array(20_000_000), 'small.txt': 'old\n' })
  const first = await readTree(workspace)
  const dsh = await createDsh({ settings: { command: join(tools, 'engine') } })
  await dsh.start()
  const session = await Session.create(dsh, workspace)
  await session.play('Clean up', [bash('rm large.bin; echo new > small.txt')])
  const last = await readTree(workspace)
  const preview = new Preview(page)
  await new Shell(page, dsh).open(session)
  const restoreInPart = async () => {
    await preview.turnButton(1).click()
    await preview.choose('Files only')
    await preview.button('Rewind').click()
    await expect(preview.dialog).toHaveAccessibleName('Partly restored')
    await expect(preview.dialog.getByRole('listitem')).toHaveText([/large\.bin.*too large/i])
    expect(await readTree(workspace)).toEqual({ 'small.txt': first['small.txt'] })
  }

  await restoreInPart()
  await preview.button('Roll back').click()
  await expect(preview.dialog).toHaveAccessibleName('Roll back the restore')
  await preview.confirm('Roll back')
  expect(await readTree(workspace)).toEqual(last)

  await restoreInPart()
  await preview.confirm('Decide later')
  await rm(join(tools, 'limited'))
  await dsh.restart()
  await page.reload()
  const banner = page.getByRole('status').filter({ hasText: '1 path could not be restored' })
  await expect(banner).toContainText('large.bin')
  await page.getByRole('button', { name: 'Finish' }).click()
  await preview.confirm('Finish')

  expect(await readTree(workspace)).toEqual(first)
  await expect(banner).toBeHidden()
  await page.close()
})
