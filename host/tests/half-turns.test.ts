// A fork from before a step has half of that turn, and everything that is said of the turn there is of that half.
import { readdir, readFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { READ, write } from './chat.ts'
import { test } from './test-host.ts'
import { readTexts, valueOf } from './values.ts'

const HALF = { first: '1', a: 'a\n', b: 'b\n' }
const WHOLE = { ...HALF, a: 'a\nwrong\n', c: 'c\n', d: 'd\n' }

/** Turn 2 has four steps. The second reads, and the third goes wrong in two parallel calls. */
async function playLongTurn(chat) {
  await chat.play('First', write('first', '1'))
  await chat.begin('Long')
  await chat.call(write('a', 'a\n'))
  await chat.use('echo b > b')
  await chat.use(READ)
  await chat.call('echo wrong >> a')
  await chat.use(write('c', 'c\n'))
  await chat.use('echo d > d')
  await chat.end()
}

const lastTurn = async (chat) => (await chat.ask('timeline')).turns.at(-1)
const reason = async (chat, line) => (await chat.typed(line)).refusal?.reason

test('the half has its own counts, steps and authors, also after a restart', async ({ host, chat, workspace }) => {
  await playLongTurn(chat)
  await writeTree(workspace, { mine: 'mine' })
  const fork = await chat.restore('/rewind 2.3 --fork')
  expect(await readTexts(workspace)).toEqual({ ...HALF, mine: 'mine' })

  for (const read of ['worked out', 'from the store']) {
    const [half, whole] = [await lastTurn(fork), await lastTurn(chat)]
    expect(half, read).toMatchObject({ cutAt: 3, counts: { files: 2, added: 2 }, end: half.steps[1].after })
    expect([half.steps.map(({ files }) => files), half.unreadable]).toEqual([[2, 0], undefined])
    expect(whole.counts).toMatchObject({ files: 4, added: 5 })
    await host.load()
  }
  const { branches, offDisk } = await fork.ask('timeline')
  expect([branches[1], offDisk]).toMatchObject([{ inherited: 1, turns: [{ cutAt: 3 }] }, undefined])
  expect(await fork.authors(2)).toMatchObject({ b: [{ kind: 'command' }], mine: [{ kind: 'outside' }] })
  expect(await reason(fork, '/rewind 2.4')).toBe('no-such-step')
  expect(valueOf(await fork.typed('/rewind diff 2 2.end')).files.map(({ path }) => path)).toEqual(['a', 'b'])

  await fork.play('Go on', write('e', 'e'))
  expect([fork.notices, (await lastTurn(fork)).counts.files]).toEqual([[], 1])
  expect(await fork.restore('/redo')).toBe(chat)
  expect(await readTexts(workspace)).toEqual({ ...WHOLE, mine: 'mine' })
})

test('the half is rewound again, to a step, its first step or its start', async ({ chat, workspace }) => {
  await playLongTurn(chat)
  const three = await chat.restore('/rewind 2.4 --fork')
  const one = await three.restore('/rewind 2.2 --fork')
  expect([await readTexts(workspace), (await lastTurn(one)).steps.length]).toEqual([HALF, 1])
  expect((await lastTurn(three)).counts).toMatchObject({ files: 3, added: 4 })

  for (const line of ['/rewind 2.1 --fork', '/rewind 2']) {
    const { session, prompt } = valueOf(await one.typed(line))
    const { turns } = await one.ask('timeline', { session })
    expect([await readTexts(workspace), turns.length, prompt]).toEqual([{ first: '1' }, 1, 'Long'])
  }
})

test('without --fork a step restores files, and only the start of a step forks', async ({ host, chat, workspace }) => {
  await playLongTurn(chat)
  expect(await reason(chat, '/rewind 2.3+ --fork')).toBe('not-before-turn')
  expect(await reason(chat, '/rewind retry 2.3')).toBe('retry-needs-fork')
  expect(await reason(chat, `/rewind 2.3 --into ${chat.branch(2).id}`)).toBe('into-wrong-end')
  expect(await readTexts(workspace)).toEqual(WHOLE)
  expect(await chat.restore('/rewind 2.3')).toBe(chat)
  expect(await readTexts(workspace)).toEqual(HALF)

  const { session } = valueOf(await host.entries.service.rewind(chat.id, '2.2', { kind: 'fork' }))
  expect(await lastTurn(host.chats.get(session))).toMatchObject({ cutAt: 2 })
})

test('a revert, an apply and a patch of the half leave out the dropped steps', async ({ host, chat, workspace }) => {
  await chat.play('Long', write('a', 'a\n'), write('b', 'b\n'), write('c', 'c\n'))
  const fork = await chat.restore('/rewind 1.3 --conversation')
  await fork.play('Which files?')
  expect(fork.notices).toEqual([expect.stringContaining('Now exist: "c".')])

  const patches = join(host.root, 'patches')
  valueOf(await fork.typed(`/rewind export 1..1 --patches ${patches}`))
  const patch = await readFile(join(patches, (await readdir(patches))[0]), 'utf8')
  expect(patch.match(/^\+\+\+ .*/gm)).toEqual(['+++ b/a', '+++ b/b'])

  await fork.restore('/rewind revert 1')
  expect(await readTexts(workspace)).toEqual({ c: 'c\n' })
  const other = await chat.restore('/rewind 1 --exact')
  await other.restore(`/rewind apply 1 --from ${fork.id}`)
  expect(await readTexts(workspace)).toEqual({ a: 'a\n', b: 'b\n' })
})

test('a steering message comes back, and a question is asked again', async ({ host, chat, workspace }) => {
  await playLongTurn(chat)
  // The last message was only answered, so its step has no point of its own.
  const steering = [
    { id: 'early', step: 3, text: 'Faster' },
    { id: 'late', step: 5, text: 'Thanks', hasAttachments: true },
  ]
  Object.assign(chat.turns[1], { steering, asking: [2, 3] })
  const rewind = async (step) => valueOf(await chat.typed(`/rewind 2.${step} --fork`))

  expect(await rewind(5)).toMatchObject({ prompt: 'Thanks', attachments: { session: chat.id, turn: 'late' } })
  expect(await readTexts(workspace)).toEqual(WHOLE)
  expect([(await rewind(4)).prompt, (await rewind(3)).prompt, host.askedAgain]).toEqual([undefined, 'Faster', []])
  const { session, asksAgain } = await rewind(2)
  expect([asksAgain, host.askedAgain]).toEqual([true, [[session, '2.2']]])
})

test('a question waits for the next prompt if the rewind leaves a conflict', async ({ host, chat, workspace }) => {
  await playLongTurn(chat)
  chat.turns[1].asking = [2]
  await writeTree(workspace, { c: 'mine\n' })
  const { session, asksAgain } = valueOf(await chat.typed('/rewind 2.2 --fork'))
  expect([asksAgain, host.askedAgain]).toEqual([undefined, [[session, '2.2 later']]])
})

test('what the user did to another attempt’s file is no conflict in this one', async ({ chat, workspace }) => {
  await chat.play('Build', write('limit.js', 'good\n'), 'mv limit.js rate.js')
  const other = await chat.restore('/rewind 1')
  await other.play('Build', write('limit.js', 'other\n'))
  await rm(join(workspace, 'limit.js'))
  await other.switchTo(chat)
  expect(await readTexts(workspace)).toEqual({ 'rate.js': 'good\n' })

  const { files } = await chat.ask('plan', { request: { kind: 'rewind', target: '1.2' } })
  expect(files.map(({ authors }) => authors.map(({ kind }) => kind))).toEqual([['command'], ['command']])
  await chat.restore('/rewind 1.2 --fork')
  expect(await readTexts(workspace)).toEqual({ 'limit.js': 'good\n' })
})

test('the user’s edit in an attempt that was left and taken up again is still theirs', async ({ chat, workspace }) => {
  await writeTree(workspace, { a: '1\n2\n3\n' })
  await chat.play('Start', READ)
  await chat.play('Edit', write('a', 'one\n2\n3\n'))
  await writeTree(workspace, { a: 'one\n2\nmine\n' })
  const other = await chat.restore('/rewind 2 --exact')
  await other.play('Edit', write('a', 'other\n'))
  await other.switchTo(chat)

  await chat.restore('/rewind 1')
  expect(await readTexts(workspace)).toEqual({ a: '1\n2\nmine\n' })
})

test.for(['exactly', 'around an edit'])('a step that went back %s is no author', async (how, { chat, workspace }) => {
  await chat.play('Build', write('a', '1\n2\n3\n'), 'echo wrong >> a')
  if (how !== 'exactly') await writeTree(workspace, { a: 'mine\n2\n3\nwrong\n' })
  const fork = await chat.restore('/rewind 1.2 --fork')

  const { files } = await fork.ask('plan', { request: { kind: 'rewind', target: 1 } })
  const expected = how === 'exactly' ? ['tool'] : ['tool', 'restore', 'outside']
  for (const authors of [files[0].authors, (await fork.authors(1)).a])
    expect(authors.map(({ kind }) => kind)).toEqual(expected)
})
