// One engine holds every conversation's leases, so nothing that one request does may end it.
import { expect } from 'vitest'
import { test } from './test-host.ts'
import { afterNumbered, readTexts, refusalOf } from './values.ts'

test('an engine that died is started again, and takes its leases again', async ({ host, chat, relay, workspace }) => {
  await chat.playNumbered(1)
  const other = host.chat()
  await other.begin('Think')
  relay.kill('status')

  expect(refusalOf(await chat.typed('/rewind status')).code).toBe('engine-failed')

  expect(refusalOf(await chat.typed('/rewind 1'))).toMatchObject({ code: 'busy', running: [{ session: other.id }] })
  await other.end()
  await chat.restore('/rewind 1')
  expect(await readTexts(workspace)).toEqual({})
})

test('an oversized request is refused alone', async ({ chat, relay }) => {
  await chat.playNumbered(1)
  const paths = Array.from({ length: 600 }, () => ({ path: 'x'.repeat(30_000) }))

  const refusal = refusalOf(await chat.rpc('plan', { request: { kind: 'rewind', target: 1, paths } }))

  expect(refusal).toMatchObject({
    code: 'bad-request',
    reason: 'request-too-large',
    message: expect.stringContaining('Name folders'),
  })
  await chat.restore('/rewind 1')
  expect(relay.engines).toHaveLength(1)
})

test.for(['{"v":1,"type":"error","code":"bad-request"}', '{"v":1,"id":null,"type":"exit","code":3}', 'warning'])(
  'the stray line %s ends no request',
  async (line, { chat, relay }) => {
    await chat.playNumbered(1)
    const plan = relay.stall('plan')
    const rewinding = chat.restore('/rewind 1')
    await plan.struck

    relay.say(line)
    plan.release()

    await rewinding
    expect(relay.engines).toHaveLength(1)
  },
)

test('a conversation that runs in another process refuses even a rewind of no files', async ({ host, chat }) => {
  await chat.play('Chat')
  const lease = { lease: 'running', kind: 'agent', session: chat.id, label: 'Elsewhere', process: process.ppid }
  const held = await host.otherEngine().hold(host.workspace, 'lease', lease)

  const refusal = refusalOf(await chat.typed('/rewind 1 --stop'))

  expect(refusal).toMatchObject({ code: 'busy', running: [{ label: 'Elsewhere', process: process.ppid }] })
  await held.release()
  await chat.restore('/rewind 1')
})

test('a turn waits for a restore, and then sees its files', async ({ host, chat, relay, workspace }) => {
  await chat.playNumbered(1, 2)
  const apply = relay.stall('write')
  const rewinding = chat.restore('/rewind 2')
  await apply.struck
  const before = relay.sent.length

  const looking = host.chat().play('Look', 'cp state.txt seen.txt')
  await expect.poll(() => relay.sent.slice(before), { timeout: 20_000 }).toEqual(['lease', 'running'])
  apply.release()
  await Promise.all([rewinding, looking])

  expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1), 'seen.txt': '1' })
})

test('a conversation that another process has open is refused until it lets go', async ({ host, chat }) => {
  const [engine, { leases }] = [host.otherEngine(), host.listeners]
  const lease = { lease: 'session', session: chat.id, label: 'dsh web', process: process.ppid }
  const held = await engine.hold(host.workspace, 'lease', lease)

  await expect(leases.open(chat, 'a headless dsh')).rejects.toThrow('dsh web')
  await held.release()
  await leases.open(chat, 'a headless dsh')

  await expect(engine.hold(host.workspace, 'lease', lease)).rejects.toThrow('a headless dsh')
})
