import { expectAccessible } from './support/axe.ts'
import { expect, readTree, test, write, writeTree } from './support/index.ts'
import { Preview } from './support/preview.ts'
import { Session } from './support/session.ts'
import { TimelineTab } from './support/timeline.ts'

test('a new conversation finds an older one’s line and a save of the user’s, and brings the save back', async ({
  page,
  shell,
  dsh,
  session,
  workspace,
}) => {
  const rules = Array.from({ length: 600 }, (_, line) => (line === 499 ? 'const REFILL_MS = 250\n' : `rule(${line})\n`))
  await session.play('Write the rules', [write('rules.js', rules.join(''))])
  await session.rename('Rate limits')
  const today = await Session.create(dsh, workspace)
  await today.play('Start the notes', [write('notes.md', '# Notes\n')])
  const tab = await TimelineTab.open(shell, today)
  const matches = tab.root.getByRole('radiogroup', { name: 'Matches' }).locator('label')

  await tab.search.fill('refill_ms')
  await expect(matches).toHaveCount(1)
  await writeTree(workspace, { 'notes.md': '# Notes\nHalve REFILL_MS\n' })
  await expect(matches).toHaveText([
    /Your change +notes\.md:2 \+ Halve/,
    /Rate limits Turn 1 Write the rules.* rules\.js:500/,
  ])
  const saved = await readTree(workspace)
  await writeTree(workspace, { 'notes.md': '# Notes\n' })
  await expect(matches).toHaveCount(3)

  await matches.last().click()
  await expect(tab.diff.getByText('REFILL_MS')).toBeInViewport()
  await expectAccessible(page)

  await matches.nth(1).click()
  await expect(tab.diff).toContainText('Halve')
  await tab.button('Restore this version').click()
  await new Preview(page).confirm('Restore')
  expect(await readTree(workspace)).toEqual(saved)
})
