// What a restore leaves, and how typed commands say so.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, onTestFinished } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { test } from './test-host.ts'
import { readTexts, valueOf } from './values.ts'

function sql(workspace: string, statement: string) {
  const database = new DatabaseSync(join(workspace, 'dev.db'))
  try {
    return database.prepare(statement).all()
  } finally {
    database.close()
  }
}

/** Starts a program that adds a row to dev.db and keeps it open. Returns its id and a way to end it. */
async function serve(workspace: string) {
  const script = `const db = new (require('node:sqlite').DatabaseSync)('dev.db')
    db.exec('PRAGMA journal_mode = WAL; INSERT INTO notes VALUES (1)')
    console.log('ready')
    setInterval(() => db, 1000)`
  const server = spawn(process.execPath, ['-e', script], { cwd: workspace, stdio: ['ignore', 'pipe', 'ignore'] })
  const closed = once(server, 'close')
  const kill = async () => void (server.kill(), await closed)
  onTestFinished(kill)
  await once(server.stdout, 'data')
  return { pid: server.pid, kill }
}

// Only Linux tells which program has a file open.
const onLinux = test.runIf(process.platform === 'linux')

onLinux('an open database stays, and the answer names its program and the next step', async ({ chat, workspace }) => {
  sql(workspace, 'CREATE TABLE notes (n)')
  await chat.play('Work', 'printf x > app.txt')
  const server = await serve(workspace)
  const named = new RegExp(`dev\\.db \\(open in .*pid ${server.pid}\\)\\)[^]*: Stop that program, then restore`)

  expect((await chat.command('/rewind diff 1')).text).toMatch(named)
  const { text } = await chat.command('/rewind 1 --files')

  expect(text).toMatch(named)
  expect([existsSync(join(workspace, 'app.txt')), sql(workspace, 'SELECT n FROM notes')]).toEqual([false, [{ n: 1 }]])
  await server.kill()
  await chat.restore(`${/`(\/rewind \S+ --files --exact --path) <path>` restores/.exec(text)[1]} dev.db`)
  expect(sql(workspace, 'SELECT n FROM notes')).toEqual([])
})

onLinux.for(['this', 'another'])(
  '--stop takes back a database that a job of %s conversation had open',
  async (owner, { host, chat, workspace }) => {
    sql(workspace, 'CREATE TABLE notes (n)')
    await chat.play('Chat')
    const { kill } = await serve(workspace)
    host.run(owner === 'this' ? chat : host.chat(), { id: 'job', kind: 'job', label: 'npm run dev' }, kill)

    expect(valueOf(await chat.typed('/rewind 1 --exact --stop'))).toMatchObject({ outcome: 'complete', left: [] })

    expect(Object.keys(await readTexts(workspace))).toEqual(['dev.db'])
    expect(sql(workspace, 'SELECT n FROM notes')).toEqual([])
  },
)

onLinux.for(['dev.db*', 'nothing'])(
  'one click takes back a migration under the agent’s own server, with %s git-ignored',
  async (ignored, { host, chat, workspace }) => {
    await writeTree(workspace, { '.gitignore': ignored })
    sql(workspace, 'CREATE TABLE notes (n)')
    sql(workspace, 'CREATE TABLE users AS SELECT 1 AS id')
    await chat.play('Serve', 'git init -q')
    host.run(chat, { id: 'job', kind: 'job', label: 'npm run dev' }, () => server.kill())
    const migrate = `new (require("node:sqlite").DatabaseSync)("dev.db").exec("DELETE FROM users")`
    await chat.play('Migrate', `'${process.execPath}' -e '${migrate}'`)
    const server = await serve(workspace)

    const { restore } = await chat.confirm({ kind: 'rewind', target: 2 }, { stop: true })

    expect(restore).toMatchObject({ written: 1, deleted: 0, newerRows: [{ path: 'dev.db' }] })
    expect([sql(workspace, 'SELECT id FROM users'), sql(workspace, 'SELECT n FROM notes')]).toEqual([[{ id: 1 }], []])
    expect((await chat.command('/redo')).text.match(/dev\.db.*/g)).toEqual(['dev.db'])
    expect(sql(workspace, 'SELECT n FROM notes')).toEqual([{ n: 1 }])
  },
)

