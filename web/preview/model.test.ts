// The order of replies is what these tests control. What a plan holds is tested end to end, on the real engine.
import { expect, test, vi } from 'vitest'
import { consequencesOf } from './consequences.ts'
import { PreviewModel } from './model.ts'

const state = (content) => ({ kind: 'file', content, size: 1, mode: 0o644 })
const file = (path, extra = {}) => ({
  path,
  change: 'modify',
  before: state('now'),
  after: state('then'),
  added: 1,
  removed: 1,
  authors: [],
  selected: true,
  ...extra,
})
const plan = (id, files = [file('a')], extra = {}) => ({
  ok: true,
  value: {
    id,
    kind: 'restore',
    files,
    left: [],
    units: [],
    onlyCopies: [],
    byProducts: [],
    running: [],
    subject: { kind: 'rewind', point: 'turn', turn: 2 },
    ...extra,
  },
})

async function openPreview(first, request = { kind: 'rewind', target: 2 }) {
  const calls = []
  const host = { call: (endpoint, sent) => new Promise((answer) => calls.push({ endpoint, sent, answer })) }
  const model = new PreviewModel(host, 'session', request)
  const answer = async (reply, index = -1) => {
    calls.at(index).answer(reply)
    await new Promise((resolve) => setTimeout(resolve))
  }
  void model.plan()
  await answer(first)
  return { model, calls, answer }
}

test('the plan of an earlier request can neither be confirmed nor replace a later one', async () => {
  const { model, calls, answer } = await openPreview(plan('first'))
  model.setKeepMine(false)
  model.setKeepMine(true)
  expect(await model.confirm()).toBeUndefined()

  await answer(plan('third'), 2)
  await answer(plan('second'), 1)
  void model.confirm()

  expect(calls.slice(3)).toMatchObject([{ endpoint: 'apply', sent: { plan: 'third' } }])
})

test('a drag plans only for the stop that it rests on', async () => {
  const { model, calls } = await openPreview(plan('first'))

  for (const turn of [3, 4, 5]) model.setTarget(turn)

  await vi.waitFor(() => expect(calls.map(({ sent }) => sent.request.target)).toEqual([2, 5]))
})

test('nothing can be changed or sent again while a restore is under way', async () => {
  const { model, calls } = await openPreview(plan('first'))

  void model.confirm()
  void model.confirm()
  model.setMode('conversation')
  model.setKeepMine(false)
  await model.refresh()

  expect(calls.map(({ endpoint }) => endpoint)).toEqual(['plan', 'apply'])
  expect(model.mode.value).toBe('both')
})

test('work that started after the preview is stopped only once the user has seen it', async () => {
  const { model, calls, answer } = await openPreview(plan('first'))
  void model.confirm()
  await answer({ ok: false, refusal: { code: 'busy', running: [{ kind: 'job', label: 'npm run dev' }] } })

  void model.confirm()
  await answer({ ok: true, value: null })
  await answer(plan('second', [file('a'), file('server.log', { selected: false })], { byProducts: [1] }))

  expect(calls.map(({ endpoint }) => endpoint)).toEqual(['plan', 'apply', 'stop', 'plan', 'apply'])
  expect(calls.at(-1).sent).toMatchObject({ plan: 'second', selection: {} })
})

test('by-products are spared only while outside changes are kept', async () => {
  const { model, calls } = await openPreview(plan('first'))
  model.setKeepMine(false)

  expect(calls.map(({ sent }) => sent.request.spareByProducts)).toEqual([true, undefined])
})

/** Confirms a revert whose only change is a database that a job has open, and answers with the plan after the stop. */
async function stopServer(afterStop) {
  const left = [{ path: 'dev.db-wal', reason: 'blocked', cause: 'open', by: 'node (pid 7)' }]
  const first = plan('open', [], { left, running: [{ kind: 'job', label: 'npm run dev' }] })
  const preview = await openPreview(first, { kind: 'revert', turn: 2 })
  void preview.model.confirm()
  await preview.answer({ ok: true, value: null })
  await preview.answer(afterStop)
  return preview
}
const closed = (author, ...others) =>
  plan('closed', [file('dev.db', { selected: false, kept: true, authors: [author] }), ...others], {
    units: [{ kind: 'database', files: [0] }],
  })
const BY_JOB = { kind: 'unknown', doubt: 'background' }

