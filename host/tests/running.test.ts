// Restores while a command or a background job runs.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import type { Chat } from './chat.ts'
import { test, type TestHost } from './test-host.ts'
import { afterNumbered, readTexts, refusalOf, valueOf } from './values.ts'

const FORK = { kind: 'fork' }
const preview = (chat: Chat, target: number, options = {}) =>
  chat.ask('plan', { request: { kind: 'rewind', target, ...options } })
const labels = (host: TestHost) => host.harness.running().map(({ label }) => label)

/** Starts a turn whose command appends to `log` and makes numbered files, until it is stopped. */
async function keepWriting(host: TestHost, chat: Chat) {
  await chat.begin('Write')
  const activity = chat.recorder.startTool({ writes: 'command', label: 'write', bySubagent: false })
  await chat.recorder.settled()
  const script =
    'trap "echo > part-999; exit" TERM; while :; do echo b | tee -a log > part-$((n += 1)); echo; sleep 0.3; done'
  const command = spawn('sh', ['-c', script], { cwd: chat.workspace })
  const closed = once(command, 'close')
  onTestFinished(() => void command.kill())
  await once(command.stdout, 'data')
  host.run(chat, { id: chat.id, kind: 'agent', label: chat.title }, async () => {
    command.kill()
    await closed
    chat.recorder.finish(activity)
  })
}

test('commands go back while a job runs, and the jobs that are left go on through the fork', async ({
  host,
  chat,
  workspace,
}) => {
  await writeTree(workspace, { a: 'a', b: 'b' })
  await chat.begin('Serve')
  host.run(chat, { id: 'server', kind: 'job', label: 'npm run dev' })
  host.run(chat, { id: 'tests', kind: 'job', label: 'npm test' })
  await chat.end()
  await chat.play('Tidy', 'mv a z; rm b')
  const plan = await preview(chat, 2, { keepMine: true })
  const request = { plan: plan.id, destination: FORK, leaveRunning: ['npm run dev'] }

  expect(refusalOf(await chat.rpc('apply', request))).toMatchObject({ code: 'busy', running: [{ label: 'npm test' }] })
  const applied = await chat.ask('apply', { ...request, stop: true })

  expect([await readTexts(workspace), labels(host)]).toEqual([{ a: 'a', b: 'b' }, ['npm run dev']])
  expect(applied.stillRunning).toMatchObject([{ label: 'npm run dev' }])

  const fork = host.chats.get(applied.session)
  await fork.play('Again', 'rm a')
  await writeTree(workspace, { built: 'by the job' })
  expect((await fork.command('/rewind diff 2')).text).toContain('Changed while `npm run dev` ran (1):\n  built')
  expect((await fork.command('/rewind 2')).text).toContain('--leave-running lets background jobs go on')
  const { text } = await fork.command('/rewind 2 --files --keep-mine --leave-running')
  expect(text).toContain('Not stopped, and may go on changing files: the background job "npm run dev".')
  expect(await readTexts(workspace)).toEqual({ a: 'a', b: 'b', built: 'by the job' })

  const before = (await chat.ask('timeline')).turns
  host.ended('server')
  await host.listeners.recorders.settled(chat)
  expect((await chat.ask('timeline')).turns).toEqual(before)
})

test.for([{ left: [] }, { left: ['npm run dev'] }])(
  'a job that starts just before the write refuses it, unless it is among $left',
  async ({ left }, { host, chat, relay, workspace }) => {
    await chat.playNumbered(1)
    for (const label of left) host.run(chat, { id: label, kind: 'job', label })
    const request = { plan: (await preview(chat, 1)).id, destination: FORK, leaveRunning: left }
    const prepare = relay.stall('prepare')
    const applying = chat.rpc('apply', request)
    await prepare.struck
    host.run(chat, { id: 'build', kind: 'job', label: 'make' })
    await host.listeners.leases.admit('build', new AbortController().signal)
    prepare.release()

    expect(refusalOf(await applying)).toMatchObject({ code: 'busy', running: [{ label: 'make' }] })
    expect([await readTexts(workspace), host.chats.size]).toEqual([afterNumbered(1), 1])
    expect((await chat.ask('timeline')).unfinished).toBeUndefined()
  },
)

test.for(['browser', 'typed', 'expected', 'service'])(
  'one %s request stops a command that keeps writing, and takes all of it back',
  async (way, { host, chat, workspace }) => {
    await writeTree(workspace, { log: 'a\n' })
    await keepWriting(host, chat)
    const plan = await preview(chat, 1, { keepMine: way === 'browser' })
    expect(plan.files.slice(0, 2)).toMatchObject([{ path: 'log', selected: true }, { path: 'part-1' }])

    const result = await {
      browser: () => chat.rpc('apply', { plan: plan.id, destination: { kind: 'here' }, stop: true }),
      typed: () => chat.typed('/rewind 1 --stop'),
      expected: () => chat.typed(`/rewind 1 --stop --expect ${plan.id}`),
      service: () => host.entries.service.apply(chat.id, plan.id, FORK, { stop: true }),
    }[way]()

    expect([valueOf(result).outcome, await readTexts(workspace)]).toEqual(['complete', { log: 'a\n' }])
  },
)

