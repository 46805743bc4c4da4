import { describe, expect, test } from 'vitest'
import { reachOf, trunkOf } from './branches.ts'
import { cursorOn, fork, mark, STEPS, timeline, turn } from './samples.ts'
import { stopOfPoint } from './stops.ts'

const ids = (stops) => stops.map(({ id }) => id)

describe('stops', () => {
  test('marks and outside changes lie between their turns, in order', () => {
    const turns = [turn(1), turn(2, { outside: { files: 1, from: 'a1-end' } })]
    const { cursor } = cursorOn(timeline(turns, { marks: [mark('m0', 50), mark('m1', 150), mark('m2', 250)] }))

    const stops = cursor.stops.value

    expect(ids(stops)).toEqual(['mark:m0', 'turn:a1', 'mark:m1', 'outside:a2', 'turn:a2', 'mark:m2', 'now'])
    for (const [index, stop] of stops.slice(1).entries()) expect(stop.x).toBeGreaterThan(stops[index].x)
  })

  test('a turn’s steps stay clear of the marks after it, however many there are', () => {
    const marks = Array.from({ length: 30 }, (_, index) => mark(`m${index}`, 101 + index))
    const { cursor } = cursorOn(timeline([turn(1, { steps: STEPS })], { marks }))

    expect(ids(cursor.steps.value)).toEqual(['step:a1:1', 'step:a1:2'])
    expect(cursor.steps.value.at(-1).x).toBeLessThan(cursor.stops.value[1].x)
  })

  test('a point is found at its turn, its mark or its step', () => {
    const { cursor } = cursorOn(timeline([turn(1, { steps: STEPS })], { marks: [mark('m', 150)] }))

    const found = ['a1', 'm', 's2-end', 'other'].map((point) => stopOfPoint(cursor.stops.value, point)?.id)

    expect(found).toEqual(['turn:a1', 'mark:m', 'step:a1:2', undefined])
  })
})

describe('the thumb', () => {
  test('follows new turns until the user moves it', () => {
    const { cursor, source } = cursorOn(timeline([turn(1)]))

    source.value = timeline([turn(1), turn(2)])
    expect(cursor.stop.value.id).toBe('turn:a2')

    cursor.moveTo(cursor.stops.value[0])
    source.value = timeline([turn(1), turn(2), turn(3)], { marks: [mark('early', 10)] })
    expect(cursor.stop.value.id).toBe('turn:a1')
  })

  test('moves to the nearest stop when its own is deleted', () => {
    const { cursor, source } = cursorOn(timeline([turn(1), turn(2)], { marks: [mark('m', 150)] }))
    cursor.moveTo(cursor.stops.value[1])

    source.value = timeline([turn(1), turn(2)])

    expect(cursor.stop.value.id).toBe('turn:a2')
  })

  test('goes down through the steps, stops at the last and comes back up to the turn', () => {
    const { cursor } = cursorOn(timeline([turn(1, { steps: STEPS })]))

    const visited = [1, 1, 1, -1, -1, -1].map((delta) => {
      cursor.moveByStep(delta)
      return cursor.stop.value.id
    })

    expect(visited).toEqual(['step:a1:1', 'step:a1:2', 'step:a1:2', 'step:a1:1', 'turn:a1', 'turn:a1'])
  })
})

describe('branches', () => {
  // b and d fork from a. c forks from b's own turns, and e from the part that b inherited.
  const forks = [fork('b', 'a', 2, 2), fork('d', 'a', 0, 1), fork('c', 'b', 3, 1), fork('e', 'b', 1, 1)]
  const tree = (marks = []) => cursorOn(timeline([turn(1), turn(2), turn(3)], { branches: forks, marks })).cursor
  const lane = (cursor, session) => cursor.lanes.value.find(({ branch }) => branch.session === session)

  test('forks stand below the branch whose turns they part from, oldest first', () => {
    expect(tree().lanes.value.map(({ branch, depth }) => branch.session + depth)).toEqual([
      'a0',
      'd1',
      'e1',
      'b1',
      'c2',
    ])
  })

  test('a nested branch has the turns of all its ancestors, and ends at its tip', () => {
    const cursor = tree()

    cursor.look('c')

    expect(ids(cursor.stops.value)).toEqual(['turn:a1', 'turn:a2', 'turn:b3', 'turn:c4', 'tip:c'])
    expect(cursor.stop.value.id).toBe('turn:c4')
    expect([...reachOf(lane(cursor, 'c')).values()]).toEqual([Infinity, 3, 2])
  })

  test('a fork from inherited turns is drawn from the branch that owns them', () => {
    const cursor = tree()

    expect(['c', 'e'].map((session) => trunkOf(lane(cursor, session)).branch.session)).toEqual(['b', 'a'])
  })

  test('a branch shows its ancestors’ marks up to the fork, and those of conversations that are gone', () => {
    const cursor = tree([mark('shared', 150), mark('later', 350), mark('own', 360, 'b'), mark('orphan', 370, 'gone')])

    cursor.look('b')

    expect(ids(cursor.stops.value.filter(({ kind }) => kind === 'mark'))).toEqual([
      'mark:shared',
      'mark:own',
      'mark:orphan',
    ])
  })
})
