import { randomBytes } from 'node:crypto'
import { mkdir, readFile, rm, truncate, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, vi } from 'vitest'
import { readTree, writeTree } from '../../e2e/support/tree.ts'
import { test } from './test-host.ts'

/** Changes the store's file while the plugin is unloaded. */
async function harm(host, chat, change: (file: string) => unknown) {
  const [{ store }] = (await chat.ask('status')).usage.workspaces
  await host.unload()
  await change(join(host.dataDir, 'workspaces', store, 'store.db'))
  await host.load()
}

test('a turn whose objects are damaged does not read "no changes", and a repair names it', async ({ host, chat }) => {
  await chat.playNumbered(1, 2, 3)
  await harm(host, chat, (file) => {
    const database = new DatabaseSync(file)
    const sql = "UPDATE objects SET data = x'00' WHERE hash = (SELECT tree FROM points WHERE id = ?)"
    database.prepare(sql).run(chat.turns[1].key)
    database.close()
  })
  expect((await chat.command('/rewind')).text).toMatch(/"Turn 2" {2}\(some changes cannot be read\)/)
  expect((await chat.ask('timeline')).isDamaged).toBe(true)
  expect((await chat.command('/rewind status')).text).toMatch(/^The store is damaged.*doctor --repair/)
  expect(await chat.command('/rewind doctor')).toMatchObject({ kind: 'error' })

  const { kind, text } = await chat.command('/rewind doctor --repair')
  expect([kind, text]).toEqual(['success', expect.stringMatching(/^The store was repaired\.[^]*turn 2 of "Chat 1"/)])
  expect((await chat.command('/rewind doctor')).text).toMatch(/^No damage was found/)
  expect((await chat.ask('timeline')).isDamaged).toBeUndefined()
  expect((await chat.typed('/rewind 2')).refusal).toMatchObject({
    code: 'no-point',
    cause: expect.stringMatching(/lost to damage/),
  })
  await chat.restore('/rewind 3')
})

test('a repair of an emptied store names the lost turns, and no turn advises a repair afterwards', async ({
  host,
  chat,
}) => {
  await chat.playNumbered(1, 2)
  await harm(host, chat, (file) => truncate(file, 0))
  await chat.playNumbered(3)

  const { text } = await chat.command('/rewind doctor --repair')

  expect(text).toMatch(/were lost.*turn 1 of "Chat 1".*turn 2 of.*turn 3 of/)
  const { turns } = await chat.ask('timeline')
  expect(turns.map(({ failure }) => failure)).toEqual([1, 2, 3].map(() => ({ reason: 'turn-lost' })))
})

test('a file no longer counts as unprotected once the limit is raised', async ({ host, chat, workspace }) => {
  await writeTree(workspace, { 'data/large': 'x'.repeat(2000), larger: 'x'.repeat(4000) })
  await host.load({ maxFileBytes: 1000 })
  await chat.playNumbered(1)
  expect((await chat.ask('timeline')).unprotected).toBe(2)
  await host.load({ maxFileBytes: 3000 })
  expect(await chat.ask('timeline')).toMatchObject({ unprotected: 1, turns: [{ unprotected: 2 }] })
})

test('status says that a folder is gone, and not that all of it is covered', async ({ chat, workspace }) => {
  await chat.playNumbered(1)
  expect((await chat.ask('status')).coverage.folderGone).toBe(false)
  await rm(workspace, { recursive: true })
  expect((await chat.command('/rewind status')).text).toMatch(/^Covered.*the folder is gone/m)
})

test('a turn that ran while the store could take no new content does not read "no changes"', async ({ host, chat }) => {
  await chat.playNumbered(1)
  await harm(host, chat, (file) => {
    const database = new DatabaseSync(file)
    for (const table of ['objects', 'failures']) {
      database.exec(`CREATE TRIGGER no_${table} BEFORE INSERT ON ${table} BEGIN SELECT RAISE(ABORT, 'broken'); END`)
    }
    database.close()
  })
  await chat.playNumbered(2)
  const { turns } = await chat.ask('timeline')
  expect(turns.map(({ state, unreadable }) => [state, !!unreadable])).toEqual([
    ['complete', false],
    ['complete', true],
  ])
})

test('the conversation alone is rewound without a store or an engine', async ({ host, chat, workspace }) => {
  await chat.playNumbered(1, 2)
  const files = await readTree(workspace)
  await harm(host, chat, (file) => writeFile(file, randomBytes(50_000)))
  expect((await chat.typed('/rewind 2')).refusal.code).toBe('store-damaged')
  expect((await chat.restore('/rewind 2 --conversation')).turns).toEqual(chat.turns.slice(0, 1))

  await host.load({ command: join(host.root, 'no-such-engine') })
  const { id } = await chat.ask('plan', { request: { kind: 'rewind', target: 1, conversationOnly: true } })
  const { session, prompt } = await chat.ask('apply', { plan: id, destination: { kind: 'fork' } })
  expect([host.chats.get(session).turns, prompt, await readTree(workspace)]).toEqual([[], 'Turn 1', files])
  expect(await chat.ask('doctor')).toMatchObject({ damaged: false, unchecked: true })
  const { kind, text } = await chat.command('/rewind doctor')
  expect([kind, text]).toEqual(['error', expect.stringMatching(/^The store could not be checked[^]*"command" setting/)])
})

