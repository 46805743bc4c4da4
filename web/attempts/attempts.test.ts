import { expect, test } from 'vitest'
import { lanesOf } from '../timeline/branches.ts'
import { STEPS, timeline, turn } from '../timeline/samples.ts'
import { attemptOf, choicesOf, lastTestOf, openingOf } from './attempts.ts'

const branch = (session, parent, inherited, ...turns) => ({ session, title: session, parent, inherited, turns })
const [a1, a2, a3] = [turn(1), turn(2), turn(3)]
const [b2, b3] = [turn(2, { at: 400 }, 'b'), turn(3, { at: 500 }, 'b')]
const [c2, d3] = [turn(2, { at: 600 }, 'c'), turn(3, { at: 700 }, 'd')]
const branches = [
  branch('b', 'a', 1, b2, b3),
  branch('c', 'b', 1, c2),
  branch('d', 'b', 2, d3),
  branch('unprompted', 'a', 1),
]
const family = timeline([a1, a2, a3], { branches })
const seenFrom = (session, turns, of = family) => ({ ...of, session, turns })
const summary = (shown) =>
  [...choicesOf(shown)].map(([number, { attempts, own }]) => [
    number,
    own,
    attempts.map(({ lane }) => lane.branch.session),
  ])

test('every conversation counts the same attempts, each by the fork that was worked in last', () => {
  expect(summary(family)).toEqual([[2, 0, ['a', 'd', 'c']]])
  expect(summary(seenFrom('c', [a1, c2]))).toEqual([[2, 2, ['a', 'd', 'c']]])
  expect(summary(seenFrom('b', [a1, b2, b3]))).toEqual([
    [2, 1, ['a', 'b', 'c']],
    [3, 0, ['b', 'd']],
  ])
  expect(summary(seenFrom('unprompted', [a1]))).toEqual([])
})

test('a fork at a step is another attempt at that turn, and opens with its correction', () => {
  const [half, correction] = [{ ...a2, cutAt: 3 }, turn(3, { at: 900 }, 's')]
  const shown = timeline([a1, a2, a3], { branches: [branch('s', 'a', 1, half, correction), branch('b', 'a', 1, b2)] })

  expect(summary(seenFrom('s', [a1, half, correction], shown))).toEqual([[2, 2, ['a', 'b', 's']]])
  expect(choicesOf(shown).get(2).attempts.map(openingOf)).toEqual([a2, b2, correction])
})

test('each fork from one step is an attempt, in the order of the Timeline, and the newest is last', () => {
  const half = { ...a2, cutAt: 3 }
  const [first, second] = [turn(3, { at: 800 }, 'first'), turn(3, { at: 900 }, 'second')]
  const forks = [
    branch('b', 'a', 1, b2),
    branch('second', 'b', 1, half, second),
    branch('new', 'second', 1, half),
    branch('idle', 'a', 1, { ...a2, cutAt: 2 }),
    branch('first', 'a', 1, half, first),
  ]
  const shown = timeline([a1, a2, a3], { branches: forks })

  expect(summary(shown)).toEqual([[2, 0, ['a', 'b', 'first', 'second']]])
  expect(summary(seenFrom('new', [a1, half], shown))).toEqual([[2, 4, ['a', 'b', 'first', 'second', 'new']]])
  expect(summary(seenFrom('second', [a1, half, second], shown))).toEqual([
    [2, 3, ['a', 'b', 'first', 'second']],
    [3, 1, ['first', 'second']],
  ])
  const rows = lanesOf(shown).map(({ branch, depth }) => `${depth} ${branch.session}`)
  expect(rows).toEqual(['0 a', '1 b', '1 first', '1 second', '1 new', '1 idle'])
})

test('the facts of a conversation start where it parts from the open one', () => {
  const lanes = lanesOf(family)
  const starts = (open) => lanes.map((lane) => attemptOf(lane, lanes, open)?.turns[0].key)

  expect(starts('d')).toEqual(['a2', 'b3', 'd3', 'c2', undefined])
  expect(starts('a')).toEqual(['a2', 'b2', 'b2', 'c2', undefined])
})

test('a test result is stale once the attempt has changed files after it', () => {
  const tested = (step) => turn(1, { steps: STEPS, lastTest: { step, command: 'npm test', outcome: 'passed' } })
  const question = turn(2, { counts: { files: 0, added: 0, removed: 0 } })
  const isStale = (...turns) => lastTestOf({ turns })?.isStale

  expect([isStale(tested(2), question), isStale(tested(1)), isStale(tested(2), a2), isStale(a1)]).toEqual([
    false,
    true,
    true,
    undefined,
  ])
})
