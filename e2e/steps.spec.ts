// Going on from the middle of a turn, as far as only the real dsh can show it.
import type { Locator, Page } from '@playwright/test'
import { ask, readTexts, restore } from './support/host.ts'
import { bash, expect, Session, test } from './support/index.ts'
import { Preview } from './support/preview.ts'
import { call, Hold, say, together } from './support/steps.ts'
import { unfoldSteps } from './support/step-rows.ts'

const question = call('ask_user_question', {
  questions: [{ id: 'colour', question: 'Which colour?', options: [{ label: 'Crimson' }, { label: 'Teal' }] }],
})

const stepButton = (page: Page, step: string): Locator =>
  page.getByRole('button', { name: `Rewind to before step ${step}` })

const commandsSeen = ({ dsh, id }: Session): string[] =>
  [...new Set(dsh.model.lastMessages(id).flatMap(({ text }) => text.match(/ran-\w+/g) ?? []))].sort()

const touch = (name: string) => bash(`printf x > ${name}; echo ran-${name}`, `Make ${name}`)

test(
  'a tool row, a steering message and an answer each rewind to their step',
  { tag: '@journey' },
  async ({ page, shell, session, workspace, model }) => {
    const preview = new Preview(page)
    const hold = new Hold()
    model.script('Use a colour', [question, touch('last'), say('All done.')])
    await session.begin('Build it', [
      touch('good'),
      together(touch('left'), touch('right')),
      { ...touch('late'), hold },
    ])
    await hold.reached
    await session.steer('Use a colour')
    await shell.open(session)
    hold.release()
    await page.getByText('Teal', { exact: true }).click()
    await page.getByRole('button', { name: /^Submit/ }).click()
    await page.getByText('All done.').waitFor()
    await session.idle()
    const whole = await readTexts(workspace)

    await page.locator('[data-chat-flow-kind="steering"]').hover()
    await stepButton(page, '1.4').click()
    await preview.confirm()
    await shell.left(session)
    await expect.poll(() => shell.draft()).toBe('Use a colour')
    await preview.takeBack()
    await expect.poll(() => readTexts(workspace)).toEqual(whole)

    // The second of two parallel calls, by the keyboard.
    await unfoldSteps(page)
    await page.locator('[data-chat-call-id]', { hasText: 'Make right' }).getByRole('button').first().focus()
    await stepButton(page, '1.2').focus()
    await page.keyboard.press('Enter')
    await expect(preview.summary).toContainText('has the earlier steps')
    await preview.confirm()
    const fork = await shell.left(session)
    expect(await readTexts(workspace)).toEqual({ good: 'x' })
    await expect(page.locator('.turn-row')).toContainText('1 file')

    model.script('Go on from here.', [question, say('Painted.')])
    await page.getByRole('button', { name: 'Go on', exact: true }).click()
    await page.getByText('Teal', { exact: true }).click()
    await page.getByRole('button', { name: /^Submit/ }).click()
    await page.getByText('Painted.').waitFor()
    await fork.idle()
    expect(commandsSeen(fork)).toEqual(['ran-good'])

    await unfoldSteps(page)
    await page.locator('[data-chat-call-id]').last().hover()
    await stepButton(page, '2.1').click()
    await expect(preview.summary).toContainText('asks you again')
    await preview.confirm()
    const asking = await shell.left(fork)
    await page.getByText('Crimson', { exact: true }).waitFor()
    const heard = JSON.stringify(model.lastMessages(asking.id))
    expect(heard).toMatch(/make this call again.*Which colour\?/)
    expect(model.lastMessages(asking.id).filter(({ role }) => role === 'tool')).toHaveLength(1)
  },
)

test.describe(() => {
  test.use({ privateDsh: {} })

  test(
    'half a turn outlasts a restart, a compaction and an uninstall',
    { tag: ['@journey', '@long'] },
    async ({ dsh, session, workspace }) => {
      await session.play('Build it', [touch('one'), touch('two'), touch('bad'), say('All done.')])
      const compacted = await restore(session, '/rewind 1.3 --fork')
      await dsh.restart()
      await compacted.play('Correct it', [touch('three'), say('Corrected. '.repeat(300))])
      expect(commandsSeen(compacted)).toEqual(['ran-one', 'ran-three', 'ran-two'])

      expect(await compacted.command('/compact')).toMatchObject({ kind: 'success' })
      const [half] = (await ask(compacted, 'timeline')).turns
      expect(half).toMatchObject({ cutAt: 3, counts: { files: 2 }, steps: [{ files: 1 }, { files: 1 }] })
      const fork = await restore(compacted, '/rewind 1.2 --fork')
      expect(await readTexts(workspace)).toEqual({ one: 'x' })

      await dsh.stop()
      await dsh.uninstall()
      await dsh.start()
      for (const kept of [compacted, fork]) await kept.play('Still there?')
      expect(commandsSeen(fork)).toEqual(['ran-one'])
    },
  )
})

test(
  'a plan that was approved waits for approval again, in plan mode',
  { tag: ['@journey', '@long'] },
  async ({ page, shell, session, workspace, model }) => {
    const plan = call('exit_plan_mode', { plan: '# Paint it\n\nUse teal.' })
    const hold = new Hold()
    const approve = page.getByRole('button', { name: /^Approve/ })
    model.script('Ask me again.', [plan])
    await session.command('/plan')
    await session.begin('Plan it', [bash('echo looking'), { ...plan, hold }, touch('painted'), say('All done.')])
    await shell.open(session)
    hold.release()
    await approve.click()
    await page.getByText('All done.').waitFor()
    await session.idle()

    await unfoldSteps(page)
    await page.locator('[data-chat-call-id]').nth(1).hover()
    await stepButton(page, '1.2').click()
    await new Preview(page).confirm()
    const fork = await shell.left(session)
    await approve.waitFor()
    expect(await readTexts(workspace)).toEqual({})
    expect((await fork.events()).findLast(({ type }) => type === 'plan/mode').data).toMatchObject({ active: true })
  },
)
