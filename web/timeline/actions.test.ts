import { expect, test } from 'vitest'
import { actionsAt, actionsOnFile } from './actions.ts'
import { cursorOn, fork, STEPS, timeline, turn } from './samples.ts'

function offered(source, move = () => {}) {
  const { cursor } = cursorOn(source)
  move(cursor)
  return actionsAt(cursor.stop.value, cursor.lane.value.branch.session, source).map(({ request, mode }) => ({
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

test('a step restores files on either side of its tools', () => {
  expect(offered(timeline([turn(1, { steps: STEPS })]), (cursor) => cursor.moveByStep(1))).toEqual([
    { kind: 'rewind', target: 's1', mode: 'files' },
    { kind: 'rewind', target: 's1-end', mode: 'files' },
  ])
})

test('another branch’s turn 2 is never taken for this conversation’s turn 2', () => {
  const source = timeline([turn(1), turn(2)], { branches: [fork('b', 'a', 1, 1)] })

  expect(offered(source, (cursor) => cursor.look('b'))).toEqual([
    { kind: 'rewind', target: 'b2', mode: 'files' },
    { kind: 'switch', branch: 'b' },
  ])
})

test('restoring one file names its exact bytes and asks for that version, unmerged', () => {
  const path = { path: '\ufffd.txt', pathBytes: '/y50eHQ=' }

  expect(actionsOnFile(path, { from: 'p', to: undefined }).map(({ request }) => request)).toEqual([
    { kind: 'rewind', target: 'p', keepMine: false, paths: [path] },
  ])
})
