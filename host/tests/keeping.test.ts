// Going back by less than everything.
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { write } from './chat.ts'
import { test } from './test-host.ts'
import { afterNumbered, readTexts, valueOf } from './values.ts'

/** A hundred lines, with some of them replaced. */
const lines = (changes: Record<number, string> = {}) =>
  Array.from({ length: 100 }, (_, index) => `${changes[index + 1] ?? `line ${index + 1}.`}\n`).join('')

test('outside changes are shown as such, stay by default, and are named when replaced', async ({ chat, workspace }) => {
  await writeTree(workspace, { 'a.txt': lines(), 'b.txt': 'b' })
  await chat.play('First', write('a.txt', lines({ 5: 'first' })))
  const copied = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`vendor/${index}.txt`, `${index}`]))
  await writeTree(workspace, { 'b.txt': 'mine', ...copied })
  await chat.play('Second', write('a.txt', lines({ 5: 'first', 6: 'second' })))

  const outside = [{ kind: 'outside' }]
  expect(await chat.authors()).toMatchObject({
    'a.txt': [{ kind: 'tool' }, { kind: 'tool' }],
    'b.txt': outside,
    'vendor/7.txt': outside,
  })
  expect((await chat.ask('timeline')).turns[1].outside).toMatchObject({ files: 201 })
  const fork = await chat.restore('/rewind 1')
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines(), 'b.txt': 'mine', ...copied })

  await fork.restore('/redo')
  expect((await chat.command('/rewind 1 --exact')).text).toMatch(
    /Outside changes that this replaced \(201\):\n {2}b\.txt/,
  )
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines(), 'b.txt': 'b' })
})

test("keeping one's own changes merges by line, and leaves a conflict until a side is taken", async ({
  chat,
  workspace,
}) => {
  await writeTree(workspace, { 'a.txt': lines() })
  await chat.play('First', write('a.txt', lines({ 5: 'agent' })))
  await writeTree(workspace, { 'a.txt': lines({ 5: 'agent', 80: 'mine' }) })

  const fork = await chat.restore('/rewind 1 --keep-mine')
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines({ 80: 'mine' }) })
  await fork.restore('/redo')
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines({ 5: 'agent', 80: 'mine' }) })

  const conflicting = { 'a.txt': lines({ 5: 'mine too', 80: 'mine' }) }
  await writeTree(workspace, conflicting)
  expect((await chat.command('/rewind 1 --files --keep-mine')).text).toMatch(/Conflicts.*\n {2}a\.txt \(the same lines/)
  expect(await readTexts(workspace)).toEqual(conflicting)
  await chat.restore('/rewind 1 --files --keep-mine --take point a.txt')
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines() })
  await chat.restore('/redo')
  expect(await readTexts(workspace)).toEqual(conflicting)
})

test("another conversation's files stay when outside changes are kept", async ({ host, chat, workspace }) => {
  const other = host.chat()
  await chat.play('Ours', write('ours.txt', 'ours'))
  await other.play('Theirs', write('theirs.txt', 'theirs'), 'printf built > built.txt')

  expect((await chat.authors())['theirs.txt']).toEqual([{ kind: 'outside', session: other.id }])
  await chat.restore('/rewind 1 --keep-mine')

  expect(await readTexts(workspace)).toEqual({ 'theirs.txt': 'theirs', 'built.txt': 'built' })
})

