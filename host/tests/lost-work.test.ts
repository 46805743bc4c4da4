// Whose work a command took, and what the user is told of it.
import { join } from 'node:path'
import { expect } from 'vitest'
import { GIT } from '../../e2e/support/project.ts'
import { recoveryOf } from '../../shared/lost-work.ts'
import { type Chat, write } from './chat.ts'
import { test } from './test-host.ts'
import { readTexts } from './values.ts'

const COMMIT = `${GIT} commit -qm`
const STASH = `${GIT} stash -q`
const lost = async (chat: Chat) =>
  (await chat.ask('timeline')).turns.map(({ lost }) => lost?.paths.map(({ path }) => path).join(' ') ?? '')
const files = async ({ workspace }: Chat) =>
  Object.fromEntries(Object.entries(await readTexts(workspace)).filter(([path]) => !path.startsWith('.git/')))

/** A project with a secret, notes and an edit that Git does not have, and with build output. */
function setUp(chat: Chat): void {
  chat.byHand(`git init -q; seq 20 > app.js; echo old > old.js; echo KEY= > .env.example`)
  chat.byHand(`printf '.env\\ndist\\n*.db\\n' > .gitignore; git add .; ${COMMIT} base`)
  chat.byHand(`echo KEY=1 > .env; echo ideas > 'my notes.md'; echo mine >> app.js; mkdir dist; echo built > dist/a.js`)
}

test('a turn that destroys the work is marked until one request has brought just that back', async ({ host, chat }) => {
  setUp(chat)
  const before = await files(chat)
  await chat.play('Clean up', write('scratch.js', 'x\n'), 'git clean -fdxq; git checkout -- .; rm old.js')
  await host.entries.headless.taskEnded(chat)
  await chat.play('Go on', 'sed -i 1s/1/one/ app.js')

  expect(await lost(chat)).toEqual(['.env app.js my notes.md', ''])
  expect(host.warnings[0]).toContain('work of yours that Git does not have: .env, app.js, my notes.md')
  const [, advised] = /`(.*)`/.exec(host.warnings[1])
  expect((await chat.command('/rewind')).text).toContain(advised)

  const { 'old.js': _old, 'dist/a.js': _built, ...rest } = before
  const wanted = { ...rest, 'app.js': before['app.js'].replace('1', 'one') }
  await chat.restore(advised)
  expect(await files(chat)).toEqual(wanted)
  expect(await lost(chat)).toEqual(['', ''])

  await chat.restore('/redo')
  const [turn] = (await chat.ask('timeline')).turns
  await chat.confirm(recoveryOf(turn))
  expect(await files(chat)).toEqual(wanted)

  chat.byHand('rm .env')
  expect(await lost(chat)).toEqual(['', ''])
})

test.for([
  ['rm .env', '.env'],
  ['cp .env.example .env', '.env'],
  [`: > 'my notes.md'`, 'my notes.md'],
  ['git add -A; git reset -q --hard', 'app.js my notes.md'],
  [`${STASH}; git stash drop -q`, 'app.js'],
  [`${STASH} -u`, ''],
  [`git switch -qc keep; git add -A; ${COMMIT} keep; git switch -q -`, ''],
  [`sed -i s/^3/three/ app.js; git add -A; ${COMMIT} edit`, ''],
  ['sed -i s/mine/ours/ app.js', ''],
  [`mv 'my notes.md' notes.md`, ''],
  ['rm -r dist old.js', ''],
])('%s loses "%s"', async ([command, paths], { chat }) => {
  setUp(chat)
  await chat.play('Work', command)

  expect(await lost(chat)).toEqual([paths])
})

test("no agent's own work counts, until the user adds to it", async ({ host, chat }) => {
  setUp(chat)
  chat.byHand(`git add -A; ${COMMIT} mine`)
  await host.chat().play('Elsewhere', write('theirs.js', 'theirs\n'))
  await chat.play('Try', write('a.js', 'a\n'), 'echo b > b.js; echo agent >> app.js')
  chat.byHand('echo mine >> b.js')
  await chat.play('Start again', 'git clean -fdq; git checkout -- .')

  expect(await lost(chat)).toEqual(['', 'b.js'])
  chat.byHand('echo mine > b.js')
  expect(await lost(chat)).toEqual(['', ''])
})

test('what the user saves during the tests stays, and what the tests wrote goes', async ({ chat }) => {
  setUp(chat)
  const before = await files(chat)
  await chat.begin('Test')
  await chat.use('echo agent > old.js')
  await chat.use('sleep 0', () => chat.byHand('echo saved > app.js; echo KEY=2 > .env; echo rows > test.db'))
  await chat.end()

  const doubted = [{ kind: 'unknown', doubt: 'passive' }]
  expect(await chat.authors()).toMatchObject({ 'app.js': doubted, '.env': doubted, 'test.db': [{ kind: 'command' }] })
  expect((await chat.command('/rewind 1 --keep-mine')).text).toContain('app.js')
  expect(await files(chat)).toEqual({ ...before, 'app.js': 'saved\n', '.env': 'KEY=2\n' })
})

test("a folder that a command removes comes back as that command's doing", async ({ host, chat }) => {
  chat.byHand('echo work > a; mkdir src; echo more > src/b')
  await chat.play('Remove it', 'rm -rf "$PWD"')

  expect(await chat.authors()).toMatchObject({ a: [{ kind: 'command' }] })
  expect(await lost(chat)).toEqual(['a src/b'])
  await chat.restore('/rewind 1 --keep-mine')
  expect(await files(chat)).toEqual({ a: 'work\n', 'src/b': 'more\n' })
  expect(host.warnings).toEqual([])
})

test('work in a sibling work tree is listed, and what is out of reach is said', async ({ host, chat }) => {
  setUp(chat)
  chat.byHand('git worktree add -q ../sibling')
  const sibling = join(host.root, 'sibling')
  await chat.play('There', write('../sibling/old.js', 'new\n'), 'sed -i 1d ../sibling/app.js')
  await chat.play('Only commands', 'cd ../sibling && rm .env.example')
  await chat.play('Here', 'cat ../sibling/app.js > copy.js; echo rows > test.db')

  expect(
    (await chat.ask('timeline')).turns.map((turn) => [turn.counts.files, turn.ignoredFiles, turn.elsewhere]),
  ).toEqual([
    [1, undefined, [sibling]],
    [0, undefined, [sibling]],
    [2, 1, undefined],
  ])
  expect((await chat.command('/rewind')).text).not.toContain('no changes')
  const looseEnds = async (request: object) => (await chat.ask('plan', { request })).looseEnds ?? []
  expect(await looseEnds({ kind: 'rewind', target: 3 })).toEqual([])
  expect(await looseEnds({ kind: 'revert', turn: 2 })).toEqual([{ kind: 'out-of-reach', path: sibling }])
  expect((await chat.command('/rewind 1')).text).toContain(`also ran commands in "${sibling}"`)
})
