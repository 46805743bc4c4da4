import { join } from 'node:path'
import { bash, expect, readTree, Session, Shell, test, writeTree } from './support/index.ts'
import { Preview } from './support/preview.ts'

// A limit on file size binds even root. Writing past it kills the engine or, with the signal ignored, fails that write.
const KILLS = 'ulimit -c 0; ulimit -f 16384'
const FAILS = `trap '' XFSZ; ${KILLS}`

test(
  'an interrupted restore is rolled back, and one that partly failed is finished after a restart',
  { tag: '@long' },
  async ({ page, createDsh, workspace }) => {
    const tools = join(workspace, '..')
    const engine = join(tools, 'engine')
    const limitNextEngine = (limit) =>
      writeTree(tools, {
        engine: { content: `#!/bin/sh\n${limit}\nexec '${process.env.FILESNAP_ENGINE}' "$@"\n`, mode: 0o755 },
      })
    // The large file compresses well, so the store stays below the limit.
    await writeTree(workspace, { 'large.bin': new Uint8Array(20_000_000), 'small.txt': 'old\n' })
    const first = await readTree(workspace)
    await limitNextEngine(KILLS)
    const dsh = await createDsh({ settings: { command: engine } })
    await dsh.start()
    const session = await Session.create(dsh, workspace)
    await session.play('Clean up', [bash('rm large.bin; echo new > small.txt; touch extra.txt')])
    const last = await readTree(workspace)
    const preview = new Preview(page)
    const banner = page.locator('[data-slot="conversation.input.dock"]')
    await new Shell(page, dsh).open(session)

    await limitNextEngine(FAILS)
    await preview.turnButton(1).click()
    await preview.button('Rewind').click()
    await expect(preview.dialog.getByRole('alert')).toContainText('Finish the restore or roll it back')
    expect(await readTree(workspace)).not.toEqual(last)
    await preview.confirm('Close')
    await expect(banner.getByRole('status')).toContainText('A restore was interrupted')
    await banner.getByRole('button', { name: 'Roll back' }).click()
    await preview.confirm('Roll back')
    expect(await readTree(workspace)).toEqual(last)

    await preview.turnButton(1).click()
    await preview.more('Files only')
    await preview.button('Rewind').click()
    await expect(preview.dialog).toHaveAccessibleName('Partly restored')
    await expect(preview.dialog.getByRole('listitem')).toHaveText([/large\.bin.*too large/i])
    expect(await readTree(workspace)).toEqual({ 'small.txt': first['small.txt'] })
    await preview.confirm('Decide later')

    await limitNextEngine('')
    await dsh.restart()
    await page.reload()
    await expect(banner.getByRole('status')).toContainText(/1 path could not be restored.*large\.bin/)
    await banner.getByRole('button', { name: 'Finish' }).click()
    await preview.confirm('Finish')
    expect(await readTree(workspace)).toEqual(first)
    await expect(preview.redo).toBeVisible()
    await page.close()
  },
)
