// What a new attempt is given: steering messages, a note, an account, and the subagents of the turns that stay.
import { ask, readTexts, restore } from './support/host.ts'
import { bash, call, expect, Hold, say, Session, test, writeTree } from './support/index.ts'
import { Preview } from './support/preview.ts'

test('a retry tells the model the steering, the note and the edited account', async ({
  dsh,
  page,
  shell,
  session,
  workspace,
  model,
}) => {
  const heard = ({ id }: Session) =>
    model
      .lastMessages(id)
      .map(({ text }) => text)
      .join('\n')
  await writeTree(workspace, { '.env': 'PASSWORD=swordfish\n' })
  const hold = new Hold()
  const failing = bash('echo wrong > a.txt; cut -d= -f2 .e*; echo "2 tests failed"; exit 3')
  await shell.open(session)
  await session.begin('Mend it', [{ ...failing, hold }, bash('ls'), say('I gave up.')])
  await hold.reached
  const content = [{ type: 'text', text: 'Leave the tests alone' }]
  await dsh.api('session.prompt', { sessionId: session.id, mode: 'steer', content })
  hold.release()
  await session.idle()
  await page.getByRole('tab', { name: 'Timeline' }).click()
  await expect(page.locator('.timeline-steering')).toHaveText('You: Leave the tests alone')
  await page.getByRole('tab', { name: 'Chat' }).click()

  model.script('Mend it', [])
  const preview = new Preview(page)
  await page.getByRole('button', { name: /^Retry/ }).click()
  await preview.dialog.getByRole('textbox', { name: /^Note/ }).fill('Use a map')
  await preview.dialog.getByRole('checkbox', { name: /^Add what/ }).check()
  const account = preview.dialog.getByRole('textbox', { name: /^Account/ })
  await expect(account).toHaveValue(/a\.txt \+1.*exit code 3.*left out[^\n]*\n2 tests failed.*I gave up\.$/s)
  await account.fill((await account.inputValue()).replace('I gave up.', 'Edited.'))
  await preview.confirm('Retry')
  const fork = await shell.left(session)
  await expect.poll(() => model.requests.at(-1).sessionId).toBe(fork.id)
  await fork.idle()
  expect(heard(fork)).toMatch(/Mend it.*Leave the tests alone.*2 tests failed.*Edited\..*Use a map/s)
  expect(heard(fork)).not.toMatch(/swordfish|I gave up/)
  await expect.poll(async () => (await fork.summary()).projections.values.title).toMatch(/Mend it$/)

  await expect(page.locator('.banner')).toContainText('Retried turn 1')
  await expect(page.locator('.turn-lesson')).toHaveText([/Use a map/, /account/])

  const again = await restore(fork, '/rewind retry')
  await expect.poll(() => model.requests.at(-1).sessionId).toBe(again.id)
  await again.idle()
  expect(heard(again).match(/Mend it|Leave the tests alone|Use a map|tests failed/g)).toEqual([
    'Mend it',
    'Leave the tests alone',
    'Use a map',
  ])
})

test.describe('with a dsh of its own', () => {
  test.use({ privateDsh: {} })

  test(
    'an unsent note moves on, and a job that a rewind stopped is told of after a restart',
    { tag: '@long' },
    async ({ dsh, page, shell, session, model }) => {
      test.slow()
      const serve = call('bash', { command: 'sleep 600', description: 'Serve', run_in_background: true })
      await session.play('Serve', [serve, serve])
      await session.play('Build', [bash('echo a > a'), bash('echo b > b'), bash('echo c > c')])
      const first = await restore(session, '/rewind 2.3 --fork --stop --note Gently --account')
      await shell.open(first)
      await expect(page.locator('.banner')).toContainText(/Your note goes.*Gently.*account/)

      const preview = new Preview(page)
      await page.getByRole('button', { name: 'Rewind to before turn 2' }).click()
      await expect(preview.dialog.getByRole('textbox', { name: /^Note/ })).toHaveValue('Gently')
      await expect(preview.dialog.getByRole('textbox', { name: /^Account/ })).toHaveValue(/- c \+1/)
      await preview.confirm()
      const second = await shell.left(first)
      await dsh.restart()
      await second.play('Again')
      await second.play('And again')
      const heard = model
        .lastMessages(second.id)
        .map(({ text }) => text)
        .join('\n')
      expect(heard.match(/Gently|- c \+1|no longer runs/g)).toEqual([
        '- c +1',
        'Gently',
        'no longer runs',
        'no longer runs',
      ])
    },
  )
})

