// Commands as people type them, and requests that should get nowhere.
import { request as httpRequest } from 'node:http'
import { dirname, join } from 'node:path'
import type { Plan } from '../shared/plan.ts'
import { LAZY_ROUTE } from '../shared/rpc.ts'
import { afterNumbered, ask, playNumbered, readTexts, refusalOf, restore, rpc, typed, valueOf } from './support/host.ts'
import { bash, expect, Session, test, write, writeTree } from './support/index.ts'

test('a target can be typed in many ways, and a wrong one is refused with the valid ones', async ({
  session,
  workspace,
}) => {
  await playNumbered(session, 1, 2)
  const { point } = (await ask(session, 'timeline')).turns[1]

  for (const target of ['2', '   2  ', 'turn 2', 'Turn #2', '#2', '"2"', point, point.slice(0, 8)]) {
    expect(valueOf(await typed<Plan>(session, `/rewind diff ${target}`)).target, target).toBe(point)
  }
  for (const [target, code] of Object.entries({
    9: 'unknown',
    0: 'unknown',
    nonsense: 'unknown',
    '-1': 'relative',
    'back three': 'relative',
    last: 'relative',
  })) {
    const refusal = refusalOf(await typed(session, `/rewind ${target}`))
    expect(refusal, target).toMatchObject({ code: `${code}-target`, valid: ['1', '2'] })
    expect(refusal.message).toContain('Valid targets: 1, 2.')
  }
  for (const [line, message] of Object.entries({
    '/rewind 2.7': 'Valid targets: 2.1, 2.1+, 2.end.',
    '/rewind 2 --keepmine': "Unknown option '--keepmine'",
    '/rewind 2 --files --conversation': 'exclude each other',
    '/rewind 2.1 --conversation': 'Only the point before a turn can fork',
    '/rewind 2 --path typo.txt': 'typo.txt is neither',
    '/rewind 2 --take mine 1.txt': 'nothing at "1.txt"',
    '/rewind 2 --path "open': 'A quote is not closed',
    '/rewind revert 2.1': 'Only a whole turn',
    '/rewind mark 7': 'Choose another name',
    '/rewind recover finish': /restore/,
    '/redo 2': 'one word too many',
  })) {
    expect(await session.command(line), line).toEqual({
      kind: 'error',
      text: typeof message === 'string' ? expect.stringContaining(message) : expect.stringMatching(message),
    })
  }
  expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2))
  expect(await session.children()).toEqual([])
})

test('--path takes quoted files and folders, and the ignore file only by name', async ({ session, workspace }) => {
  await session.play('Add', [bash("mkdir src; touch 'my notes.txt' src/a src/b other; echo none > .filesnapignore")])

  await restore(session, `/rewind 1 --files --path "my notes.txt" --path ${workspace}/src/`)
  expect(Object.keys(await readTexts(workspace))).toEqual(['.filesnapignore', 'other'])
  await restore(session, '/rewind 1 --files')
  expect(Object.keys(await readTexts(workspace))).toEqual(['.filesnapignore'])
  await restore(session, '/rewind 1 --files --path ./.filesnapignore')
  expect(await readTexts(workspace)).toEqual({})
})

test('a plan is refused once a planned file changes, and other changes neither block nor join it', async ({
  session,
  workspace,
}) => {
  await playNumbered(session, 1, 2)
  const { id } = valueOf(await typed<Plan>(session, '/rewind diff 2'))
  await writeTree(workspace, { 'state.txt': 'mine', 'notes.txt': 'mine' })

  const stale = { code: 'plan-stale', changed: [{ path: 'state.txt' }] }
  expect(refusalOf(await rpc(session, 'apply', { plan: id, destination: { kind: 'fork' } }))).toMatchObject(stale)
  expect(refusalOf(await typed(session, `/rewind 2 --expect ${id}`))).toMatchObject(stale)
  expect(refusalOf(await typed(session, `/rewind 1 --expect ${id}`)).code).toBe('unknown-plan')
  expect(await session.children()).toEqual([])
  expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1, 2), 'state.txt': 'mine', 'notes.txt': 'mine' })

  await writeTree(workspace, { 'state.txt': '2' })
  await restore(session, `/rewind 2 --expect ${id}`)
  expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1), 'notes.txt': 'mine' })
})

