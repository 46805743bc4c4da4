// Who changed what, and going back by less than everything.
import { mkdtemp, readFile, realpath, rm } from 'node:fs/promises'
import { homedir, tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import type { Applied, Plan } from '../shared/plan.ts'
import { ask, Gate, notices, readTexts, restore, typed, valueOf } from './support/host.ts'
import {
  bash,
  call,
  edit,
  expect,
  Hold,
  read,
  readTree,
  Session,
  test,
  together,
  write,
  writeTree,
} from './support/index.ts'

/** A hundred lines, with some of them replaced. */
const lines = (changes: Record<number, string> = {}) =>
  Array.from({ length: 100 }, (_, index) => `${changes[index + 1] ?? `line ${index + 1}.`}\n`).join('')
const editLine = (line: number, to: string) => [read('a.txt'), edit('a.txt', `line ${line}.`, to)]

async function authors(session: Session, target = 1) {
  const { files } = valueOf(await typed<Plan>(session, `/rewind diff ${target}`))
  return Object.fromEntries(files.map(({ path, authors }) => [path, authors]))
}

/** The user's edits come after the turn's last capture, which a command waits for. */
async function saveByHand(session: Session, workspace: string, tree: Record<string, string>) {
  await session.command('/rewind')
  await writeTree(workspace, tree)
}

test('outside changes are shown as such, stay with --keep-mine, and are named when replaced', async ({
  session,
  workspace,
}) => {
  await writeTree(workspace, { 'a.txt': lines(), 'b.txt': 'b' })
  await session.play('First', editLine(5, 'first'))
  const copied = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`vendor/${index}.txt`, `${index}`]))
  await saveByHand(session, workspace, { 'b.txt': 'mine', ...copied })
  await session.play('Second', editLine(6, 'second'))

  const outside = [{ kind: 'outside' }]
  expect(await authors(session)).toMatchObject({
    'a.txt': [{ kind: 'tool' }, { kind: 'tool' }],
    'b.txt': outside,
    'vendor/7.txt': outside,
  })
  expect((await ask(session, 'timeline')).turns[1].outside).toMatchObject({ files: 201 })
  const fork = await restore(session, '/rewind 1 --keep-mine')
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines(), 'b.txt': 'mine', ...copied })

  await restore(fork, '/redo')
  expect((await session.command('/rewind 1')).text).toMatch(/Outside changes that this replaced \(201\):\n {2}b\.txt/)
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines(), 'b.txt': 'b' })
})

test("keeping one's own changes merges by line, and leaves a conflict until a side is taken", async ({
  session,
  workspace,
}) => {
  await writeTree(workspace, { 'a.txt': lines() })
  await session.play('First', editLine(5, 'agent'))
  await saveByHand(session, workspace, { 'a.txt': lines({ 5: 'agent', 80: 'mine' }) })

  const fork = await restore(session, '/rewind 1 --keep-mine')
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines({ 80: 'mine' }) })
  await restore(fork, '/redo')
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines({ 5: 'agent', 80: 'mine' }) })

  const conflicting = { 'a.txt': lines({ 5: 'mine too', 80: 'mine' }) }
  await writeTree(workspace, conflicting)
  expect((await session.command('/rewind 1 --files --keep-mine')).text).toMatch(/Conflicts.*\n {2}a\.txt \(both sides/)
  expect(await readTexts(workspace)).toEqual(conflicting)
  await restore(session, '/rewind 1 --files --keep-mine --take point a.txt')
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines() })
  await restore(session, '/redo')
  expect(await readTexts(workspace)).toEqual(conflicting)
})

test("another conversation's files stay when outside changes are kept", async ({ dsh, session, workspace }) => {
  const other = await Session.create(dsh, workspace)
  await session.play('Ours', [write('ours.txt', 'ours')])
  await other.play('Theirs', [write('theirs.txt', 'theirs'), bash('printf built > built.txt')])
  await other.command('/rewind')

  expect((await authors(session))['theirs.txt']).toEqual([{ kind: 'outside', session: other.id }])
  await restore(session, '/rewind 1 --keep-mine')

  expect(await readTexts(workspace)).toEqual({ 'theirs.txt': 'theirs', 'built.txt': 'built' })
})

test('a save during a slow read is an outside change, and one during a command can be claimed', async ({
  session,
  workspace,
  model,
}) => {
  const reading = new Hold()
  const gate = await Gate.beside(workspace)
  model.script('Read the code', [{ hold: reading, text: 'Read it.' }])
  const slowRead = call('subagent', { description: 'Read', prompt: 'Read the code', run_in_background: false })
  await session.begin('Check', [together(slowRead, bash(`${gate.command}; printf ok > report.txt`))])
  await reading.reached
  await writeTree(workspace, { 'during-read.txt': 'mine' })
  reading.release()
  await gate.reached()
  await writeTree(workspace, { 'during-command.txt': 'mine' })
  await gate.open()
  await session.idle()

  const command = [{ kind: 'command', label: expect.stringMatching(/^touch /) }]
  expect(await authors(session)).toMatchObject({
    'during-read.txt': [{ kind: 'outside' }],
    'during-command.txt': command,
    'report.txt': command,
  })
  const request = { kind: 'rewind', target: 1, keepMine: true, claim: [{ path: 'during-command.txt' }] }
  await ask(session, 'apply', { plan: (await ask(session, 'plan', { request })).id, destination: { kind: 'fork' } })

  expect(await readTexts(workspace)).toEqual({ 'during-read.txt': 'mine', 'during-command.txt': 'mine' })
})

