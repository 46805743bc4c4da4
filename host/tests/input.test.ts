// Commands as people type them, and requests that should get nowhere.
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { test } from './test-host.ts'
import { afterNumbered, readTexts, refusalOf, valueOf } from './values.ts'

test('a target can be typed in many ways, and a wrong one is refused with the valid ones', async ({
  host,
  chat,
  workspace,
}) => {
  await chat.playNumbered(1, 2)
  const { point } = (await chat.ask('timeline')).turns[1]

  for (const target of ['2', '   2  ', 'turn 2', 'Turn #2', '#2', '"2"', '２', '第 2 轮', point, point.slice(0, 10)]) {
    expect(valueOf(await chat.typed(`/rewind diff ${target}`)).target, target).toBe(point)
  }
  for (const [target, code] of Object.entries({
    9: 'unknown',
    0: 'unknown',
    nonsense: 'unknown',
    '-1': 'relative',
    'back three': 'relative',
    last: 'relative',
  })) {
    const refusal = refusalOf(await chat.typed(`/rewind ${target}`))
    expect(refusal, target).toMatchObject({ code: `${code}-target`, valid: ['1', '2'] })
    expect(refusal.message).toContain('Valid targets: 1, 2.')
  }
  for (const [line, message] of Object.entries({
    '/rewind 2.7': 'Valid targets: 2.1, 2.1+, 2.end.',
    '/rewind 2 --keepmine': 'There is no option --keepmine.',
    '/rewind 2 --files --conversation': 'exclude each other',
    '/rewind 2.1+ --conversation': 'forks only before a turn or a step',
    '/rewind 2 --path typo.txt': 'typo.txt is neither',
    '/rewind 2 --take mine 1.txt': 'nothing at "1.txt"',
    '/rewind 2 --path "open': 'A quote is not closed',
    '/rewind revert 2.end': 'is a point and not a change',
    '/rewind mark 7': 'Choose another name',
    '/rewind recover finish': /restore/,
    '/redo 2': 'one word too many',
  })) {
    expect(await chat.command(line), line).toEqual({
      kind: 'error',
      text: typeof message === 'string' ? expect.stringContaining(message) : expect.stringMatching(message),
    })
  }
  expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2))
  expect(host.chats.size).toBe(1)
})

test('an id of digits alone is a point, and a number is a turn', async ({ host, chat }) => {
  const keys = ['12345678901234567890', '4321abcd-0000-4000-8000-000000000000', '1', '3.1']
  for (const key of keys) {
    await chat.begin('Work', key)
    await chat.use(`echo ${key} > a.txt`)
    await chat.end()
  }
  const pointOf = async (target: string) => valueOf(await chat.typed(`/rewind diff ${target}`)).target

  for (const key of keys) expect(await pointOf(key)).toBe(key)
  for (const start of ['1234', '123456789012', '#1', 'turn 1']) expect(await pointOf(start), start).toBe(keys[0])
  expect(await pointOf('4321')).toBe(keys[1])
  expect(valueOf(await host.entries.service.plan(chat, { kind: 'rewind', target: 1 })).target).toBe(keys[0])
  expect(valueOf(await chat.typed('/rewind 1 --conversation')).restore.target).toBe('1')
  expect(refusalOf(await chat.typed('/rewind 123')).reason).toBe('no-such-turn')
})

test('--path takes quoted files and folders, and the ignore file only by name', async ({ chat, workspace }) => {
  await chat.play('Add', "mkdir src; touch 'my notes.txt' src/a src/b other; echo none > .filesnapignore")

  await chat.restore(`/rewind 1 --files --path "my notes.txt" --path ${workspace}/src/`)
  expect(Object.keys(await readTexts(workspace))).toEqual(['.filesnapignore', 'other'])
  await chat.restore('/rewind 1 --files')
  expect(Object.keys(await readTexts(workspace))).toEqual(['.filesnapignore'])
  await chat.restore('/rewind 1 --files --path ./.filesnapignore')
  expect(await readTexts(workspace)).toEqual({})
})

test('a plan is refused once a planned file changes, and other changes neither block nor join it', async ({
  host,
  chat,
  workspace,
}) => {
  await chat.playNumbered(1, 2)
  const { id } = valueOf(await chat.typed('/rewind diff 2'))
  await writeTree(workspace, { 'state.txt': 'mine', 'notes.txt': 'mine' })

  const stale = { code: 'plan-stale', changed: [{ path: 'state.txt' }] }
  expect(refusalOf(await chat.rpc('apply', { plan: id, destination: { kind: 'fork' } }))).toMatchObject(stale)
  expect(refusalOf(await chat.typed(`/rewind 2 --expect ${id}`))).toMatchObject(stale)
  expect(refusalOf(await chat.typed(`/rewind 1 --expect ${id}`)).code).toBe('unknown-plan')
  expect(host.chats.size).toBe(1)
  expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1, 2), 'state.txt': 'mine', 'notes.txt': 'mine' })

  await writeTree(workspace, { 'state.txt': '2' })
  await chat.restore(`/rewind 2 --expect ${id}`)
  expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1), 'notes.txt': 'mine' })
})

test('a malformed request is refused by name', async ({ host, chat, workspace }) => {
  await chat.playNumbered(1)
  const cases: [string, unknown, string][] = [
    ['plan', 'text', 'The request has a value that cannot be used'],
    ['plan', {}, 'The session id is missing'],
    ['plan', { session: chat.id, request: { kind: 'rewind' } }, 'The target is missing'],
    ['plan', { session: chat.id, request: { kind: 'rewind', target: 1, keepmine: true } }, 'keepmine'],
    ['apply', { session: chat.id, plan: 'x', destination: { kind: 'elsewhere' } }, 'destination.kind'],
    ['content', { session: chat.id, content: 'x', length: 2 ** 30 }, 'length'],
    ['constructor', { session: chat.id }, 'no endpoint "constructor"'],
  ]
  for (const [endpoint, payload, cause] of cases) {
    const refusal = refusalOf(await host.entries.browser(endpoint, payload))
    expect(refusal).toMatchObject({ code: 'bad-request', message: expect.stringContaining(cause) })
  }
  expect(refusalOf(await chat.rpc('apply', { plan: 'none', destination: { kind: 'fork' } })).code).toBe('unknown-plan')
  expect(await readTexts(workspace)).toEqual(afterNumbered(1))
})

test('a rewind to a turn asks the engine for no timeline, and for nothing twice before it writes', async ({
  chat,
  relay,
}) => {
  await chat.playNumbered(1, 2)
  const before = relay.sent.length

  await chat.restore('/rewind 2')

  expect(relay.sent.slice(before)).toEqual([
    'outline',
    'resolve',
    'plan',
    'whereabouts',
    'pick',
    'prepare',
    'register',
    'number',
    'write',
    'cancel',
    // The look for empty forks to put away.
    'register',
    'outline',
    'looseEnds',
  ])
})
