// No restore under running work, and no turn under a restore.
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import type { Plan } from '../shared/plan.ts'
import {
  afterNumbered,
  ask,
  Gate,
  numbered,
  playNumbered,
  readTexts,
  refusalOf,
  RELAYED_ENGINE,
  restore,
  rpc,
  setFault,
  typed,
  valueOf,
} from './support/host.ts'
import { bash, call, expect, Hold, readTree, Session, test, write, writeTree } from './support/index.ts'
import { readSidebar } from './support/session.ts'

async function beginHeld(session: Session, prompt: string, ...steps: ReturnType<typeof write>[]) {
  const hold = new Hold()
  // dsh retries an empty answer for 15 s.
  await session.begin(prompt, [...steps, { hold, text: 'Done.' }])
  await hold.reached
  return hold
}

test('a turn in progress refuses a rewind, even before it has written, until it is stopped', async ({
  session,
  workspace,
}) => {
  await session.play('Chat')
  await beginHeld(session, 'Think')

  const { kind, text } = await session.command('/rewind 2')

  expect(kind).toBe('error')
  expect(text).toMatch(/still running: the conversation ".+"\. Wait for it, or stop it with --stop/)
  expect(await session.children()).toEqual([])
  expect((await ask(session, 'timeline')).turns.map(({ running }) => running)).toEqual([false, true])
  await restore(session, '/rewind 2 --stop')
  expect((await session.summary()).running).toBe(false)
  expect(await readTexts(workspace)).toEqual({})
})

for (const [place, folder] of [
  ['the same folder', ''],
  ['a subfolder', 'pkg'],
]) {
  test(`a conversation that runs in ${place} refuses a rewind, by name`, async ({ dsh, session, workspace }) => {
    await writeTree(workspace, { pkg: { directory: true } })
    await session.play('Ours', [write('pkg/a.txt', 'a')])
    const other = await Session.create(dsh, join(workspace, folder))
    await other.rename('The other one')
    const hold = await beginHeld(other, 'Theirs')

    const refusal = refusalOf(await typed(session, '/rewind 1'))

    expect(refusal).toMatchObject({
      code: 'busy',
      running: [{ kind: 'agent', session: other.id, label: 'The other one' }],
    })
    expect(refusal.message).toContain('"The other one"')
    expect(await readTexts(workspace)).toEqual({ 'pkg/a.txt': 'a' })
    hold.release()
    await other.idle()
    await restore(session, '/rewind 1')
    expect(await readTexts(workspace)).toEqual({})
  })
}

test('a background subagent refuses a rewind, and what it wrote after its turn goes back', async ({
  session,
  workspace,
  model,
}) => {
  const hold = new Hold()
  model.script('Write later', [{ ...write('late.txt', 'late'), hold }, bash('printf x > built.txt')])
  await session.play('Delegate', [
    call('subagent', { description: 'Later', prompt: 'Write later', run_in_background: true }),
  ])
  await hold.reached

  expect(refusalOf(await typed(session, '/rewind 1'))).toMatchObject({
    code: 'busy',
    running: [{ kind: 'subagent', session: session.id }],
  })
  hold.release()
  await expect
    .poll(async () => ask(session, 'timeline'))
    .toMatchObject({ turns: [{}, { origin: 'automatic', running: false }], running: [] })
  expect(await readTexts(workspace)).toEqual({ 'late.txt': 'late', 'built.txt': 'x' })

  await restore(session, '/rewind 1 --keep-mine')
  expect(await readTexts(workspace)).toEqual({})
})

test('--stop ends a background subagent, and the turn that its end would start', async ({
  session,
  workspace,
  model,
}) => {
  const hold = new Hold()
  model.script('Work on', [write('early.txt', 'early'), { hold }])
  await session.play('Delegate', [
    call('subagent', { description: 'Work', prompt: 'Work on', run_in_background: true }),
  ])
  await hold.reached

  await restore(session, '/rewind 1 --stop')

  expect(await readTexts(workspace)).toEqual({})
  expect((await ask(session, 'timeline')).running).toEqual([])
  await session.play('Go on')
  expect((await ask(session, 'timeline')).turns).toMatchObject([{ prompt: 'Delegate' }, { turn: 2, prompt: 'Go on' }])
})

test('a dev server leaves the preview working, makes authors unknown, and is stopped with the rewind', async ({
  session,
  workspace,
  model,
}) => {
  const server = await Gate.start()
  const start = call('bash', { command: server.command, description: 'Serve', run_in_background: true })
  await session.play('Serve', [write('app.txt', 'app'), start])
  await server.reached()
  await session.play('Chat')
  await session.command('/rewind')
  await writeTree(workspace, { 'server.log': 'started' })

  const plan = valueOf(await typed<Plan>(session, '/rewind diff 1 --exact'))
  expect(plan.files).toMatchObject([
    { path: 'app.txt', authors: [{ kind: 'tool' }] },
    { path: 'server.log', authors: [{ kind: 'unknown', doubt: 'background' }] },
  ])
  expect(plan.running).toMatchObject([{ kind: 'job', label: server.command }])
  const request = { plan: plan.id, destination: { kind: 'fork' } }
  expect(refusalOf(await rpc(session, 'apply', request)).message).toContain('the background job "cat ')

  expect(await ask(session, 'apply', { ...request, stop: true })).toMatchObject({ outcome: 'complete' })
  expect(await readTexts(workspace)).toEqual({})
  expect((await ask(session, 'timeline')).running).toEqual([])

  await session.play('Go on')
  expect((await ask(session, 'timeline')).turns.map(({ prompt }) => prompt)).toEqual(['Serve', 'Chat', 'Go on'])
  const aboutTheJob = model.lastMessages(session.id).filter(({ text }) => text.includes(server.command))
  expect(aboutTheJob.at(-1).text).toContain('stopped')
})