test('the files can go back to either side of a step', async ({ session, workspace }) => {
  await writeTree(workspace, { 'keep.txt': 'keep' })
  await session.play('Work', [write('good.txt', 'good'), bash('rm keep.txt; printf x > junk.txt')])
  expect((await session.command('/rewind --all')).text).toMatch(
    /1\.1 {2}write good\.txt {2}\(1 file\)\n +1\.2 {2}bash rm keep.*\(2 files\)/,
  )

  for (const [target, tree] of Object.entries({
    '1.1+': { 'keep.txt': 'keep', 'good.txt': 'good' },
    '1.1': { 'keep.txt': 'keep' },
    '1.end': { 'good.txt': 'good', 'junk.txt': 'x' },
    '1.2': { 'keep.txt': 'keep', 'good.txt': 'good' },
  })) {
    expect((await restore(session, `/rewind ${target}`)).id).toBe(session.id)
    expect(await readTexts(workspace), target).toEqual(tree)
  }
})

test('one turn can be reverted in part, and a later rewind is still exact', async ({ session, workspace }) => {
  await writeTree(workspace, { 'a.txt': lines() })
  for (const turn of [1, 2, 3, 4, 5]) {
    await session.play(`Turn ${turn}`, [...editLine(turn * 10, `turn ${turn}`), write(`${turn}.txt`, 'new')])
  }
  const files = Object.fromEntries([1, 2, 3, 4, 5].map((turn) => [`${turn}.txt`, 'new']))

  await restore(session, '/rewind revert 3 --take mine 3.txt')

  expect(await readTexts(workspace)).toEqual({
    ...files,
    'a.txt': lines({ 10: 'turn 1', 20: 'turn 2', 40: 'turn 4', 50: 'turn 5' }),
  })
  await session.play('Go on')
  expect(notices(session)).toEqual([expect.stringMatching(/the revert of turn 3\.\nContent changed: "a\.txt"\.\n/)])
  await restore(session, '/rewind 2 --keep-mine')
  expect(await readTexts(workspace)).toEqual({ '1.txt': 'new', 'a.txt': lines({ 10: 'turn 1' }) })
})

test('a revert that a later turn overlaps is a conflict', async ({ session, workspace }) => {
  await writeTree(workspace, { 'a.txt': lines() })
  await session.play('First', editLine(5, 'first'))
  await session.play('Second', [edit('a.txt', 'first', 'second')])

  const applied = valueOf(await typed<Applied>(session, '/rewind revert 1'))

  expect(applied).toMatchObject({ written: [], kept: [{ path: 'a.txt', conflict: 'overlap' }] })
  expect(await readTexts(workspace)).toEqual({ 'a.txt': lines({ 5: 'second' }) })
})

test('an edit outside the workspace is marked and restored', async ({ session, workspace }) => {
  const other = join(dirname(workspace), 'other')
  await writeTree(other, { x: 'one' })
  const before = await readTree(other)
  await session.play('Reach out', [read('../other/x'), edit('../other/x', 'one', 'two')])
  expect(await readTexts(other)).toEqual({ x: 'two' })

  expect((await session.command('/rewind diff 1')).text).toContain(`${other}/x  (+1 -1, outside the workspace)`)
  await restore(session, '/rewind 1')

  expect(await readTree(other)).toEqual(before)
})

test('a write that the sandbox refuses does not put the file into later plans', async ({ session, workspace }) => {
  // The sandbox lets the agent write anywhere in the system's temporary directory, and a checkout may lie there too.
  const elsewhere = tmpdir().startsWith('/var/tmp') ? homedir() : '/var/tmp'
  const outside = await realpath(await mkdtemp(join(elsewhere, 'filesnap-outside-')))
  const file = join(outside, 'notes.txt')
  try {
    await writeTree(outside, { 'notes.txt': 'original' })
    await session.play('Try', [read(file), write(file, 'agent'), write('inside.txt', 'x')])
    expect(await readFile(file, 'utf8')).toBe('original')
    await saveByHand(session, outside, { 'notes.txt': 'mine' })
    await session.play('Go on')

    expect(Object.keys(await authors(session))).toEqual(['inside.txt'])
    await restore(session, '/rewind 1')

    expect([await readTexts(workspace), await readTexts(outside)]).toEqual([{}, { 'notes.txt': 'mine' }])
  } finally {
    await rm(outside, { recursive: true })
  }
})