test('a malformed request is refused by name', async ({ dsh, session, workspace }) => {
  await playNumbered(session, 1)
  const cases: [string, unknown, string][] = [
    ['plan', 'text', 'expected object'],
    ['plan', {}, 'session'],
    ['plan', { session: session.id, request: { kind: 'rewind' } }, 'request.target'],
    ['plan', { session: session.id, request: { kind: 'rewind', target: 1, keepmine: true } }, 'keepmine'],
    ['apply', { session: session.id, plan: 'x', destination: { kind: 'elsewhere' } }, 'destination.kind'],
    ['content', { session: session.id, content: 'x', length: 2 ** 30 }, 'length'],
    ['constructor', { session: session.id }, 'no endpoint "constructor"'],
  ]
  for (const [endpoint, payload, cause] of cases) {
    const refusal = refusalOf(await dsh.api(endpoint, payload, '/filesnap'))
    expect(refusal).toEqual({ code: 'bad-request', message: expect.stringContaining(cause) })
  }
  expect(refusalOf(await rpc(new Session(dsh, 'session-none'), 'timeline')).code).toBe('unknown-session')
  expect(refusalOf(await rpc(session, 'apply', { plan: 'none', destination: { kind: 'fork' } })).code).toBe(
    'unknown-plan',
  )
  expect(await readTexts(workspace)).toEqual(afterNumbered(1))
})

test("a request from another origin, or for another workspace's content, is refused", async ({
  dsh,
  session,
  workspace,
}) => {
  await session.play('Add', [write('secret.txt', 'secret')])
  const plan = await ask(session, 'plan', { request: { kind: 'rewind', target: 1 } })
  const { content } = plan.files[0].before
  await writeTree(dirname(workspace), { 'elsewhere/a.txt': 'a' })
  const stranger = await Session.create(dsh, join(dirname(workspace), 'elsewhere'))
  await stranger.play('Chat')

  expect(atob((await ask(session, 'content', { content })).base64)).toBe('secret')
  expect(refusalOf(await rpc(stranger, 'content', { content })).code).toBe('unknown-content')
  expect((await rpc(stranger, 'content', { content: join(workspace, 'secret.txt') })).ok).toBe(false)
  expect(refusalOf(await rpc(stranger, 'apply', { plan: plan.id, destination: { kind: 'here' } })).code).toBe(
    'unknown-plan',
  )

  const payload = { session: session.id, plan: plan.id, destination: { kind: 'here' } }
  const response = await fetch(`${dsh.url}/filesnap/apply`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', origin: 'http://other.invalid' },
    body: JSON.stringify({ type: 'client-request', rpcId: '1', method: 'apply', payload }),
  })
  expect(response.status).toBe(403)
  expect(await readTexts(workspace)).toEqual({ 'secret.txt': 'secret' })
})

test("the lazy route serves the browser's code and nothing else", async ({ dsh }) => {
  // `fetch` would resolve the dots itself.
  const status = (name: string) =>
    new Promise((resolve) =>
      httpRequest(dsh.url, { path: LAZY_ROUTE + name }, (response) => resolve(response.resume().statusCode)).end(),
    )

  expect(await status('shell.js?v=1')).toBe(200)
  for (const name of ['', 'none.js', '../index.js', '..%2Findex.js', 'x/../../index.js'])
    expect(await status(name), name).toBe(404)
})

test('a long poll answers when a turn runs, and the projection lists the turns', async ({ session }) => {
  const { revision } = await ask(session, 'timeline')
  const waiting = ask(session, 'wait', { revision })

  await session.play('Add', [write('a.txt', 'one\ntwo\n')])

  expect((await waiting).revision).not.toBe(revision)
  await session.command('/rewind')
  const { turns } = await ask(session, 'timeline')
  expect(turns).toMatchObject([
    {
      turn: 1,
      prompt: 'Add',
      state: 'complete',
      counts: { files: 1, added: 2, removed: 0 },
      answer: expect.any(String),
    },
  ])
  expect((await session.summary()).projections.values.filesnap).toEqual({ turns: [{ turn: 1, key: turns[0].key }] })
  expect(await ask(session, 'search', { text: 'A.TXT' })).toEqual([turns[0].key])
  expect(await ask(session, 'fileHistory', { path: 'a.txt' })).toMatchObject([
    { before: { kind: 'absent' }, author: { kind: 'tool' } },
  ])
})

test('the health check names what the page says that its shell lacks', async ({ dsh, session, shell }) => {
  const report = (shellLacks) => dsh.api('timeline', { session: session.id, shellLacks }, '/filesnap')

  await report(['commandUi'])
  expect((await session.command('/rewind doctor')).text).toContain('has no "commandUi", so a bare /rewind')

  await session.play('Hello')
  await shell.open(session)
  await expect.poll(async () => (await session.command('/rewind doctor')).text).not.toContain('web shell has no')
})
