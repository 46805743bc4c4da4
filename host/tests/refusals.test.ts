// A refusal means that nothing changed, and names its true cause.
import { expect, vi } from 'vitest'
import { test } from './test-host.ts'
import { afterNumbered, readTexts, refusalOf, valueOf } from './values.ts'

const LIMIT = { timeoutMs: 1500 }
const cancelled = (relay, call: string) =>
  expect.poll(() => relay.sent.slice(relay.sent.lastIndexOf(call)), { timeout: 20_000 }).toContain('cancel')

test('what the engine did although its time was up is reported as done', async ({ host, chat, relay }) => {
  await chat.playNumbered(1)
  await host.load(LIMIT)
  const requests = {
    purge: () => chat.rpc('purge', { path: '1.txt' }),
    gc: () => chat.rpc('gc'),
    delete: () => chat.rpc('delete', { target: chat.id }),
    capture: () => chat.rpc('mark', { name: 'late' }),
  }

  for (const [call, request] of Object.entries(requests)) {
    const answer = relay.stall(call, { onAnswer: true })
    const result = request()
    await answer.struck
    await cancelled(relay, call)
    answer.release()
    expect(await result, call).toMatchObject({ ok: true })
  }

  expect(await chat.ask('timeline')).toMatchObject({ turns: [{ state: 'missing' }], marks: [{ name: 'late' }] })
})

test('a deletion is refused for its time limit only if the points are still there', async ({ host, chat, relay }) => {
  await chat.playNumbered(1)
  await host.load(LIMIT)
  const request = relay.stall('delete')
  const deleting = chat.rpc('delete', { target: chat.id })
  await request.struck
  process.kill(relay.engines.at(-1).pid, 'SIGSTOP')
  request.release()
  await cancelled(relay, 'delete')
  process.kill(relay.engines.at(-1).pid, 'SIGCONT')

  // The engine reads the request and its cancel together, so either may win.
  const outcome = [(await deleting).refusal?.code, (await chat.ask('timeline')).turns[0].state]
  expect([
    ['timeout', 'complete'],
    [undefined, 'missing'],
  ]).toContainEqual(outcome)
})

test('a purge that the engine died in is unfinished, and no refusal', async ({ host, chat, relay }) => {
  await chat.playNumbered(1)
  relay.kill('purge', { onAnswer: true })

  expect(await host.headless('/rewind purge 1.txt')).toMatchObject({
    exit: 1,
    text: expect.stringMatching(/^This did not finish, so run it again\. The engine stopped.*may have been removed\.$/),
  })
})

test('a rewind whose time was up as it was journalled leaves nothing to recover', async ({
  host,
  chat,
  relay,
  workspace,
}) => {
  await chat.playNumbered(1)
  await host.load(LIMIT)
  const answer = relay.stall('prepare', { onAnswer: true })
  const rewinding = chat.typed('/rewind 1')
  await answer.struck
  await cancelled(relay, 'prepare')
  answer.release()

  expect(refusalOf(await rewinding).code).toBe('timeout')
  expect([host.chats.size, await readTexts(workspace)]).toEqual([1, afterNumbered(1)])
  await chat.restore('/rewind 1')
})

test('a fork that the store cannot register is never made', async ({ host, chat, relay, workspace }) => {
  await chat.playNumbered(1, 2)
  const mend = relay.refuse('register')

  expect(refusalOf(await chat.typed('/rewind 2')).code).toBe('store-failed')

  expect([host.chats.size, await readTexts(workspace)]).toEqual([1, afterNumbered(1, 2)])
  mend()
  await chat.restore('/rewind 2')
})

test('a fork that dsh made only in part is put away', async ({ host, chat, workspace }) => {
  await chat.playNumbered(1, 2)
  vi.spyOn(host.harness.forks, 'create').mockImplementationOnce(async (_source, _key, id) => {
    chat.branch(1, id)
    throw new Error('its log could not be flushed')
  })

  expect(refusalOf(await chat.typed('/rewind 2')).code).toBe('cannot-fork')

  const { branches, unfinished } = await chat.ask('timeline')
  expect([branches.length, unfinished, await readTexts(workspace)]).toEqual([1, undefined, afterNumbered(1, 2)])
})

test("a bug is called one, and only the system's errors are about files", async ({ host, chat }) => {
  const read = vi.spyOn(host.harness.conversations, 'read')

  read.mockImplementationOnce(async () => undefined.turns)
  expect(refusalOf(await host.entries.service.points(chat))).toMatchObject({
    code: 'internal',
    message: expect.stringMatching(/^The plugin hit a bug \(TypeError: .*refusals\.test\.ts.*please report it\.$/),
  })
  read.mockImplementationOnce(() => readTexts('/nowhere'))
  expect(refusalOf(await chat.rpc('timeline')).code).toBe('io')
  expect(valueOf(await host.entries.service.points(chat))).toEqual([])
})
