import { expect, test } from 'vitest'
import { hasRedoBanner } from './dismissed.ts'

const redo = { id: 'r', at: 10, subject: { kind: 'rewind', prompt: 'Tidy up' } }
const turn = (at, prompt, origin = 'user') => ({ at, prompt, origin })

test.each([
  ['before any new turn', [turn(5, 'Start')], true],
  ['after a turn that a job started', [turn(11, '', 'automatic')], true],
  ['after a retry', [turn(11, 'Tidy up')], true],
  ['after a new prompt', [turn(11, 'Go on')], false],
  ['after a retry and a new prompt', [turn(11, 'Tidy up'), turn(12, 'Go on')], false],
])('whether Redo has a banner %s', (_when, turns, expected) => {
  expect(hasRedoBanner({ session: 's', redo, turns })).toBe(expected)
})

test('a question that is asked again leaves the banner, and Go on ends it', () => {
  const after = (asks, ...prompts) =>
    hasRedoBanner({ redo: { ...redo, subject: { ...redo.subject, asks } }, turns: prompts.map((it) => turn(11, it)) })

  expect([
    after(true, 'Ask me again.'),
    after(true, 'Ask me again.', 'Next'),
    after(false, 'Go on from here.'),
  ]).toEqual([true, false, false])
})
