import { expect, vi } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { type Chat, write } from './chat.ts'
import { test } from './test-host.ts'
import { readTexts } from './values.ts'

async function promptsOf(chat: Chat, path: string) {
  const { lines, origins } = await chat.ask('blame', { path })
  return lines.map((index) => origins[index]?.turn?.prompt ?? origins[index]?.author.kind)
}

test("a new conversation sees yesterday's turns and each of the user's saves, and restores one", async ({
  host,
  chat,
  workspace,
}) => {
  await chat.play('Yesterday', write('a.txt', 'agent\n'))
  await host.otherEngine().hold(chat, 'followSaves', { tickMs: 10 })
  for (const [index, text] of ['first', 'second'].entries()) {
    await writeTree(workspace, { 'a.txt': `agent\n${text}\n` })
    const count = async () => (await chat.ask('fileHistory', { path: 'a.txt' })).length
    await vi.waitFor(async () => expect(await count()).toBe(index + 2), { timeout: 30_000 })
  }
  host.archived.add(chat.id)
  const today = host.chat()
  await today.play('Today', 'echo more >> a.txt')

  const versions = await today.ask('fileHistory', { path: 'a.txt' })
  expect(versions.map(({ author, session, elsewhere }) => [author.kind, session, elsewhere])).toEqual([
    ['tool', chat.id, { turn: 1, prompt: 'Yesterday', title: chat.title }],
    ['outside', undefined, undefined],
    ['outside', undefined, undefined],
    ['command', today.id, undefined],
  ])
  expect(await promptsOf(today, 'a.txt')).toEqual(['Yesterday', 'outside', 'Today'])

  const { subject } = await today.ask('plan', { request: { kind: 'rewind', target: versions[1].to } })
  expect(subject).toMatchObject({ point: 'save', savedAt: versions[1].at })

  await today.restore(`/rewind ${versions[1].to} --files --exact --path a.txt`)
  expect(await readTexts(workspace)).toEqual({ 'a.txt': 'agent\nfirst\n' })
  expect(await promptsOf(today, 'a.txt')).toEqual(['Yesterday', 'outside'])
})

test('a revert says whose changes it replaced: another conversation’s, the user’s or both', async ({
  host,
  workspace,
}) => {
  for (const whose of ['other-chat', 'yours', 'both']) {
    await writeTree(workspace, { [whose]: 'old\n' })
    const chat = host.chat()
    await chat.play('Write', write(whose, 'first\n'))
    if (whose !== 'yours') await host.chat().play('Elsewhere', write(whose, 'other\n'))
    if (whose !== 'other-chat') await writeTree(workspace, { [whose]: 'mine\n' })
    await chat.restore(`/rewind revert 1 --take point ${whose}`)
    expect((await chat.ask('timeline', {})).redo).toMatchObject({ replacedCount: 1, replacedWhose: whose })
  }
})

test('a line that is written again after a rewind is the live attempt’s, until a restore brings the other back', async ({
  chat,
  workspace,
}) => {
  await chat.play('Base', write('a.txt', 'base\n1\n2\n3\n'))
  await chat.play('Abandoned', 'echo same >> a.txt')
  await chat.play('Abandoned too', 'sed -i 1d a.txt')
  const fork = await chat.restore('/rewind 2')
  expect(await promptsOf(fork, 'a.txt')).toEqual(['Base', 'Base', 'Base', 'Base'])

  await fork.play('Live', 'echo same >> a.txt')
  expect((await promptsOf(fork, 'a.txt')).at(-1)).toBe('Live')

  await fork.play('Live too', 'echo extra >> a.txt')
  await fork.restore(`/rewind ${chat.turns[2].key} --files --exact`)
  expect(await readTexts(workspace)).toEqual({ 'a.txt': 'base\n1\n2\n3\nsame\n' })
  expect((await promptsOf(fork, 'a.txt')).at(-1)).toBe('Abandoned')
})

test('going back to an attempt credits it, though both left the same file', async ({ chat }) => {
  await chat.play('First', 'echo same > a.txt')
  const fork = await chat.restore('/rewind 1')
  await fork.play('Second', 'echo same > a.txt')
  expect(await promptsOf(fork, 'a.txt')).toEqual(['Second'])

  expect(await fork.restore('/redo --force')).toBe(chat)
  expect(await promptsOf(chat, 'a.txt')).toEqual(['First'])
})