test('stopping a job brings back the database that it had open, in the same click', async () => {
  const { calls } = await stopServer(closed(BY_JOB))

  expect(calls.at(-1)).toMatchObject({ endpoint: 'apply', sent: { plan: 'closed', selection: { include: [0] } } })
})

test.each([
  ['the user changed the database too', closed({ kind: 'outside' })],
  ['another file has changed', closed(BY_JOB, file('late'))],
  ['there is still nothing to write', plan('none', [])],
])('after a stop the user is asked again if %s', async (_why, afterStop) => {
  const { model, calls } = await stopServer(afterStop)

  expect(calls.map(({ endpoint }) => endpoint)).toEqual(['plan', 'stop', 'plan'])
  expect([model.activity.value, model.setback.value.kind]).toEqual(['idle', 'stale'])
})

test('an only copy is not taken for an outside change', async () => {
  const files = [file('a.pdf', { selected: false, kept: true })]
  const { selection } = (await openPreview(plan('first', files, { onlyCopies: [0] }))).model.ready.value
  expect(consequencesOf(selection)).toMatchObject({ notOurs: 0, onlyCopies: { staying: files, going: [] } })

  selection.toggle([0])

  expect(consequencesOf(selection)).toMatchObject({ replaced: 0, onlyCopies: { staying: [], going: files } })
})

test('a refusal for work that has just ended is shown', async () => {
  const { model, answer } = await openPreview(plan('first'))
  void model.confirm()

  await answer({ ok: false, refusal: { code: 'busy', running: [] } })

  expect(model.setback.value).toMatchObject({ refusal: { code: 'busy' } })
})

test('the conversation alone stays chosen, and a file unticked, on the way over other stops', async () => {
  const { model, calls, answer } = await openPreview(plan('first', [file('a'), file('b')]))
  const restOn = async (target, reply) => {
    const count = calls.length
    model.setTarget(target)
    await vi.waitFor(() => expect(calls).toHaveLength(count + 1))
    await answer(reply)
    return calls.at(-1).sent.request.conversationOnly
  }
  model.ready.value.selection.set([0], false)
  await restOn(3, plan('later', [file('b')]))
  await restOn(2, plan('first', [file('a'), file('b')]))
  expect(model.ready.value.selection.wire.value).toEqual({ exclude: [0] })

  model.setMode('conversation')
  expect(await restOn('a-rescue', plan('rescue', undefined, { subject: { point: 'rescue' } }))).toBe(false)
  expect(await restOn(3, plan('none', [], { kind: 'nothing' }))).toBe(true)
  expect(model.mode.value).toBe('conversation')
})

test('work in another dsh process blocks the confirmation', async () => {
  const { model } = await openPreview(plan('first', undefined, { running: [{ kind: 'agent', process: 42 }] }))

  expect(model.canConfirm.value).toBe(false)
})

test('ticks survive a look at another mode, but not the choice of an exact restore', async () => {
  const files = [file('a'), file('b')]
  const { model, answer } = await openPreview(plan('first', files))
  model.ready.value.selection.set([1], false)

  model.setMode('conversation')
  await answer(plan('none', [], { kind: 'nothing' }))
  model.setMode('files')
  await answer(plan('first', files))
  expect(model.ready.value.selection.wire.value).toEqual({ exclude: [1] })

  model.setKeepMine(false)
  await answer(plan('exact', files))
  expect(model.ready.value.selection.wire.value).toEqual({})
})

test('a refresh that gives another plan says so', async () => {
  const { model, answer } = await openPreview(plan('first'))
  void model.refresh()
  await answer(plan('first'))
  expect(model.setback.value).toBeUndefined()

  void model.refresh()
  await answer(plan('second'))

  expect(model.setback.value).toMatchObject({ kind: 'stale' })
})

test('the hints follow the ticks', async () => {
  const authors = [{ kind: 'outside' }]
  const files = [
    file('web/package-lock.json'),
    file('/etc/hosts'),
    file('kept', { authors, kept: true, selected: false }),
    file('merged', { authors, exact: state('exact') }),
  ]
  const { selection } = (await openPreview(plan('first', files))).model.ready.value
  expect(consequencesOf(selection)).toMatchObject({
    notOurs: 2,
    replaced: 0,
    installers: ['npm install'],
    outsideWorkspace: [files[1]],
  })

  selection.set([0, 1], false)
  selection.set([2], true)
  selection.setExact(3, true)

  expect(consequencesOf(selection)).toMatchObject({ notOurs: 2, replaced: 2, installers: [], outsideWorkspace: [] })
})
