// What dsh's web server lets through to the host, and what it gets back.
import { request as httpRequest } from 'node:http'
import { dirname, join } from 'node:path'
import { LAZY_ROUTE } from '../shared/rpc.ts'
import { ask, readTexts, refusalOf, rpc } from './support/host.ts'
import { expect, Session, test, write, writeTree } from './support/index.ts'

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

  expect(refusalOf(await rpc(new Session(dsh, 'session-none'), 'timeline')).code).toBe('unknown-session')

  const payload = { session: session.id, plan: plan.id, destination: { kind: 'here' } }
  const foreign = dsh.plugin('apply', payload, { headers: { origin: 'http://other.invalid' } })
  await expect(foreign).rejects.toThrow('HTTP 403')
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
    },
  ])
  expect((await session.summary()).projections.values.filesnap).toEqual({ turns: [{ turn: 1, key: turns[0].key }] })
  expect(await ask(session, 'find', { text: 'A.TXT' })).toContainEqual(
    expect.objectContaining({ turn: turns[0].key, kind: 'path' }),
  )
  expect(await ask(session, 'fileHistory', { path: 'a.txt' })).toMatchObject([
    { before: { kind: 'absent' }, author: { kind: 'tool' } },
  ])
})

test('the health check names what the page says that its shell lacks', async ({ session, shell }) => {
  const report = (shellLacks) => rpc(session, 'timeline', { shellLacks })

  expect((await session.command('/rewind doctor')).text).toContain('tested on dsh 0.2.1-rc.2')
  await report(['commandUi'])
  expect((await session.command('/rewind doctor')).text).toContain('has no "commandUi", so a bare /rewind')

  await session.play('Hello')
  await shell.open(session)
  await expect.poll(async () => (await session.command('/rewind doctor')).text).not.toContain('web shell has no')
})