test('an engine that hangs is named and replaced, and one that is only slow is not', async ({ chat, relay }) => {
  await chat.playNumbered(1)
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  const [engine] = relay.engines
  try {
    const slow = relay.stall('status')
    const status = chat.rpc('status')
    await slow.struck
    for (let round = 0; round < 6; round++) {
      vi.advanceTimersByTime(5000)
      await chat.ask('find', { text: 'a' })
    }
    slow.release()
    expect((await status).ok).toBe(true)

    const capture = relay.stall('capture')
    const playing = chat.play('Turn 2')
    await capture.struck
    engine.kill('SIGSTOP')
    await vi.waitFor(() => {
      vi.advanceTimersByTime(20_000)
      expect(relay.engines).toHaveLength(2)
    })
    vi.useRealTimers()
    engine.kill('SIGKILL')
    await playing
    expect((await chat.ask('timeline')).turns[1]).toMatchObject({
      state: 'failed',
      failure: { reason: 'engine-hung' },
    })
  } finally {
    vi.useRealTimers()
    engine.kill('SIGKILL')
  }
})

test('a purge that is typed in the browser asks first, and one of nothing is refused', async ({
  host,
  chat,
  workspace,
}) => {
  await writeTree(workspace, { 'keys/a.pem': 'secret' })
  await chat.playNumbered(1)
  const { edition } = await chat.ask('timeline')
  expect((await chat.command('/rewind purge *.pem')).text).toMatch(/^Nothing is purged until you confirm/)
  expect(await chat.ask('proposedPurge')).toEqual({ path: '*.pem' })
  expect([(await chat.ask('status')).purged, (await chat.ask('timeline')).edition]).toEqual([[], edition])
  expect(await chat.command('/rewind purge *.key')).toMatchObject({ kind: 'error' })
  expect(await host.headless('/rewind purge typo')).toMatchObject({
    exit: 0,
    text: expect.stringMatching(/^Nothing was purged/),
  })

  const { text } = await chat.command('/rewind purge *.pem --force')
  expect(text).toMatch(/^Removed the path[^]*keys\/a\.pem[^]*dsh's own session log[^]*committed to Git/)
  expect(await chat.ask('proposedPurge')).toBeNull()
  expect((await chat.ask('timeline')).edition).not.toBe(edition)
  expect((await chat.command('/rewind status')).text).toMatch(/--lift` \(1\):\n {2}\*\.pem/)
  await chat.command('/rewind purge *.pem --lift')
  expect((await chat.ask('status')).coverage.unprotected).toEqual([])
})

test('conversations go several at once or by age, and so does the store of a folder that is gone', async ({
  host,
  chat,
}) => {
  const [second, third, gone] = [host.chat(), host.chat(), host.chat(join(host.root, 'gone'))]
  await mkdir(gone.workspace)
  for (const each of [chat, second, third, gone]) await each.playNumbered(1)
  const fork = chat.branch(1)
  await rm(gone.workspace, { recursive: true })
  const sessions = async () => (await chat.ask('status')).usage.sessions.map(({ session }) => session).sort()
  expect((await chat.command('/rewind status')).text).toMatch(
    new RegExp(`${fork.id} .*shares points with ${chat.id}[^]*gone .*the folder is gone`),
  )

  await chat.command(`/rewind delete ${second.id} ${third.id}`)
  expect(await sessions()).toEqual([chat.id, fork.id].sort())
  for (const wrong of ['--older-than 2026-02-30', '--older-than 2026-01-01 some-id', ''])
    expect((await chat.typed(`/rewind delete ${wrong}`)).refusal.code).toBe('bad-request')
  expect((await chat.typed('/rewind delete --older-than 2001-01-01')).refusal.code).toBe('unknown-session')
  await chat.command('/rewind delete --older-than 2999-01-01')
  expect(await sessions()).toEqual([])

  expect(await chat.command('/rewind gc --all')).toMatchObject({ kind: 'success' })
  await chat.command('/rewind delete --store ../gone')
  expect((await chat.ask('status')).usage.workspaces).toMatchObject([{ path: host.workspace }])
})

test('the lines that status gives for a large git-ignored file cover it', async ({ host, chat, workspace }) => {
  await chat.play('Start', "git init -q; echo '*.img' > .gitignore; touch disk.img")
  await truncate(join(workspace, 'disk.img'), 300 * 1024 ** 2)
  const { text } = await chat.command('/rewind status')
  expect(text).toMatch(/limit of 256 MiB[^]*disk\.img {2}300 MiB[^]*home\/cordis\.patch\.yml/)
  await host.load({ maxFileBytes: Number(/^- id: filesnap\n {2}config:\n {4}maxFileBytes: (\d+)$/m.exec(text)[1]) })
  expect((await chat.ask('status')).coverage.unprotected).toEqual([{ path: '.git', reason: 'version-control' }])
  await chat.ask('exclude', { path: 'disk.img' })
  expect(await readFile(join(workspace, '.filesnapignore'), 'utf8')).toBe('/disk.img\n')
})