test(
  'a note and the subagents of a fork outlast a restart, and a fork of that fork has them too',
  { tag: '@long' },
  async ({ createDsh, workspace, model }) => {
    test.slow()
    const dsh = await createDsh()
    await dsh.start()
    const session = await Session.create(dsh, workspace)
    const heard = (id: string) =>
      model
        .lastMessages(id)
        .map(({ text }) => text)
        .join('\n')
    const worker = (job: string) =>
      model.requests.findLast(({ messages }) =>
        messages.some(({ role, text }) => role === 'user' && text.trim() === job),
      ).sessionId
    /** Plays a turn that gives a subagent a job, and waits until the parent has heard of its end. */
    async function delegate(parent: Session, job: string, step: ReturnType<typeof call>) {
      const ends = async () => {
        const queued = (await parent.events()).flatMap(({ data }) => data.inserted ?? [])
        return new Set(queued.filter(({ source }) => source.kind === 'subagent-settled').map(({ id }) => id)).size
      }
      const before = await ends()
      model.script(job, [bash(`echo ${job} >> jobs`)])
      await parent.play(`Hand out ${job}`, [step])
      await expect.poll(ends).toBeGreaterThan(before)
      await parent.idle()
      return worker(job)
    }
    const turnOf = async (of: Session, job: string) =>
      new RegExp(`(\\d+) .*Hand out ${job}`).exec((await of.command('/rewind')).text)[1]
    const start = (job: string) => call('subagent', { description: 'helper', prompt: job, run_in_background: true })
    const original = await delegate(session, 'first', start('first'))
    const idArgument = dsh.line === '0.1.0' ? 'subagent_id' : 'agent_id'
    const more = (parent: Session, job: string, id = original) =>
      delegate(parent, job, call('send_message', { [idArgument]: id, message: job }))
    await more(session, 'dropped')
    const late = await delegate(session, 'late', start('late'))

    async function rewindWith(note: string, request: object) {
      const { id: plan } = await ask(session, 'plan', { request: { kind: 'rewind', ...request } })
      return new Session(dsh, (await ask(session, 'apply', { plan, destination: { kind: 'fork' }, note })).session)
    }
    const blank = await rewindWith('From the top', { target: 1, conversationOnly: true })
    const fork = await rewindWith('Mind the cache', { target: await turnOf(session, 'dropped') })
    await dsh.restart()
    const copy = await more(fork, 'second')
    expect(heard(copy)).not.toContain('dropped')
    expect(heard(copy)).toMatch(new RegExp(`first.*second.*${fork.id}`, 's'))
    await fork.play('List', [call('list_agents', {})])
    expect(model.lastMessages(fork.id).at(-1).text).toContain(copy)
    expect([heard(fork.id).match(/Mind the cache/g).length, heard(fork.id).includes(late)]).toEqual([1, false])

    await more(fork, 'undone')
    const next = await restore(fork, `/rewind ${await turnOf(fork, 'undone')}`)
    const nextCopy = await more(next, 'third', copy)
    expect(heard(nextCopy)).toMatch(/first.*second.*third/s)
    expect([new Set([original, copy, nextCopy]).size, await readTexts(workspace)]).toEqual([
      3,
      { jobs: 'first\nsecond\nthird\n' },
    ])

    await blank.play('Begin')
    await dsh.restart()
    await blank.play('Go on')
    expect(heard(blank.id)).toMatch(/Begin.*From the top.*Go on/s)
    expect(await more(session, 'own')).toBe(original)

    // This cut falls while the subagent is at work.
    const hold = new Hold()
    model.script('slow', [{ ...bash('true'), hold }])
    await session.play('Start slow work', [start('slow')])
    await hold.reached
    const busy = worker('slow')
    await session.play('Hand out nothing')
    const cut = await restore(session, `/rewind ${await turnOf(session, 'nothing')} --conversation`)
    await session.stop()
    const resumed = await more(cut, 'resumed', busy)
    expect([heard(resumed), heard(cut.id)]).toEqual([
      expect.stringMatching(/slow.*resumed/s),
      expect.stringContaining('still at work'),
    ])
    hold.release()
  },
)
