import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { packReply, unpackReply } from './packing.ts'

const state = fc.oneof(
  fc.record({ kind: fc.constant('file'), content: fc.string(), size: fc.nat(), mode: fc.nat(0o777) }),
  fc.constantFrom({ kind: 'absent' }, { kind: 'link', target: 'x' }, { kind: 'directory', mode: 0o755 }),
)
const authors = fc.subarray([{ kind: 'outside' }, { kind: 'command', session: 's', label: 'make' }])
const always = { path: fc.string(), before: state, after: state, added: fc.nat(), removed: fc.nat(), authors }
const file = fc.record(
  { ...always, pathBytes: fc.base64String(), renamePair: fc.nat(3), exact: state, selected: fc.boolean() },
  { requiredKeys: Object.keys(always) },
)

const send = (endpoint, reply) => JSON.stringify(packReply(endpoint, reply))

test('a plan arrives as it was sent', () => {
  const arrives = fc.property(fc.array(file), (files) => {
    const reply = { ok: true, value: { id: 'p', files, left: [], leftCount: 0 } }
    expect(unpackReply('plan', JSON.parse(send('plan', reply)))).toEqual(reply)
  })
  fc.assert(arrives, { seed: 1 })
})

test('what files have in common is sent once', () => {
  const [before, after] = [{ kind: 'absent' }, { kind: 'link', target: 'x' }]
  const files = ['a', 'b', 'c'].map((path) => ({ path, before, after, authors: [{ kind: 'tool', label: 'write' }] }))
  expect(send('compare', { ok: true, value: { files } }).match(/write/g)).toHaveLength(1)
})
