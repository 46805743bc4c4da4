// Redo and Switch after life went on, and what the other conversations of the folder are told.
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { test } from './test-host.ts'
import { afterNumbered, readTexts, valueOf } from './values.ts'

const lines = (changed: Record<number, string> = {}) =>
  Array.from({ length: 30 }, (_, index) => `${changed[index + 1] ?? index + 1}\n`).join('')
const setLine = (line: number, text: string) => `perl -pi -e '$_ = "${text}\\n" if $. == ${line}' f`

const WAYS = {
  redo: (_source, fork) => fork.confirm({ kind: 'redo' }),
  switch: (source, fork) => fork.switchTo(source),
  'bring back': (source) => source.switchTo(source),
}

test.for(Object.keys(WAYS))('%s merges a hand edit, also after a question', async (way, { chat, workspace }) => {
  await writeTree(workspace, { f: lines() })
  await chat.play('Work', setLine(5, 'agent'), 'printf new > new')
  const fork = await chat.restore('/rewind 1')
  await fork.play('Try again', setLine(15, 'fork'))
  chat.byHand(setLine(25, 'mine'))
  await chat.play('Why did you do it that way?', 'cat f')
  expect((await chat.ask('timeline')).offDisk).toMatchObject({ holder: fork.id, turns: 1 })

  await WAYS[way](chat, fork)

  expect(await readTexts(workspace)).toEqual({ f: lines({ 5: 'agent', 25: 'mine' }), new: 'new' })
  expect((await chat.ask('timeline')).offDisk).toBeUndefined()
})

test.for(['', ' --files'])(
  'a redo of /rewind 1%s does what it can, and names the rest',
  async (flag, { chat, workspace }) => {
    await writeTree(workspace, { f: lines(), g: 'old' })
    await chat.play('Work', setLine(5, 'agent'), 'printf agent > g')
    const landed = await chat.restore(`/rewind 1${flag}`)
    await writeTree(workspace, { f: lines({ 25: 'mine' }), g: 'mine' })

    const { files } = await landed.ask('plan', { request: { kind: 'redo' } })
    expect(files.filter(({ conflict }) => conflict)).toMatchObject([{ path: 'g' }])
    const { kept, restore } = valueOf(await landed.typed('/redo'))

    expect([kept, restore.conflicted]).toMatchObject([[{ path: 'g', conflict: 'overlap' }], [{ path: 'g' }]])
    expect(await readTexts(workspace)).toEqual({ f: lines({ 5: 'agent', 25: 'mine' }), g: 'mine' })
  },
)

test('a redo counts only the later turns that changed a file', async ({ chat }) => {
  await chat.playNumbered(1)
  const fork = await chat.restore('/rewind 1')
  await fork.play('A question', 'true')
  await fork.playNumbered(2)
  await fork.play('Another')

  expect(valueOf(await fork.typed('/redo')).laterTurns).toEqual([fork.turns[1].key])
})

test('a conversation is displaced from the rewind until its files are back', async ({ host, chat }) => {
  const displaced = (...chats) => Promise.all(chats.map((each) => host.listeners.isDisplaced(each)))
  await chat.playNumbered(1)
  expect(await displaced(chat)).toEqual([false])
  const fork = await chat.restore('/rewind 1')
  expect(await displaced(chat, fork)).toEqual([true, false])
  await chat.play('A question')
  expect(await displaced(chat, fork)).toEqual([true, false])
  await fork.restore('/redo')
  expect(await displaced(chat, fork)).toEqual([false, true])
})

test('another conversation hears that a rewind took its files, and gets them back', async ({
  host,
  chat,
  workspace,
}) => {
  const [other, idle] = [host.chat(), host.chat()]
  await chat.playNumbered(1, 2)
  await other.play('Other work', 'printf other > ./-other.txt')
  await idle.play('A question')
  const fork = await chat.restore('/rewind 2 --exact')
  await fork.playNumbered(3)
  await other.play('What happened?')

  const { offDisk } = await other.ask('timeline')
  expect(offDisk).toMatchObject({ holder: fork.id, paths: [{ path: '-other.txt' }] })
  expect((await idle.ask('timeline')).offDisk).toBeUndefined()
  await other.restore(/`(\/rewind \S+ --files[^`]*)`/.exec((await other.command('/rewind')).text)[1])

  expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1, 3), '-other.txt': 'other' })
  expect((await other.ask('timeline')).offDisk).toBeUndefined()
})