test.for([{}, { exact: true }])(
  'a file that is saved while the preview is open is not removed by the stop: %o',
  async (options, { host, chat, workspace }) => {
    await writeTree(workspace, { log: 'a\n' })
    await keepWriting(host, chat)
    const plan = await preview(chat, 1, options)
    await writeTree(workspace, { notes: 'mine' })

    const { changed, refreshed } = refusalOf(await chat.rpc('apply', { plan: plan.id, destination: FORK, stop: true }))
    await chat.ask('apply', { plan: refreshed.plan.id, destination: FORK, selection: refreshed.selection })

    expect([changed, await readTexts(workspace)]).toEqual([[{ path: 'notes' }], { log: 'a\n', notes: 'mine' }])
  },
)

test("after a stop, a change of the user's is shown before it is replaced, with the choices kept", async ({
  host,
  chat,
  workspace,
}) => {
  await chat.playNumbered(1)
  await chat.begin('Think')
  const plan = await preview(chat, 1, { exact: true })
  await writeTree(workspace, { '0.txt': 'mine' })

  const request = { plan: plan.id, destination: FORK, selection: { exclude: [0] }, stop: true }
  const { code, changed, refreshed } = refusalOf(await chat.rpc('apply', request))

  expect([code, changed, labels(host), host.chats.size]).toEqual(['plan-stale', [{ path: '0.txt' }], [], 1])
  expect(refreshed).toMatchObject({ news: [0], selection: { exclude: [1] }, plan: { running: [] } })
  await chat.ask('apply', { plan: refreshed.plan.id, destination: FORK, selection: refreshed.selection })
  expect(await readTexts(workspace)).toEqual({ '1.txt': '1' })
})

test.for([false, true])(
  "another tab's turn refreshes the preview (stop: %s)",
  async (stop, { host, chat, workspace }) => {
    await writeTree(workspace, { kept: 'kept' })
    await chat.playNumbered(1)
    const plan = await preview(chat, 1)
    await chat.play('Delete', 'rm kept')

    const { code, refreshed } = refusalOf(await chat.rpc('apply', { plan: plan.id, destination: FORK, stop }))

    expect([code, host.chats.size]).toEqual(['plan-stale', 1])
    await chat.ask('apply', { plan: refreshed.plan.id, destination: FORK, stop })
    expect(await readTexts(workspace)).toEqual({ kept: 'kept' })
  },
)

test('the turn that a stopped job wakes asks nothing again', async ({ host, chat, workspace }) => {
  await chat.playNumbered(1)
  host.run(chat, { id: 'server', kind: 'job', label: 'serve' }, async () => {
    await chat.begin('The job has ended')
    chat.turns.at(-1).origin = 'automatic'
  })

  await chat.ask('apply', { plan: (await preview(chat, 1)).id, destination: FORK, stop: true })

  expect([await readTexts(workspace), labels(host)]).toEqual([{}, []])
})

test.for([false, true])(
  'a second confirmation is a repeat only until work goes on (stop: %s)',
  async (stop, { host, chat, workspace }) => {
    await chat.playNumbered(1, 2)
    const request = { plan: (await preview(chat, 2)).id, destination: FORK, stop }
    const { session } = await chat.ask('apply', request)

    expect(await chat.ask('apply', request)).toMatchObject({ session, repeated: true })
    await host.chats.get(session).playNumbered(3)
    expect(refusalOf(await chat.rpc('apply', request)).code).toBe('plan-stale')

    expect([await readTexts(workspace), host.chats.size, host.announced.length]).toEqual([afterNumbered(1, 3), 2, 1])
  },
)

test('a rewind of the conversation alone says that the agent goes on, and can stop it', async ({
  host,
  chat,
  workspace,
}) => {
  await chat.playNumbered(1)
  await chat.begin('Work')
  await appendFile(join(workspace, '1.txt'), '!')

  expect(await preview(chat, 1, { conversationOnly: true })).toMatchObject({
    running: [],
    stillRunning: [{ kind: 'agent' }],
  })
  expect((await chat.command('/rewind 1 --conversation')).text).toContain(
    'may go on changing files: the conversation "Chat 1"',
  )
  expect(labels(host)).toEqual(['Chat 1'])

  expect(valueOf(await chat.typed('/rewind 2 --conversation --stop')).stillRunning).toBeUndefined()
  expect([labels(host), await readTexts(workspace)]).toEqual([[], { '1.txt': '1!', 'state.txt': '1' }])
})
