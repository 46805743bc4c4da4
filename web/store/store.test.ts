import { expect, test, vi } from 'vitest'
import { describeForecast, describeOutcome } from './consequences.ts'
import { groupByReason, olderThan, sharesOf } from './figures.ts'
import { StoreModel } from './model.ts'

const NOTHING = { bytes: 0, points: 0, rescues: 0, named: [], keptPoints: 0, sameContent: [] }
const DELETE = { kind: 'delete', targets: [{ session: 'old', title: 'Old' }] }
const REFUSED = { ok: false, refusal: { code: 'store-failed', message: 'No.' } }

function setUp(reply = () => ({ ok: true, value: NOTHING })) {
  const calls = []
  const call = async (endpoint, request) => {
    calls.push(request.dryRun ? `dry ${endpoint}` : endpoint)
    return reply(endpoint, request)
  }
  const onChange = vi.fn()
  return { model: new StoreModel({ call }, 's', onChange), calls, onChange }
}

test('a long history shows its totals while its shares are measured, and keeps the shares during a refresh', async () => {
  const shown = []
  const { model } = setUp((_, { maxPoints }) => {
    shown.push(model.status.value)
    return { ok: true, value: maxPoints ? { lacksShares: true } : { largest: [] } }
  })
  await model.refresh()
  await model.refresh()

  expect(shown).toEqual([undefined, { lacksShares: true }, { largest: [] }])
})

test('an action is a dry run until it is confirmed, and is then carried out once', async () => {
  const { model, calls, onChange } = setUp()
  await model.propose({ kind: 'gc' })
  model.dismiss()
  await model.confirm()
  await model.propose(DELETE)
  await Promise.all([model.confirm(), model.confirm()])

  expect(calls).toEqual(['dry gc', 'dry delete', 'delete', 'status'])
  expect(model.proposed.value).toBeUndefined()
  expect(model.outcome.value.action).toBe(DELETE)
  expect(onChange).toHaveBeenCalledOnce()
})

test('nothing can be confirmed while the dry run is under way, or after it was refused', async () => {
  const { model, calls } = setUp(() => REFUSED)
  await Promise.all([model.propose(DELETE), model.confirm()])
  await model.confirm()
  expect(calls).toEqual(['dry delete'])
})

test('a refused removal stays on show with its reason', async () => {
  const { model } = setUp((endpoint, { dryRun }) =>
    endpoint === 'gc' && !dryRun ? REFUSED : { ok: true, value: NOTHING },
  )
  await model.propose({ kind: 'gc' })
  await model.confirm()
  expect(model.proposed.value).toEqual({ kind: 'gc' })
  expect(model.outcome.state.value).toEqual({ status: 'refused', refusal: REFUSED.refusal })
})

test('a repair that replaces a check counts as running, and no further check cuts it short', async () => {
  const repair = Promise.withResolvers()
  const { model, calls } = setUp((_, request) => (request.repair ? repair.promise : REFUSED))
  const check = model.check('full')
  const repaired = model.check('repair')
  await check
  await model.check('quick')
  expect([model.repairing.value, calls]).toEqual([true, ['doctor', 'doctor']])

  repair.resolve({ ok: true, value: {} })
  await repaired
  expect([model.repairing.value, model.health.value.check]).toEqual([false, 'repair'])
})

test('a forecast names rescues, named points and what a fork keeps', () => {
  const removal = { ...NOTHING, bytes: 2_400_000, points: 4, rescues: 1, named: ['green'], keptPoints: 2 }
  const { frees, lost, stays } = describeForecast(DELETE, removal)
  expect(lost.join(' ')).toMatch(/^4 points, for good\..* 1 rescue point, .*: green\.$/)
  expect(frees).toEqual(['About 2.3 MiB'])
  expect(stays.at(-1)).toBe('2 points that another conversation still uses.')
  expect(describeForecast({ kind: 'gc' }, NOTHING).lost).toEqual(['Nothing. Every point can still be restored.'])
})

test('a removal that did not finish, or a purge of nothing, is not worded as a success', async () => {
  const purge = { kind: 'purge', path: { path: '.env' } }
  expect(describeOutcome(purge, { ...NOTHING, points: 2 })).toEqual({
    message: '.env purged from 2 points.',
    isDone: true,
  })
  expect(describeOutcome(purge, { ...NOTHING, points: 2, unfinished: 'The disk is full.' }).message).toMatch(
    /^The purge did not finish, so the store may still hold the bytes\..* The disk is full\.$/,
  )
  const { model, calls } = setUp(() => ({ ok: true, value: { ...NOTHING, pathCount: 0 } }))
  await model.propose(purge)
  await model.confirm()
  expect(calls).toEqual(['dry purge'])
})

test('a day picks the conversations from before its local midnight, and an empty field picks none', () => {
  const sessions = ['2026-01-30T23:59', '2026-01-31T00:00'].map((session) => ({ session, at: Date.parse(session) }))
  expect([olderThan(sessions, '2026-01-31'), olderThan(sessions, '')]).toEqual([['2026-01-30T23:59'], []])
})

test('shares list the open conversation first and leave no byte out', () => {
  const sessions = Object.entries({ small: 1, open: 2, large: 30 }).map(([session, bytes]) => ({ session, bytes }))
  const shares = sharesOf({ sessions, sharedBytes: 400, otherBytes: 5000 }, 'open')
  expect(shares.map(({ bytes }) => bytes)).toEqual([2, 30, 1, 400, 5000])
})

test('reasons that need attention come before those that are by design', () => {
  const paths = ['dependency', 'too-large', 'dependency'].map((reason, n) => ({ path: `p${n}`, reason }))
  expect(groupByReason(paths).map(({ reason, paths }) => [reason, paths.length])).toEqual([
    ['too-large', 1],
    ['dependency', 2],
  ])
})
