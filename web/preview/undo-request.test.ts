import { expect, test } from 'vitest'
import { BY_TOOL, planned } from '../review/fixtures.ts'
import { turn } from '../timeline/samples.ts'
import { turnsBehind, writeUndoRequest } from './undo-request.ts'

test('a revert asks about its own turn, and a rewind about each turn that changed a conflicting file', () => {
  const turns = [turn(1), turn(2), turn(3)]
  const conflicts = [planned('a', { authors: ['a1', 'a3'].map((key) => ({ ...BY_TOOL, turn: key })) })]

  expect(turnsBehind(conflicts, { kind: 'revert', turn: 1, key: 'a1' }, turns)).toEqual([turns[0]])
  expect(turnsBehind(conflicts, { kind: 'revert', turn: 1, key: 'x1' }, turns)).toEqual([])
  expect(turnsBehind(conflicts, { kind: 'rewind', turn: 1 }, turns)).toEqual([turns[0], turns[2]])
})

test('the prompt fences a diff that has a fence of its own, and names what is not shown', async () => {
  const call = async () => ({ ok: true, value: { text: '+```\n', omitted: [{ path: '.env' }, { path: 'long' }] } })
  const tools = { host: { call }, session: 's', signal: new AbortController().signal }

  expect((await writeUndoRequest(tools, [turn(2)], [planned('a')])).split('\n\n').slice(1)).toEqual([
    'What turn 2 changed:',
    '````diff\n+```\n````',
    'It also changed, not shown here: .env, long',
  ])
})
