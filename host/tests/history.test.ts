import { execFileSync } from 'node:child_process'
import { appendFile, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { write } from './chat.ts'
import { test } from './test-host.ts'
import { readTexts, valueOf } from './values.ts'

const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args], { cwd, encoding: 'utf8' })

test("blame gives each line's turn through a move, and none for older lines or the user's", async ({
  host,
  chat,
  workspace,
}) => {
  await writeTree(workspace, { 'a.txt': 'old\n' })
  await chat.play('Add one', 'true', 'echo one >> a.txt')
  chat.turns[0].words = new Map([
    [1, 'I will add it.'],
    [3, 'Done.'],
  ])
  await appendFile(join(workspace, 'a.txt'), 'mine\n')
  await chat.play('Move it', 'mv a.txt b.txt', 'echo two >> b.txt')
  const other = host.chat()
  await other.play('Elsewhere', 'echo three >> b.txt')

  const { lines, origins } = valueOf(await host.entries.service.blame(chat.id, 'b.txt'))
  expect(lines.map(({ origin: _index, ...line }) => line)).toEqual([
    { line: 1, text: 'old' },
    { line: 2, text: 'one', turn: 1, step: 2 },
    { line: 3, text: 'mine' },
    { line: 4, text: 'two', turn: 2, step: 2 },
    { line: 5, text: 'three', turn: 1, step: 1, session: other.id },
  ])
  expect(origins[lines[1].origin].turn).toMatchObject({ session: chat.id, prompt: 'Add one', words: 'I will add it.' })
  expect(await chat.card(await chat.command('/rewind blame b.txt'))).toMatch(
    /1 │ older than.*2 │ step 1\.2 +│ one.*3 │ your change.*"Add one" +Agent: "I will add it\."/s,
  )
  const rows = (await chat.card(await chat.command('/rewind blame b.txt'))).split('\n').slice(1, 6)
  expect(new Set(rows.map((row) => row.lastIndexOf('│'))).size).toBe(1)
  expect(valueOf(await host.entries.service.blame(chat.id, 'a.txt', '1.end')).lines).toHaveLength(2)
  expect(valueOf(await host.entries.service.blame(chat.id, 'a.txt')).path).toBe('b.txt')
  expect((await chat.command('/rewind blame missing.txt')).kind).toBe('error')
  expect(valueOf(await host.entries.service.find(chat.id, 'two'))).toContainEqual(
    expect.objectContaining({ turn: chat.turns[1].key, kind: 'text' }),
  )
})

test('a point exports to a folder, and turns to patches that Git applies', async ({ host, chat, workspace }) => {
  await writeTree(workspace, { '.gitignore': '*.log\n', 'a.txt': 'a\n' })
  git(workspace, 'init', '-q')
  git(workspace, 'add', '.')
  git(workspace, 'commit', '-qm', 'Start')
  const [clone, copy, patches] = ['clone', 'copy', 'patches'].map((name) => join(host.root, name))
  git(workspace, 'clone', '-q', '.', clone)
  await chat.play('Add b', write('b.txt', '\tb\r\n'), write('run.log', 'noise'))
  await chat.play('Only talk')
  await chat.play('改 a', write('a.txt', 'A\n'))

  await chat.typed(`/rewind export 2 --to ${copy}`)
  expect(await readTexts(copy)).toEqual({
    '.gitignore': '*.log\n',
    'a.txt': 'a\n',
    'b.txt': '\tb\r\n',
    'run.log': 'noise',
  })
  expect((await chat.command(`/rewind export 1 --to ${copy}`)).kind).toBe('error')

  const { bytes } = await host.headless('--session', chat.id, '/rewind diff 1 3.end --patch --path b.txt')
  await writeFile(join(host.root, 'b.patch'), bytes)
  git(clone, 'apply', '../b.patch')
  expect(await readFile(join(clone, 'b.txt'), 'utf8')).toBe('\tb\r\n')
  git(clone, 'clean', '-fq')

  const { files } = valueOf(await chat.typed(`/rewind export 1..3 --patches ${patches}`))
  git(clone, 'am', '--3way', ...files.map((name) => join(patches, name)))
  expect(git(clone, 'log', '--format=%s')).toBe('改 a\nAdd b\nStart\n')
  expect(git(clone, 'ls-files')).toBe('.gitignore\na.txt\nb.txt\n')

  const listed = ['0001-Add-b.patch', '0002-改-a.patch']
  expect(valueOf(await chat.typed('/rewind export 3， 1 --patches ../list')).files).toEqual(listed)
  expect(valueOf(await host.entries.service.exportPatches(chat, [2, 3], '../last')).files).toEqual(['0001-改-a.patch'])
  await chat.restore('/rewind revert 3')
  expect(valueOf(await host.entries.service.exportPatches(chat, 1, 3, '../rest'))).toMatchObject({
    files: listed.slice(0, 1),
    reverted: 1,
  })

  for (const [line, message] of Object.entries({
    '1,,3 --patches x': 'needs a turn',
    '1,3 --to x': 'writes one point',
    '3..1 --patches x': 'earlier turn first',
    '1..9 --patches x': 'has no turn 9',
    '1.2 --patches x': 'needs a turn',
    '1..3 --to x': 'writes one point',
    '1': '--to or --patches is missing',
  })) {
    expect((await chat.command(`/rewind export ${line}`)).text, line).toContain(message)
  }
})

