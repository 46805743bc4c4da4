import { execa } from 'execa'
import { playDemo } from '../scripts/demo/play.ts'
import { bash, expect, readTree, Session, test, writeTree } from './support/index.ts'
import { Preview } from './support/preview.ts'
import { TimelineTab } from './support/timeline.ts'

test.slow()

test("a newcomer finds the demo's bug, reads its diff and reverts it", async ({ dsh, shell, page, workspace }) => {
  const { main } = await playDemo(dsh, workspace)
  const testsFail = async () => (await execa('node', ['--test'], { cwd: workspace, reject: false })).failed
  expect(await testsFail()).toBe(true)
  const broken = await readTree(workspace)
  await page.setViewportSize({ width: 1366, height: 768 })
  const tab = await TimelineTab.open(shell, main)
  const results = page.getByRole('region', { name: 'What broke it' })
  const command = page.getByRole('textbox', { name: 'Command', exact: true })

  await tab.root.getByText('Find what broke it', { exact: true }).click()
  await expect(command).toHaveValue('node --test')
  await command.press('Enter')
  await expect(results.getByRole('status')).toHaveText('Step 5.4 broke node --test', { timeout: 60_000 })
  await expect(tab.diff.getByText('REFILL_SECONDS').first()).toBeVisible()
  expect(await tab.paths()).toEqual(['src/limiter.js'])
  await results.getByRole('button', { name: /^\d+ runs$/ }).click()
  await results.getByRole('button', { name: 'Fails now' }).click()
  await expect(results.getByRole('log')).toContainText('earns a token back')
  expect(await readTree(workspace)).toEqual(broken)

  await tab.press('End')
  await results.getByRole('button', { name: 'Show the change' }).click()
  await tab.button('Revert step 5.4').click()
  await new Preview(page).confirm('Revert')
  await expect(results).toContainText('Reverted')
  expect(await testsFail()).toBe(false)
  expect(await readTree(workspace)).toEqual({ ...broken, 'src/limiter.js': expect.anything() })

  // A search that was typed shows here too, with its output as it comes, and can be cancelled.
  const typed = main.command('/rewind bisect -- echo "still  going"; sleep 600')
  await results.getByRole('button', { name: 'Running now' }).click()
  await expect(results.getByRole('log')).toContainText('still  going')
  await results.getByRole('button', { name: 'Cancel' }).click()
  expect(await typed).toEqual({ kind: 'error', text: expect.stringContaining('cancelled') })
  await results.getByRole('button', { name: 'Close the search' }).click()
  await expect(results).toBeHidden()

  await tab.button('Find what broke it').click()
  await command.fill('sleep 600')
  await command.press('Enter')
  await results.getByRole('button', { name: 'Running now' }).waitFor()
  await dsh.restart()
  await TimelineTab.open(shell, main)
  await expect(results.getByRole('status')).toHaveText('A restart of dsh ended the search with sleep 600')
  await results.getByRole('button', { name: 'Close the search' }).click()
  await expect(results).toBeHidden()
})

test(
  "another conversation's culprit is shown, reverted and redone here",
  { tag: '@long' },
  async ({ dsh, shell, page, workspace }) => {
    const earlier = await Session.create(dsh, workspace)
    const lines = (first, last) => `${first}\n1\n2\n3\n4\n${last}\n`
    await writeTree(workspace, {
      list: lines('good', 'end'),
      'package.json': '{"scripts": {"test": "grep good list"}}',
    })
    await earlier.play('Tidy up', [bash('touch a'), bash('sed -i s/good/bad/ list')])
    await earlier.play('Format', [bash("sed -i 's/[a-z]$/&;/' list")])
    const today = await Session.create(dsh, workspace)
    await today.play('Go on', [bash('touch b')])
    const tab = await TimelineTab.open(shell, today)
    const [results, preview] = [page.getByRole('region', { name: 'What broke it' }), new Preview(page)]
    const command = page.getByRole('textbox', { name: 'Command', exact: true })

    await tab.button('Find what broke it').click()
    await expect(command).toHaveValue('npm test')
    await command.press('Enter')
    await expect(results.getByRole('status')).toHaveText('Step 1.2 broke npm test', { timeout: 60_000 })
    await expect.poll(() => tab.paths()).toEqual(['list'])
    await expect(results.getByRole('button', { name: 'Revert step 1.2' })).toBeHidden()
    await results.getByRole('button', { name: /^\d+ runs$/ }).click()
    await tab.button('Revert step 1.2').waitFor()
    await expect(tab.button('Apply step 1.2 here')).toBeHidden()
    await tab.button('Revert step 1.2').click()
    await preview.dialog.getByRole('checkbox', { name: /list/ }).click()
    await preview.confirm('Revert')
    expect((await readTree(workspace)).list.text).toBe(lines('good', 'end;'))
    await expect(results).toContainText('Reverted')
    await preview.takeBack()
    await expect.poll(async () => (await readTree(workspace)).list.text).toBe(lines('bad;', 'end;'))

    await results.getByRole('button', { name: 'Show in chat' }).click()
    await expect(page.locator('[data-chat-call-id]').nth(1)).toBeInViewport()
  },
)

test("the command runs under the conversation's sandbox, also from headless dsh", async ({ createDsh, workspace }) => {
  const dsh = await createDsh({ profiles: ['web', 'headless'] })
  await dsh.start()
  const session = await Session.create(dsh, workspace)
  await session.play('Start', [bash('touch a')])
  await session.play('Break it', [bash('touch b'), bash('touch bug')])
  const before = await readTree(workspace)
  const command = 'touch written && ! test -e bug'

  const { text } = await session.command(`/rewind bisect --json -- ${command}`)
  expect(JSON.parse(text).value).toMatchObject({ turn: 2, step: 2 })

  await session.command('/permission read-only')
  await session.play('Look')
  const words = ['--session', session.id, '/rewind', 'bisect', '--', 'sh', '-c', command]
  expect(await dsh.headless(workspace, ...words)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^No turn can be named.*sandbox refused a write/s),
    stderr: expect.stringContaining('filesnap: fail  now'),
  })
  expect(await readTree(workspace)).toEqual(before)
})