test('one turn can be reverted in part, and a later rewind is still exact', async ({ chat, workspace }) => {
  await writeTree(workspace, { 'a.txt': lines() })
  const edits = {}
  for (const turn of [1, 2, 3, 4, 5]) {
    edits[turn * 10] = `turn ${turn}`
    await chat.play(`Turn ${turn}`, write('a.txt', lines(edits)), write(`${turn}.txt`, 'new'))
  }
  const files = Object.fromEntries([1, 2, 3, 4, 5].map((turn) => [`${turn}.txt`, 'new']))

  await chat.restore('/rewind revert 3 --take mine 3.txt')

  expect(await readTexts(workspace)).toEqual({
    ...files,
    'a.txt': lines({ 10: 'turn 1', 20: 'turn 2', 40: 'turn 4', 50: 'turn 5' }),
  })
  await chat.play('Go on')
  expect(chat.notices).toEqual([
    expect.stringMatching(/the revert of turn 3 \(partial: .*\nContent changed: "a\.txt"\.\n/),
  ])
  await chat.restore('/rewind 2 --keep-mine')
  expect(await readTexts(workspace)).toEqual({ '1.txt': 'new', 'a.txt': lines({ 10: 'turn 1' }) })
})

test.for([
  ['revert 1.2', { 10: 'first' }],
  ['revert 1', {}],
  ['1.2 --files --exact --path a.txt', { 10: 'first' }],
] as const)('what `/rewind %s` took back stays so through a retry', async ([line, left], { chat, workspace }) => {
  await writeTree(workspace, { 'a.txt': lines() })
  await chat.play('First', write('a.txt', lines({ 10: 'first' })), write('a.txt', lines({ 10: 'first', 20: 'breaks' })))
  const both = { 10: 'first', 20: 'breaks' }
  await chat.play('Second', write('a.txt', lines({ ...both, 21: 'second' })))
  await chat.restore(`/rewind ${line}`)

  const fork = await chat.restore('/rewind retry')
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines(left) })

  await fork.restore('/redo')
  const { replaced } = valueOf(await chat.typed('/rewind 2 --exact'))
  expect([replaced, await readTexts(workspace)]).toEqual([[{ path: 'a.txt' }], { 'a.txt': lines(both) }])
})

test('recovered files and an applied turn stay, and a revert that was redone does not', async ({
  host,
  chat,
  workspace,
}) => {
  const other = host.chat()
  await writeTree(workspace, { notes: 'mine' })
  await chat.play('Clean', 'rm notes', write('first', 'first'))
  await chat.play('Edit', write('second', 'second'))
  await other.play('Theirs', write('theirs', 'theirs'))
  await other.restore('/rewind 1 --files')
  for (const line of ['/rewind revert 1.1', `/rewind apply 1 --from ${other.id}`, '/rewind revert 1.2', '/redo'])
    await chat.restore(line)

  const { kept } = valueOf(await chat.typed('/rewind 2'))

  expect(await readTexts(workspace)).toEqual({ notes: 'mine', first: 'first', theirs: 'theirs' })
  expect(kept).toEqual([{ path: 'notes' }, { path: 'theirs' }])
})

test.for([1, 2])(
  "a conflict that still holds the agent's lines is named everywhere (turn %i)",
  async (turn, { host, chat, workspace }) => {
    await writeTree(workspace, { 'a.txt': lines() })
    if (turn === 2) await chat.play('Chat')
    await chat.play('Edit', write('a.txt', lines({ 5: 'agent', 50: 'agent too' })))
    await writeTree(workspace, { 'a.txt': lines({ 5: 'mine', 50: 'agent too' }) })

    const { text } = await chat.command(`/rewind ${turn}`)
    const fork = [...host.chats.values()].at(-1)

    expect(text).toMatch(/still hold the agent’s changes.*\n {2}a\.txt/)
    expect((await fork.ask('timeline')).redo).toMatchObject({ conflicted: [{ path: 'a.txt' }], conflictedCount: 1 })
    await fork.play('Go on')
    await fork.play('And again')
    expect(fork.notices).toEqual([expect.stringMatching(/still hold changes that the rewind .*: "a\.txt"\./)])
  },
)

test('a revert that a later turn overlaps is a conflict', async ({ chat, workspace }) => {
  await writeTree(workspace, { 'a.txt': lines() })
  await chat.play('First', write('a.txt', lines({ 5: 'first' })))
  await chat.play('Second', write('a.txt', lines({ 5: 'second' })))

  const applied = valueOf(await chat.typed('/rewind revert 1'))

  expect(applied).toMatchObject({ written: [], kept: [{ path: 'a.txt', conflict: 'overlap' }] })
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines({ 5: 'second' }) })
})

test('a forced redo overwrites a conflict and names it, and its rescue brings that back', async ({
  chat,
  workspace,
}) => {
  await chat.playNumbered(1, 2)
  const fork = await chat.restore('/rewind 2')
  await writeTree(workspace, { 'state.txt': 'mine' })

  expect(valueOf(await fork.typed('/redo --force')).replaced).toEqual([{ path: 'state.txt' }])
  expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2))

  await chat.restore(`/rewind ${(await chat.ask('timeline')).marks.at(-1).point}`)
  expect(await readTexts(workspace)).toEqual({ '1.txt': '1', 'state.txt': 'mine' })
})
