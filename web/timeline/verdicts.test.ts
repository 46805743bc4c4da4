import { expect, test } from 'vitest'
import { cursorOn, timeline, turn } from './samples.ts'
import { verdictsOn } from './verdicts.ts'

const turns = [turn(1), turn(2), turn(3, { outside: { files: 1, from: 'a2-end' } }), turn(4)]
const stops = cursorOn(timeline(turns)).cursor.stops.value
const before = (key, verdict) => ({ side: 'before', key, verdict })
const marked = (bisection) => Object.fromEntries(verdictsOn(stops, bisection))

test('a run before a turn marks the change that came before it, which may be an outside one', () => {
  const trials = [{ side: 'now', verdict: 'fail' }, before('a1', 'pass'), before('a2', 'skip'), before('a3', 'pass')]

  expect(marked({ outcome: 'running', trials: [...trials, before('a4')] })).toEqual({
    now: 'fail',
    'turn:a1': 'skip',
    'outside:a3': 'pass',
    'turn:a3': 'running',
  })
})

test('once it has ended, the guilty turn is marked, and neither Now nor an unfinished run is', () => {
  const trials = [{ side: 'now', verdict: 'fail' }, before('a2'), { ...before('a4', 'pass'), step: 2 }]

  expect(marked({ outcome: 'found', key: 'a4', trials })).toEqual({ 'turn:a4': 'fail' })
})
