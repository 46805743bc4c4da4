import { expect, test } from 'vitest'
import { writePatch } from '../review/diff/patch.ts'
import { ABSENT, BY_TOOL, planned, stored } from '../review/fixtures.ts'
import { turn } from '../timeline/samples.ts'
import { turnsBehind, writeUndoRequest } from './undo-request.ts'

test('a revert asks about its own turn, and a rewind about each turn that changed a conflicting file', () => {
  const turns = [turn(1), turn(2), turn(3)]
  const conflicts = [planned('a', { authors: ['a1', 'a3'].map((key) => ({ ...BY_TOOL, turn: key })) })]

  expect(turnsBehind(conflicts, { kind: 'revert', turn: 1 }, turns)).toEqual([turns[0]])
  expect(turnsBehind(conflicts, { kind: 'rewind', turn: 1 }, turns)).toEqual([turns[0], turns[2]])
})

test('the prompt has the conflict first, only names what is ignored or too long, and leaves out the user’s', async () => {
  const files = [
    planned('.env', { gitIgnored: true }),
    planned('added.md', { before: ABSENT, after: stored('```\n') }),
    planned('conflict', { before: stored('old\n'), after: stored('new\n') }),
    planned('long', { after: stored('line\n'.repeat(10_000)) }),
    planned('mine', { authors: [{ kind: 'outside' }] }),
  ]
  // The id of a fixture's content is that content.
  const call = async (endpoint, { content }) => ({
    ok: true,
    value: endpoint === 'compare' ? { files } : { base64: btoa(content) },
  })
  const tools = { host: { call }, session: 's', writePatch, signal: new AbortController().signal }

  expect((await writeUndoRequest(tools, [turn(2)], [files[2]])).split('\n\n').slice(1)).toEqual([
    'What turn 2 changed:',
    '````diff\n--- a/conflict\n+++ b/conflict\n@@ -1,1 +1,1 @@\n-old\n+new\n--- /dev/null\n+++ b/added.md\n@@ -0,0 +1,1 @@\n+```\n````',
    'It also changed, not shown here: .env, long',
  ])
})
