import { expect, test } from 'vitest'
import { actionsAt } from './actions.ts'
import { cursorOn, STEPS, timeline, turn } from './samples.ts'

const rescue = (at, subject, extra = {}) => ({
  point: `rescue${at}`,
  kind: 'rescue',
  session: 'a',
  at,
  restore: { session: 'a', state: 'complete', written: 1, deleted: 0, keptCount: 0, subject, ...extra },
})
const revert = (at, step?, extra?) => rescue(at, { kind: 'revert', key: 'a1', step }, extra)
const rewind = (at, target) => rescue(at, { kind: 'rewind' }, { target })
const lineWith = (...marks) => timeline([turn(1, { steps: STEPS }), turn(2)], { marks })
const reverted = (...marks) => [...cursorOn(lineWith(...marks)).cursor.reverted.value].sort()
const ALL = ['step:a1:1', 'step:a1:2', 'turn:a1']

test('a turn is reverted with its steps, and by all of its steps', () => {
  expect(reverted(revert(150))).toEqual(ALL)
  expect(reverted(revert(150, 2))).toEqual(['step:a1:2'])
  expect(reverted(revert(150, 2), revert(250, 1))).toEqual(ALL)
})

test.each([
  { undone: true },
  { isPartial: true },
  { keptCount: 1 },
  { leftCount: 1 },
  { written: 0 },
  { state: 'partial' },
])('a revert that is %j does not count', (extra) => expect(reverted(revert(150, undefined, extra))).toEqual([]))

test('a revert ends when the files are rewound to before it, and not to after it', () => {
  expect(reverted(revert(150), rewind(300, 'a2'))).toEqual(ALL)
  expect(reverted(revert(250), rewind(300, 'a2'))).toEqual([])
  expect(reverted(revert(150), rewind(300, 'rescue150'))).toEqual([])
})

test('a revert of an unrelated conversation’s step shows on both lines', () => {
  const other = { session: 'x', title: 'x', inherited: 0, unrelated: true, turns: [turn(1, { steps: STEPS }, 'x')] }
  const marks = [rescue(250, { kind: 'revert', key: 'x1', step: 2 })]
  const { cursor } = cursorOn(timeline([turn(1)], { marks, branches: [other] }))
  expect([...cursor.reverted.value]).toEqual(['step:x1:2'])
  cursor.look('x')
  expect([...cursor.reverted.value]).toEqual(['step:x1:2'])
})

test('what is reverted is not offered for a revert again', () => {
  const source = lineWith(revert(150, 2))
  const { cursor } = cursorOn(source)
  const offered = (step?) => {
    cursor.showTurn('a1', step)
    const actions = actionsAt(cursor.stop.value, source.branches[0], source, cursor.reverted.value)
    return actions.map(({ label }) => label)
  }

  expect(offered(2)).toEqual(['Rewind to before step 1.2'])
  expect(offered()).toEqual(['Revert turn 1', 'Rewind to before turn 1'])
})
