import { expect, test } from 'vitest'
import { actionsAt, actionsOnFile, applyAt } from './actions.ts'
import { presenceOf } from './presence.ts'
import { cursorOn, fork, STEPS, timeline, turn } from './samples.ts'

function offered(source, move = () => {}) {
  const { cursor } = cursorOn(source)
  move(cursor)
  return actionsAt(cursor.stop.value, cursor.lane.value.branch, source).map(({ request, mode }) => ({
    ...request,
    mode,
  }))
}

test('a turn goes by the harness’s number, gaps included', () => {
  expect(offered(timeline([turn(1), turn(4)]))).toEqual([
    { kind: 'revert', turn: 4 },
    { kind: 'rewind', target: 4 },
  ])
})

test('a turn with no point offers the conversation alone', () => {
  const failed = turn(1, { state: 'failed', point: undefined })

  expect(offered(timeline([failed]))).toEqual([{ kind: 'rewind', target: 1, mode: 'conversation' }])
})

test('a step is rewound with the conversation, or reverted', () => {
  expect(offered(timeline([turn(1, { steps: STEPS })]), (cursor) => cursor.moveByStep(1))).toEqual([
    { kind: 'rewind', target: 's1', mode: 'both' },
    { kind: 'revert', turn: 1, step: 1 },
  ])
})

test('another branch’s turn 2 is never taken for this conversation’s turn 2', () => {
  const source = timeline([turn(1), turn(2)], { branches: [fork('b', 'a', 1, 1)] })

  expect(offered(source, (cursor) => cursor.look('b'))).toEqual([
    { kind: 'rewind', target: 'b2', mode: 'files' },
    { kind: 'apply', from: 'b', turn: 2 },
    { kind: 'switch', branch: 'b' },
  ])
})

test('an unrelated conversation’s step is reverted or applied as the files need, and nothing switches to it', () => {
  const other = { session: 'x', title: 'x', inherited: 0, unrelated: true, turns: [turn(1, { steps: STEPS }, 'x')] }
  const source = timeline([turn(1)], { branches: [other] })
  const { cursor } = cursorOn(source)
  cursor.look('x')

  const offeredIf = (planned, marks = []) => {
    const stop = cursor.stop.value
    const presence = presenceOf(stop, planned, { marks })
    return actionsAt(stop, other, source, undefined, presence).map(({ request }) => request)
  }
  const rewind = { kind: 'rewind', target: 's2' }
  const [apply, revert] = ['apply', 'revert'].map((kind) => ({ kind, from: 'x', turn: 1, step: 2 }))
  cursor.showTurn('x1', 2)
  const all = (file) => Array(cursor.stop.value.step.files).fill(file)

  expect(offeredIf([])).toEqual([rewind, apply])
  expect(offeredIf(all({ selected: true }))).toEqual([rewind, revert])
  expect(offeredIf(all({ conflict: 'overlap' }))).toEqual([rewind, revert])
  expect(offeredIf(all({ conflict: 'overlap' }), [{ restore: {}, at: Infinity }])).toEqual([rewind, apply, revert])
  cursor.showTurn('x1')
  expect(applyAt(cursor.stop.value, other, source, 'none', [{ path: 'a.txt' }])[0].request).toEqual({
    kind: 'apply',
    from: 'x',
    turn: 1,
    paths: [{ path: 'a.txt' }],
  })
})

test('a file is restored only from a side on which it existed, and a moved one does not stay at both paths', () => {
  const [old, moved] = [{ path: 'old' }, { path: 'new' }]
  const offers = (entry, present) =>
    actionsOnFile({ from: 'p', to: 'q', ...entry }, present).map(({ request }) => [request.target, ...request.paths])

  expect(offers({ change: 'delete', before: old })).toEqual([['p', old]])
  expect(offers({ change: 'create', after: old }, old)).toEqual([['q', old]])
  expect(offers({ change: 'move', before: old, after: moved }, moved)).toEqual([
    ['p', old, moved],
    ['q', moved],
  ])
})

test('restoring one file names its exact bytes and asks for that version, unmerged', () => {
  const path = { path: '\ufffd.txt', pathBytes: '/y50eHQ=' }

  expect(actionsOnFile({ from: 'p', before: path, after: path }, path).map(({ request }) => request)).toEqual([
    { kind: 'rewind', target: 'p', keepMine: false, paths: [path] },
  ])
})