test('a revert says how much it took out, and takes a moved file by its old name', async ({ chat, workspace }) => {
  await writeTree(workspace, { conf: 'a\nb\nc\n' })
  await chat.play('Edit', 'sed s/b/B/ conf > next; mv next conf; echo 1 > other')
  await chat.play('Rename', 'mv conf settings', 'sed s/B/X/ settings > next; mv next settings')
  await chat.play('Talk')
  const said = async (words: string) => (await chat.command(`/rewind revert ${words}`)).text
  expect(await said('3')).toContain('Nothing of turn 3 "Talk" was reverted.')
  expect(await said('1')).toContain('Reverted part of turn 1')
  expect(await said('1')).toContain('Nothing of turn 1 "Edit" was reverted.')
  expect(await said('1 --take point conf')).toContain('Reverted turn 1')
  expect(await readTexts(workspace)).toEqual({ settings: 'a\nb\nc\n' })
})

test("another conversation's turns, names and points are reachable from a new one", async ({
  host,
  chat,
  workspace,
}) => {
  await writeTree(workspace, { 'list.txt': '1\n2\n3\n4\n5\n' })
  await chat.play('Yesterday', write('list.txt', 'one\n2\n3\n4\n5\n'), write('extra.txt', 'x'))
  await chat.command('/rewind mark yesterday')
  await chat.restore('/rewind 1 --files')
  const today = host.chat()
  await today.play('Today', write('list.txt', '1\n2\n3\n4\nfive\n'))

  expect((await today.ask('timeline')).branches).toHaveLength(1)
  expect(await today.ask('find', { text: 'yesterday' })).toMatchObject([
    { kind: 'name', session: chat.id },
    { kind: 'prompt', session: chat.id },
  ])

  const { text } = await today.command(`/rewind apply 1.1 --from ${chat.id.slice(0, 8)}`)
  expect(text).toContain('Applied step 1.1 of another conversation ("Chat 1") "Yesterday".')
  expect(await readTexts(workspace)).toEqual({ 'list.txt': 'one\n2\n3\n4\nfive\n' })
  await today.restore('/redo')
  await today.restore(`/rewind apply 1 --from ${chat.id} --path extra.txt`)
  expect(await readTexts(workspace)).toEqual({ 'list.txt': '1\n2\n3\n4\nfive\n', 'extra.txt': 'x' })
  expect((await today.command('/rewind apply 1 --from nobody')).text).toContain('`/rewind sessions` lists the ids')
  expect((await today.command('/rewind revert 1.4')).text).toContain('Valid targets: 1.1, 1.1+')

  await today.restore('/rewind yesterday --exact')
  expect(await readTexts(workspace)).toEqual({ 'list.txt': 'one\n2\n3\n4\n5\n', 'extra.txt': 'x' })
  const fork = await today.restore(`/rewind ${chat.turns[0].key} --exact`)
  expect([fork.parent, await readTexts(workspace)]).toEqual([chat.id, { 'list.txt': '1\n2\n3\n4\n5\n' }])
  expect(await fork.restore('/redo')).toBe(today)
})

test("the model is never told of another conversation's step as if it were its own", async ({ chat }) => {
  await chat.playNumbered(1, 2)
  const fork = await chat.restore('/rewind 2')
  await fork.play('Another way', write('x.txt', 'x'), write('y.txt', 'y'))
  const { turns } = await fork.ask('timeline')

  // Asked for in the conversation that has the step, and then in one that has not.
  await fork.restore('/rewind 2.2')
  await chat.play('Look')
  await chat.restore(`/rewind ${turns[1].steps[1].after}`)
  await chat.play('Look again')
  await chat.restore('/rewind 2.1')
  await chat.play('And again')
  expect(chat.notices).toEqual([
    expect.stringContaining('before step 2.2 of another conversation'),
    expect.stringContaining('after step 2.2 of another conversation.'),
    expect.stringContaining('the rewind to before step 2.1.'),
  ])
})

test("a branch's end is what a switch writes, with the user's edits after its last turn", async ({
  chat,
  workspace,
}) => {
  await chat.playNumbered(1, 2)
  await writeTree(workspace, { 'mine.txt': 'mine' })
  const left = await readTexts(workspace)
  const fork = await chat.restore('/rewind 2')

  const { end } = (await fork.ask('timeline')).branches.find(({ session }) => session === chat.id)
  const plan = await fork.ask('plan', { request: { kind: 'switch', branch: chat.id } })
  expect(plan.target).toBe(end)
  await fork.ask('apply', { plan: plan.id, destination: { kind: 'here' } })
  expect(await readTexts(workspace)).toEqual(left)
})
