import { randomBytes } from 'node:crypto'
import { appendFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, vi } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { type Chat, write } from './chat.ts'
import { test, type TestHost } from './test-host.ts'
import { readTexts } from './values.ts'

const TICK_MS = 10
/** Long enough for a save that is not wanted to show. */
const manyTicks = () => sleep(60 * TICK_MS)

/** Follows saves at a quicker pace than the host does. */
async function follow(host: TestHost, chat: Chat) {
  const engine = host.otherEngine()
  await engine.hold(chat, 'followSaves', { tickMs: TICK_MS })
  return () => engine.call(chat, 'revision', {})
}

const versionsOf = (chat: Chat, path: string) => chat.ask('fileHistory', { path })

/** Saves a file, and waits until a point has it. */
async function save(chat: Chat, path: string, content: string | Buffer) {
  const known = (await versionsOf(chat, path)).length
  await writeFile(join(chat.workspace, path), content)
  await vi.waitFor(async () => expect(await versionsOf(chat, path)).toHaveLength(known + 1), { timeout: 30_000 })
}

test('a search finds the save that broke it', async ({ host, chat }) => {
  await chat.play('Write', write('a.txt', 'agent\n'))
  await follow(host, chat)
  for (const content of ['one\n', 'bug\n', 'bug and more\n']) await save(chat, 'a.txt', content)
  const { value } = await host.entries.service.bisect(chat.id, '! grep -q bug a.txt')
  const [one, bug] = (await versionsOf(chat, 'a.txt')).slice(-3)
  expect(value).toMatchObject({ good: { point: one.to }, bad: { point: bug.to, isSave: true }, suspects: [] })
  expect(value.turn).toBeUndefined()
})

test('each save between turns is a version that can be restored, unless the setting is off', async ({
  host,
  chat,
  workspace,
}) => {
  await host.load({ captureSaves: true })
  await chat.play('Write', write('a.txt', 'agent\n'))
  for (const content of ['one\n', 'two\n']) await save(chat, 'a.txt', content)

  const [, first, second] = await versionsOf(chat, 'a.txt')
  expect([first.author, second.author]).toEqual([{ kind: 'outside' }, { kind: 'outside' }])
  await chat.restore(`/rewind ${first.to} --files --exact --path a.txt`)
  expect(await readTexts(workspace)).toEqual({ 'a.txt': 'one\n' })

  await host.load({ captureSaves: false })
  await chat.play('Talk')
  const before = await versionsOf(chat, 'a.txt')
  await writeTree(workspace, { 'a.txt': 'three\n' })
  await sleep(3000)
  expect(await versionsOf(chat, 'a.txt')).toEqual(before)
})

test('saves change no author, no merge, no stop of the timeline and no Redo', async ({ host, chat, workspace }) => {
  const lines = (first, last) => `${first}\n${'same\n'.repeat(5)}${last}\n`
  await writeTree(workspace, { 'a.txt': lines('old', 'old') })
  await chat.play('Change', write('a.txt', lines('agent', 'old')))
  await follow(host, chat)
  // Merged by itself, the first save would conflict with taking the agent's line out.
  await save(chat, 'a.txt', lines('tried', 'old'))
  await save(chat, 'a.txt', lines('agent', 'mine'))
  await chat.play('Add', 'echo b > b.txt')

  const { turns, marks } = await chat.ask('timeline')
  expect([turns.map(({ outside }) => outside?.files), marks]).toEqual([[undefined, 1], []])
  expect(await chat.authors()).toMatchObject({
    'a.txt': [{ kind: 'tool' }, { kind: 'outside' }],
    'b.txt': [{ kind: 'command' }],
  })

  const fork = await chat.restore('/rewind 1')
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines('old', 'mine') })
  await save(fork, 'c.txt', 'c\n')
  expect(await fork.restore('/redo')).toBe(chat)
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines('agent', 'mine'), 'b.txt': 'b\n', 'c.txt': 'c\n' })
})

test('ignored files, logs, databases, restores and a working agent make no save', async ({ host, chat, workspace }) => {
  chat.byHand('git init -q')
  await writeTree(workspace, { '.gitignore': 'cache/\n', '.filesnapignore': 'secret\n', 'cache/a': '1' })
  using database = new DatabaseSync(join(workspace, 'data'))
  database.exec('PRAGMA journal_mode = WAL; CREATE TABLE visits (at)')
  await chat.play('Write', write('a.txt', 'a\n'))
  await chat.restore('/rewind 1 --files')
  const revision = await follow(host, chat)
  const before = await revision()

  await writeTree(workspace, { 'cache/a': '2', secret: 'key' })
  await appendFile(join(workspace, 'server.log'), 'GET /\n')
  database.exec('INSERT INTO visits VALUES (1); PRAGMA wal_checkpoint')
  await manyTicks()
  expect(await revision()).toBe(before)

  await chat.begin('Think')
  await chat.recorder.settled()
  const inTurn = await revision()
  await writeTree(workspace, { 'mine.txt': '1' })
  await manyTicks()
  expect(await revision()).toBe(inTurn)
  await chat.end()
  await save(chat, 'mine.txt', '2')
})

test('a job that starts after a save is as doubtful an author as without it', async ({ host, chat }) => {
  await chat.play('Talk')
  await follow(host, chat)
  await save(chat, 'mine.txt', '1')
  host.run(chat, { id: 'job', kind: 'job', label: 'serve' })
  await chat.recorder.settled()
  await save(chat, 'built.txt', '1')
  expect((await chat.authors())['built.txt']).toEqual([{ kind: 'unknown', doubt: 'background' }])
})

test('the size limit takes saves before any turn, and the authors stay known', async ({ host, chat }) => {
  await host.load({ maxStoreBytes: 3_000_000 })
  await chat.play('First', write('a.txt', 'a'))
  await follow(host, chat)
  for (let count = 0; count < 4; count++) await save(chat, 'picture.png', randomBytes(1_000_000))
  await save(chat, 'picture.png', 'small')
  await chat.play('Second', write('b.txt', 'b'))

  expect((await chat.ask('timeline')).turns.map(({ state }) => state)).toEqual(['complete', 'complete'])
  const versions = await versionsOf(chat, 'picture.png')
  expect(versions.length).toBeLessThan(5)
  expect(versions.map(({ author }) => author)).toEqual(versions.map(() => ({ kind: 'outside' })))
  expect((await chat.authors())['picture.png']).toEqual([{ kind: 'outside' }])
})

test('a purge reaches saves, and they go with the last conversation', async ({ host, chat }) => {
  await chat.play('Talk')
  const other = host.chat()
  await other.play('Talk')
  await follow(host, chat)
  await save(chat, 'key.txt', 'hunter2')
  await save(chat, 'notes.txt', 'keep')
  const engine = host.otherEngine()

  await engine.call(chat, 'purge', { path: 'key.txt' })
  expect(await chat.ask('find', { text: 'hunter2' })).toEqual([])
  await engine.call(other, 'delete', { session: other.id })
  expect(await chat.ask('find', { text: 'keep' })).toMatchObject([{ path: 'notes.txt' }])
  expect(await engine.call(chat, 'doctor', { verify: true })).toMatchObject({ damaged: false })
  await engine.call(chat, 'delete', { session: chat.id })
  expect(await versionsOf(chat, 'notes.txt')).toEqual([])
})
