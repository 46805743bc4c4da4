import { expect, vi } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { type Chat, write } from './chat.ts'
import { test } from './test-host.ts'
import { valueOf } from './values.ts'

const find = async (chat: Chat, text: string) =>
  (await chat.ask('find', { text })).map(({ kind, origin, path, line }) =>
    [kind, origin?.prompt, origin?.step, path, line].filter(Boolean).join(' '),
  )

test('a search runs through all conversations and what changed between turns, newest first', async ({
  host,
  chat,
  workspace,
}) => {
  chat.byHand('git init -q')
  await writeTree(workspace, { '.gitignore': '.env\n' })
  await chat.play('Add', write('a.txt', 'one\nNeedle\n'), write('b.txt', 'needle\n'), write('.env', 'KEY=needle\n'))
  await chat.command('/rewind mark needle-works')
  await writeTree(workspace, { 'a.txt': 'one\nNeedle\nmy needle\n' })
  const today = host.chat()
  await today.play('Try', write('c.txt', 'c\n'), write('c.txt', 'c\nneedle\n'), write('c.txt', 'c\n'))
  await today.play('Look', 'true', 'echo needle')
  await today.play(`${'Long. '.repeat(50)}Needle`)
  await today.restore('/rewind revert 1')

  const found = await today.ask('find', { text: 'NEEDLE' })
  expect((await find(today, 'NEEDLE')).slice(1)).toEqual([
    'command Look 2',
    'text Try 2 c.txt 2',
    'text a.txt 3',
    'name',
    'text Add b.txt 1',
    'text Add a.txt 2',
  ])
  expect(found[0]).toMatchObject({ kind: 'prompt', excerpt: expect.stringMatching(/Long\. Needle$/) })
  expect(found.at(-1)).toMatchObject({
    session: chat.id,
    turn: chat.turns[0].key,
    origin: { title: 'Chat 1', turn: 1 },
  })
  const own = valueOf(await host.entries.service.find(today.id, 'needle', { wholeWorkspace: false }))
  expect(own).toEqual(found.slice(0, 3))
})

test('a file that only moved is no match, in one step or in two', async ({ chat, workspace }) => {
  const text = `needle\n${'line\n'.repeat(9)}`
  await writeTree(workspace, { 'old/limiter.js': text })
  await chat.play('Move', 'mv old new')
  await chat.play('Copy and delete', write('rate.js', `${text}thread\n`), 'rm -r new')

  expect(await find(chat, 'needle')).toEqual([])
  // A name matches only where it came or went.
  expect(await find(chat, 'limiter')).toEqual(['path Copy and delete new/limiter.js'])
  expect(await find(chat, 'rate.js')).toEqual(['path Copy and delete rate.js'])
  expect(await find(chat, 'thread')).toEqual(['text Copy and delete rate.js 11'])
})

test('what the user said in mid-turn, and how the agent described a step, are found at that step', async ({ chat }) => {
  await chat.play('Work', 'true', 'true')
  chat.turns[0].steering = [{ step: 2, text: 'Leave the tests alone' }]
  chat.turns[0].descriptions = new Map([[1, ['Clear up']]])

  expect([await find(chat, 'tests alone'), await find(chat, 'clear up')]).toEqual([
    ['prompt Work 2'],
    ['command Work 1'],
  ])
})

test('the latest turns of the folder come newest first, from no more logs than they need', async ({ host, chat }) => {
  const [second, third] = [host.chat(), host.chat()]
  await third.play('Oldest')
  await chat.play('One')
  await second.play('Two')
  const fork = chat.branch(1)
  await fork.play('Three')
  const read = vi.spyOn(host.harness.conversations, 'read')
  const list = async (limit) => {
    const { turns, hasEarlier } = await fork.ask('latestTurns', { limit })
    return [turns.map(({ title, turn, prompt }) => [title, turn, prompt]), hasEarlier]
  }
  const latest = [
    [undefined, 2, 'Three'],
    ['Chat 2', 1, 'Two'],
    [undefined, 1, 'One'],
  ]

  expect(await list(3)).toEqual([latest, true])
  expect(read.mock.calls.map(([id]) => id)).not.toContain(third.id)
  expect(await list(4)).toEqual([[...latest, ['Chat 3', 1, 'Oldest']], false])
})