test('a job is left running through a rewind, and one request stops a command that keeps writing', async ({
  session,
  workspace,
}) => {
  const server = await Gate.start()
  await writeTree(workspace, { a: 'a', b: 'b' })
  await session.play('Serve', [
    call('bash', { command: server.command, description: 'Serve', run_in_background: true }),
  ])
  await server.reached()
  await session.begin('Tidy', [bash('mv a z; rm b; while :; do echo more >> z; sleep 0.2; done')])
  // A file can go in the middle of a read. `toPass` tries again after an error, and `poll` does not.
  await expect(async () => expect((await readTexts(workspace)).z).toContain('more')).toPass()

  const plan = await ask(session, 'plan', { request: { kind: 'rewind', target: 2, keepMine: true } })
  const request = { plan: plan.id, destination: { kind: 'fork' }, stop: true, leaveRunning: [server.command] }
  const { stillRunning } = await ask(session, 'apply', request)

  expect(await readTexts(workspace)).toEqual({ a: 'a', b: 'b' })
  const job = [{ kind: 'job', label: server.command }]
  expect([stillRunning, (await ask(session, 'timeline')).running]).toMatchObject([job, job])
  const again = await ask(session, 'plan', { request: { kind: 'rewind', target: 2 } })
  await ask(session, 'apply', { plan: again.id, destination: { kind: 'here' }, stop: true })
})

test('the end of a job that was left running waits for the next prompt in its conversation', async ({
  session,
  workspace,
  model,
}) => {
  const job = await Gate.start()
  await session.play('Build', [
    write('a.txt', 'a'),
    call('bash', { command: job.command, description: 'Build', run_in_background: true }),
  ])
  await job.reached()
  const fork = await restore(session, '/rewind 1 --leave-running')

  job.open()
  await expect.poll(async () => (await ask(session, 'timeline')).running).toEqual([])
  await session.idle()
  const news = () => model.lastMessages(session.id).filter(({ text }) => /background job \S+ .*finished/.test(text))
  expect([news(), (await ask(session, 'timeline')).turns.length]).toEqual([[], 1])

  await session.play('How did it go?')
  expect(news()).toHaveLength(1)
  expect((await ask(session, 'timeline')).turns.map(({ prompt }) => prompt)).toEqual(['Build', 'How did it go?'])
  await restore(fork, '/redo')
  expect(await readTexts(workspace)).toEqual({ 'a.txt': 'a' })
})

test(
  'a database that a job has open is named, and goes back with --stop',
  { tag: '@sandbox' },
  async ({ session, workspace }) => {
    const database = new DatabaseSync(join(workspace, 'dev.db'))
    database.exec('CREATE TABLE notes (n)')
    database.close()
    await writeTree(workspace, {
      'server.cjs': `const db = new (require('node:sqlite').DatabaseSync)('dev.db')
      db.exec('PRAGMA journal_mode = WAL; INSERT INTO notes VALUES (1)')
      setInterval(() => db, 1000)`,
    })
    const before = await readTree(workspace)
    const command = `${process.execPath} server.cjs`
    await session.play('Serve', [call('bash', { command, description: 'Serve', run_in_background: true })])
    await expect
      .poll(async () => (await session.command('/rewind diff 1 --exact')).text)
      .toMatch(/dev\.db \(open in .*pid \d+/)

    await restore(session, '/rewind 1 --exact --stop')

    expect(await readTree(workspace)).toEqual(before)
  },
)

test.describe('during a restore', () => {
  test.use({ privateDsh: { settings: { command: RELAYED_ENGINE } } })

  test('a save after the fork refuses the rewind, and the fork is put away', async ({ dsh, session, workspace }) => {
    await playNumbered(session, 1, 2)
    const fault = await setFault(dsh, { call: 'write', action: 'stall' })
    const rewinding = typed(session, '/rewind 2')
    await fault.struck()
    await writeTree(workspace, { 'state.txt': 'saved just now' })
    await fault.clear()

    expect(refusalOf(await rewinding).code).toBe('plan-stale')

    expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1, 2), 'state.txt': 'saved just now' })
    const [fork] = await session.children()
    expect((await readSidebar(dsh)).archived).toEqual([fork.id])
    expect((await ask(session, 'timeline')).branches).toHaveLength(1)
  })

  test('a new turn waits, and a prompt that is stopped meanwhile is not lost', async ({
    dsh,
    session,
    workspace,
    model,
  }) => {
    await playNumbered(session, 1, 2)
    const waiting = await Session.create(dsh, workspace)
    const stopped = await Session.create(dsh, workspace)
    const fault = await setFault(dsh, { call: 'write', action: 'stall' })
    const rewound = restore(session, '/rewind 2')
    await fault.struck()

    await waiting.begin('Look', [bash('cp state.txt seen.txt')])
    await stopped.begin('Keep me', [numbered(3)])
    await stopped.stop()
    expect(model.requests.filter(({ sessionId }) => sessionId !== session.id)).toEqual([])
    await fault.clear()
    await rewound
    await waiting.idle()

    expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1), 'seen.txt': '1' })
    await stopped.play('And this')
    expect(model.lastPrompts(stopped.id)).toEqual(['Keep me', 'And this'])
  })
})
