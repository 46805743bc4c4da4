// Whatever fails, no point is false, and no change of the agent's is taken for the user's.
import { readdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { write } from './chat.ts'
import { test } from './test-host.ts'
import { afterNumbered, readTexts, refusalOf } from './values.ts'

const states = async (chat) => (await chat.ask('timeline')).turns.map(({ state }) => state)
const unknown = [{ kind: 'unknown', doubt: 'no-capture' }]

test('a turn whose capture failed has no point, says why, and borrows no other', async ({ host, chat, workspace }) => {
  await chat.playNumbered(1)
  await host.load({ minFreeBytes: 2 ** 52 })
  await chat.playNumbered(2)
  const noPoint = { code: 'no-point', turn: 2, cause: expect.stringMatching(/free/i) }
  expect(refusalOf(await chat.typed('/rewind 2'))).toMatchObject(noPoint)
  await host.load()
  await chat.playNumbered(3)

  expect(refusalOf(await chat.typed('/rewind 2'))).toMatchObject(noPoint)
  expect(await states(chat)).toEqual(['complete', 'failed', 'complete'])
  await chat.restore('/rewind 2 --conversation')
  expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2, 3))
  await chat.restore('/rewind 3')
  expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2))
})

test('a damaged store does not stop the agent', async ({ host, chat, workspace }) => {
  await chat.playNumbered(1)
  await host.unload()
  for (const entry of await readdir(host.dataDir, { recursive: true, withFileTypes: true })) {
    if (entry.isFile() && /\.(db|sqlite)/.test(entry.name))
      await writeFile(join(entry.parentPath, entry.name), 'garbage'.repeat(2000))
  }
  await host.load()

  await chat.playNumbered(2)

  expect(refusalOf(await chat.typed('/rewind 1')).code).toBe('store-damaged')
  expect(refusalOf(await chat.typed('/rewind 2')).code).toBe('no-point')
  expect(await chat.command('/rewind doctor')).toEqual({ kind: 'error', text: expect.stringContaining('damage:') })
  expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2))
})

test("a capture that outlasts the limit never stores the tool's edit as before", async ({
  host,
  chat,
  relay,
  workspace,
}) => {
  await host.load({ timeoutMs: 2500 })
  const capture = relay.stall('capture')
  await chat.playNumbered(1)
  capture.release()
  await chat.playNumbered(2)

  const refusal = refusalOf(await chat.typed('/rewind 1'))
  expect(refusal).toMatchObject({ code: 'no-point', cause: expect.stringContaining('timeoutMs') })
  await host.load()
  expect(await states(chat)).toEqual(['failed', 'complete'])
  await chat.restore('/rewind 2')
  expect(await readTexts(workspace)).toEqual(afterNumbered(1))
})

test('a turn whose prompt a fork sends too keeps its point, and neither has failed', async ({
  host,
  chat,
  workspace,
}) => {
  await chat.playNumbered(1, 2)
  const fork = chat.branch(1)
  await writeTree(workspace, { 'mine.txt': 'mine' })

  await fork.begin('Turn 2', chat.turns[1].key)
  await fork.use('printf x > fork.txt')
  await fork.end()

  expect(host.warnings).toEqual([])
  expect([await states(chat), await states(fork)]).toEqual(Array(2).fill(['complete', 'complete']))
  expect(await fork.authors(2)).toMatchObject({ 'fork.txt': [{ kind: 'command' }], 'mine.txt': [{ kind: 'outside' }] })
  await chat.restore('/rewind 2 --keep-mine')
  expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1), 'mine.txt': 'mine' })
})

test('a command keeps its changes although the engine dies as it begins', async ({ chat, relay }) => {
  await chat.begin('Build')
  relay.kill('begin')
  await chat.use('printf x > built.txt')
  await chat.end()

  expect(await chat.authors()).toMatchObject({ 'built.txt': [{ kind: 'command' }] })
})

test.for([
  ['begin', 'printf x > a.txt'],
  ['declare', write('a.txt', 'x')],
])('what a tool changes after a failed %s has an unknown author', async ([call, tool], { chat, relay, workspace }) => {
  await chat.begin('Work')
  const mend = relay.refuse(call)
  await chat.use(tool)
  await chat.recorder.settled()
  mend()
  await chat.end()
  await chat.play('Chat')
  await writeTree(workspace, { 'mine.txt': 'mine' })

  expect(await chat.authors()).toEqual({ 'a.txt': unknown, 'mine.txt': [{ kind: 'outside' }] })
})

test.for(['a preview', 'another conversation'])(
  'a command that the store never heard of is not taken for the user by %s',
  async (first, { host, chat, relay }) => {
    await chat.begin('Build')
    const mend = relay.refuse('begin')
    await chat.use('printf x > built.txt')
    expect(chat.recorder.failure, 'what requireCapture reads').toBe('The store is locked.')
    await chat.end()
    mend()

    if (first !== 'a preview') await host.chat().play('Chat')

    expect(await chat.authors()).toEqual({ 'built.txt': unknown })
    expect(host.warnings).toEqual(['The author of some changes will be unknown. The store is locked.'])
  },
)

test('with a limit on the store the oldest turns go, and a named point stays', async ({ host, chat, workspace }) => {
  await host.load({ maxStoreBytes: 3_000_000 })
  await chat.playNumbered(1)
  await chat.command('/rewind mark early')
  for (const turn of [2, 3, 4, 5, 6]) await chat.play(`Turn ${turn}`, 'head -c 900000 /dev/urandom > noise')

  expect(await states(chat)).toMatchObject({ 1: 'missing', 5: 'complete' })
  await chat.restore('/rewind early --exact')
  expect(await readTexts(workspace)).toEqual(afterNumbered(1))
})