onLinux('the typed preview and answer name a database once, and its newer rows', async ({ host, chat, workspace }) => {
  sql(workspace, 'CREATE TABLE notes (n)')
  await chat.play('Serve')
  host.run(chat, { id: 'job', kind: 'job', label: 'npm run dev' })
  const migrate = `new (require("node:sqlite").DatabaseSync)("dev.db").exec("CREATE TABLE users (id)")`
  await chat.play('Migrate', `'${process.execPath}' -e '${migrate}'`)
  await (await serve(workspace)).kill()

  const preview = (await chat.command('/rewind diff 2')).text
  const answer = (await chat.command('/rewind 2 --files --stop')).text

  expect(preview).toMatch(/would go into the rescue \(1\):\n {2}dev\.db$/m)
  expect(answer).toMatch(/^Written \(1\):\n {2}dev\.db\n.*are in the rescue \(1\):\n {2}dev\.db$/m)
  expect(preview + answer).not.toMatch(/dev\.db-/)
})

test.for(['--path', '--take point'])(
  'an only copy stays and is named, until %s names that very file',
  async (flag, { host, chat, workspace }) => {
    await writeTree(host.root, { 'thesis.txt': 'years of work' })
    // A file that is born in the clock tick of a point counts as made after it.
    await chat.play('Chat', 'sleep 0.1')
    await chat.play('Tidy', 'mkdir docs; mv ../thesis.txt docs; printf x > docs/new.txt')

    expect((await chat.command('/rewind diff 2')).text).toMatch(/^Only copies.* \(1\):\n {2}docs\/thesis\.txt$/m)
    const { text } = await chat.command(`/rewind 2 --files ${flag} docs`)

    expect(text.match(/thesis.*/g)).toEqual(['thesis.txt (moved here, and the point has no copy of it)'])
    expect(await readTexts(workspace)).toEqual({ 'docs/thesis.txt': 'years of work' })
    await chat.restore(`/rewind 2 --files ${flag} docs/thesis.txt`)
    expect(await readTexts(workspace)).toEqual({})
  },
)

test('a repository that was made since stays whole, and is named', async ({ chat, workspace }) => {
  await chat.play('Clone', 'git init -q lib && printf x > lib/a.txt')
  const before = await readTexts(workspace)

  const { text } = await chat.command('/rewind 1 --files')

  expect(text).toMatch(/^ {2}lib \(a repository that was cloned or moved to this path since\)$[^]*It stays whole/m)
  expect(await readTexts(workspace)).toEqual(before)
})

test('by-products are spared unless the caller says otherwise', async ({ host, chat, workspace }) => {
  await writeTree(workspace, { '.gitignore': '*.log', 'dev.log': 'one' })
  await chat.play('Init', 'git init -q')
  await chat.play('Run', 'printf two >> dev.log')
  const selected = async (request) => valueOf(await host.entries.service.plan(chat, request)).files[0].selected

  for (const request of [
    { kind: 'rewind', target: 2 },
    { kind: 'revert', turn: 2 },
  ]) {
    expect([await selected(request), await selected({ ...request, spareByProducts: false })]).toEqual([false, true])
  }
})

test('what this dsh cannot see is said in the preview and the answer', async ({ host, chat }) => {
  await chat.playNumbered(1)
  host.harness.blindSpots = () => ['jobs']

  for (const line of ['/rewind diff 1', '/rewind 1 --files']) {
    expect((await chat.command(line)).text).toContain('does not show its background jobs')
  }
  expect(valueOf(await chat.typed('/rewind 1 --conversation')).blindSpots).toBeUndefined()
})
