import { expect, test } from 'vitest'
import { ABSENT, planned, planOf, stored } from './fixtures.ts'
import { SelectionModel } from './selection.ts'

const HUNKS = [
  { before: [0, 1], after: [0, 3] },
  { before: [5, 5], after: [7, 8] },
  { before: [9, 11], after: [12, 12] },
]

test('an untouched selection departs from nothing, and counts what the plan does', () => {
  const selection = new SelectionModel(
    planOf([
      planned('a'),
      planned('b', { change: 'delete', after: ABSENT, added: 0, removed: 4 }),
      planned('c', { selected: false, conflict: 'overlap' }),
    ]),
  )
  expect(selection.wire.value).toEqual({})
  expect(selection.counts.value).toEqual({ written: 1, deleted: 1, unticked: 1 })

  expect(selection.tickOfAll([0, 1, 2])).toBe('mixed')
  selection.toggle([0, 1, 2])
  selection.toggle([1])
  expect(selection.wire.value).toEqual({ include: [2], exclude: [1] })
  expect(selection.counts.value).toEqual({ written: 2, deleted: 0, unticked: 1 })
})

test('in a revert, a tick on a conflict takes its lines and does not overwrite the file', () => {
  const files = [planned('a', { selected: false, conflict: 'overlap' })]
  const ticked = (kind) => {
    const selection = new SelectionModel(planOf(files, { kind, overlaps: [{ file: 0, regions: [{}, {}] }] }))
    selection.toggle([0])
    return selection
  }
  expect(ticked('rewind').wire.value).toEqual({ include: [0] })

  const selection = ticked('revert')
  expect([selection.wire.value, selection.resolutions.value]).toEqual([{}, [{ file: 0, take: [0, 1] }]])
  expect(selection.boxOf([0])).toBe('on')
  selection.toggle([0])
  expect([selection.boxOf([0]), selection.resolutions.value]).toEqual(['off', []])
})

test('a tick on any file of a unit is a tick on all of it', () => {
  const files = ['dev.db', 'dev.db-wal', 'a', 'from', 'to'].map((path) => planned(path, { exact: stored('exact') }))
  const units = [
    { kind: 'database', files: [0, 1] },
    { kind: 'move', files: [3, 4] },
  ]
  const selection = new SelectionModel(planOf(files, { units }))
  selection.toggle([1])
  selection.toggle([3])
  expect(selection.wire.value).toEqual({ exclude: [0, 1, 3, 4] })
  expect(selection.counts.value).toEqual({ written: 1, deleted: 0, unticked: 4 })

  selection.setExact(4, true)
  expect(selection.wire.value).toEqual({ exclude: [0, 1], exact: [4] })
})

test('some hunks go on the wire in order, while all or none are the whole file', () => {
  const selection = new SelectionModel(planOf([planned('a', { selected: false, kept: true })]))
  selection.toggleHunk(0, HUNKS, HUNKS[2])
  selection.toggleHunk(0, HUNKS, HUNKS[0])
  expect(selection.tick(0)).toBe('mixed')
  expect(selection.wire.value).toEqual({ include: [0], hunks: [{ file: 0, hunks: [HUNKS[0], HUNKS[2]] }] })
  expect(selection.lines(0)).toEqual({ added: 3, removed: 3 })

  selection.toggleHunk(0, HUNKS, HUNKS[1])
  expect(selection.wire.value).toEqual({ include: [0] })
  for (const hunk of HUNKS) selection.toggleHunk(0, HUNKS, hunk)
  expect(selection.wire.value).toEqual({})
})

test('hunks of a merge are dropped on a switch to the exact version, whose lines they do not fit', () => {
  const selection = new SelectionModel(planOf([planned('a', { exact: stored('exact') })]))
  selection.toggleHunk(0, HUNKS, HUNKS[0])
  selection.setExact(0, true)
  selection.noteExactLines(0, { added: 7, removed: 8 })
  expect(selection.wire.value).toEqual({ exact: [0] })
  expect(selection.lines(0)).toEqual({ added: 7, removed: 8 })
})

test('regions of a conflict go as a resolution', () => {
  const planWith = (mine) =>
    planOf([planned('a', { selected: false, conflict: 'overlap' })], {
      yours: [0],
      overlaps: [{ file: 0, mine: stored(mine), theirs: stored('theirs'), regions: HUNKS }],
    })
  const selection = new SelectionModel(planWith('mine'))
  selection.resolve(0, [])
  expect([selection.counts.value.written, selection.replacesYours(0)]).toEqual([1, false])

  selection.resolve(0, [2, 0])
  expect([selection.wire.value, selection.replacesYours(0)]).toEqual([{}, true])

  selection.set([0], true)
  expect([selection.wire.value, selection.resolutions.value]).toEqual([{ include: [0] }, []])
})
