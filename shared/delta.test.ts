import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { deltaBetween, withDelta } from './delta.ts'

const sent = (value) => JSON.parse(JSON.stringify({ value })).value

// Few keys and few values, so that the two sides often have parts in common.
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(0, 1, '', null, false),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(fc.constantFrom('value', 'inside', 'length', '0'), fc.option(tie('value'), { nil: undefined })),
  ),
}))

test('a delta that was sent as JSON leads from any value to any other, and changes neither', () => {
  fc.assert(
    fc.property(value, value, (before, after) => {
      const held = sent(before)
      expect(withDelta(held, sent(deltaBetween(before, after)))).toStrictEqual(sent(after))
      expect(held).toStrictEqual(sent(before))
    }),
    { seed: 1, numRuns: 2000 },
  )
})

test('what has not changed is neither sent nor copied', () => {
  const before = { turns: [{ steps: [1] }, { steps: [2] }] }
  const delta = deltaBetween(before, { turns: [{ steps: [1] }, { steps: [2, 3] }] })

  expect(JSON.stringify(delta)).not.toMatch(/"value":[12]/)
  expect(withDelta(before, delta).turns[0]).toBe(before.turns[0])
})
