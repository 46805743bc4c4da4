import { expectAccessible } from './support/axe.ts'
import { bash, expect, readTree, say, test, write, writeTree } from './support/index.ts'
import { WITH_IMAGES } from './support/model.ts'
import { Preview } from './support/preview.ts'
import { readSidebar } from './support/session.ts'
import { TimelineTab } from './support/timeline.ts'

test.use({ privateDsh: { patch: [WITH_IMAGES] }, viewport: { width: 1440, height: 900 } })

test('attempts on two models are paged through, compared and switched to, and the sidebar stays short', async ({
  page,
  dsh,
  shell,
  session,
  workspace,
  model,
}) => {
  const attempt = (answer: string) => [
    write(`${answer}.txt`, `${answer}\n`),
    bash('sh test.sh'),
    say(`It is ${answer}.`),
  ]
  const preview = new Preview(page)
  const pager = page.getByRole('group', { name: 'Attempts at turn 2' })
  const archived = async () => (await readSidebar(dsh)).archived.toSorted()
  const putAway = (...earlier) => (dsh.line === '0.2' ? earlier.map(({ id }) => id).toSorted() : [])
  async function retry(from, answer: string, start: () => Promise<void>) {
    model.script('Try it', attempt(answer))
    await start()
    const fork = await shell.left(from)
    await page.getByText(`It is ${answer}.`).waitFor()
    await fork.idle()
    return fork
  }
  await writeTree(workspace, { 'test.sh': 'test -e right.txt' })
  const first = await session.usedModel()
  const other = { ...first, model: WITH_IMAGES.config.models.find(({ id }) => id !== first.model).id }
  await session.play('Try it', attempt('wrong'))
  const firstTree = await readTree(workspace)
  await shell.open(session)

  await session.pickModel(other)
  const second = await retry(session, 'close', async () => {
    await page.getByRole('button', { name: 'Retry turn 2' }).click()
    await preview.confirm('Retry')
  })
  const third = await retry(second, 'right', () => shell.command('/rewind retry --note "Read the test"'))
  const thirdTree = await readTree(workspace)
  await expect(pager).toHaveText('3 of 3')
  await expect.poll(archived).toEqual(putAway(session, second))

  const tab = new TimelineTab(page)
  await tab.show()
  await expect(tab.root.locator('.branch-facts')).toContainText([
    `${first.model}1 file +1Tests failed`,
    `${other.model}1 file +1Tests failed`,
    `Note: Read the test${other.model}1 file +1Tests passed`,
  ])
  await tab.root
    .getByRole('button', { name: /^Compare with/ })
    .first()
    .click()
  await expect.poll(() => tab.paths()).toEqual(['right.txt', 'wrong.txt'])

  await page.getByRole('tab', { name: 'Chat' }).click()
  await pager.getByRole('button', { name: 'Previous attempt' }).dblclick()
  const card = page.getByRole('region', { name: 'Attempt 1' })
  await expect(card).toContainText('It is wrong.')
  await expect(shell.prompts.last()).toHaveCSS('opacity', '0.4')
  await expectAccessible(page, '[data-filesnap-turn="2"]')
  expect(await readTree(workspace)).toEqual(thirdTree)
  await card.getByRole('button', { name: 'Switch to this attempt' }).click()
  await preview.confirm('Switch')

  await expect(pager).toHaveText('1 of 3')
  expect(await readTree(workspace)).toEqual(firstTree)
  await expect.poll(archived).toEqual(putAway(second, third))
  expect(await session.usedModel()).toEqual(first)

  await preview.rewindTo(2)
  const unprompted = await shell.left(session)
  await preview.takeBack()
  await expect.poll(archived).toEqual([...putAway(second, third), unprompted.id].toSorted())
  expect((await shell.current()).id).toBe(session.id)
})
