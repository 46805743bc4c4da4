// The order of replies is what these tests control. What a plan holds is tested end to end, on the real engine.
import { afterEach, expect, test, vi } from 'vitest'
import { planned, planOf, stored } from '../review/fixtures.ts'
import { consequencesOf, whoseChanges } from './consequences.ts'
import { PreviewModel } from './model.ts'

const plan = (id, files = [planned('a')], extra = {}) => {
  const subject = { kind: 'rewind', point: 'turn', turn: 2 }
  return { ok: true, value: planOf(files, { id, kind: 'rewind', left: [], running: [], subject, ...extra }) }
}

afterEach(() => vi.unstubAllGlobals())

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

test('only an account that was on screen is sent, and edits last as long as the target', async () => {
  const { model, calls, answer } = await openPreview(plan('first'))
  const { lesson } = model
  lesson.wantsAccount.value = true
  void lesson.write('first', 'turn 2')
  expect(model.canConfirm.value).toBe(false)
  await answer({ ok: true, value: 'Of turn 2' })
  lesson.edit('Edited')
  await lesson.write('refreshed', 'turn 2')
  expect([lesson.options.account, model.canConfirm.value]).toEqual(['Edited', true])

  void lesson.write('other', 'turn 1')
  await answer({ ok: true, value: 'Of turn 1' })
  expect(lesson.options.account).toBe('Of turn 1')
  lesson.wantsAccount.value = false
  lesson.note.value = 'Note'
  void model.confirm()
  expect(calls.at(-1).sent).toMatchObject({ note: 'Note', account: undefined })
})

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

  expect(calls.slice(1).map(({ sent }) => sent.stop)).toEqual([false, true])
})

test('each job is left running by its own choice, which a later preview remembers', async () => {
  const saved = new Map()
  vi.stubGlobal('localStorage', { getItem: (key) => saved.get(key), setItem: (key, value) => saved.set(key, value) })
  const server = { kind: 'job', label: 'npm run dev\n  -- --open', process: 42 }
  const first = await openPreview(plan('first', undefined, { running: [server, { kind: 'job', label: 'make' }] }))
  expect(first.model.canConfirm.value).toBe(false)
  first.model.leaveRunning(server.label, true)
  void first.model.confirm()

  const later = await openPreview(plan('later', undefined, { running: [server] }))
  void later.model.confirm()

  expect([first, later].map(({ calls }) => calls.at(-1).sent)).toMatchObject([
    { stop: true, leaveRunning: [server.label] },
    { stop: false, leaveRunning: [server.label] },
  ])
})

test('a job stays left running when other work could not be stopped at the first try', async () => {
  const [server, agent] = [{ kind: 'job', label: 'npm run dev' }, { kind: 'agent' }]
  const { model, calls, answer } = await openPreview(plan('first', undefined, { running: [server, agent] }))
  model.leftJobs.value = [server.label]
  void model.confirm()
  await answer({ ok: false, refusal: { code: 'busy', running: [agent] } })
  expect(model.setback.value).toMatchObject({ refusal: { code: 'busy' } })

  void model.confirm()

  expect(calls.at(-1).sent).toMatchObject({ stop: true, leaveRunning: [server.label] })
})

test('a restore of the files alone can be confirmed before running work is seen to have written', async () => {
  const revert = { kind: 'revert', turn: 2 }
  const idle = await openPreview(plan('empty', []), revert)
  const busy = await openPreview(plan('empty', [], { running: [{ kind: 'agent' }] }), revert)

  expect([idle, busy].map(({ model }) => model.canConfirm.value)).toEqual([false, true])
})

test.each([true, false])('a rewind of the conversation alone stops its agent only if asked (%s)', async (stop) => {
  const { model, calls } = await openPreview(plan('none', [], { kind: 'nothing', stillRunning: [{ kind: 'agent' }] }))
  model.stopsSource.value = stop
  void model.confirm()

  expect(calls.at(-1).sent.stop).toBe(stop)
})

test('ticks go to the engine with a new plan, and again if the user ticks on meanwhile', async () => {
  const files = [planned('a'), planned('b')]
  const { model, calls, answer } = await openPreview(plan('first', files))
  const { selection } = model.ready.value
  const carried = (exclude) => ({ ok: true, value: { selection: { exclude }, resolutions: [], unplaced: [] } })
  selection.set([1], false)

  void model.refresh()
  await answer(plan('second', [planned('new'), ...files]))
  selection.set([0], false)
  await answer(carried([2]))
  expect(calls.at(-1)).toMatchObject({
    endpoint: 'carry',
    sent: { from: 'first', to: 'second', selection: { exclude: [0, 1] } },
  })
  await answer(carried([1, 2]))

  expect(model.ready.value.selection.wire.value).toEqual({ exclude: [1, 2] })
})

test('a refreshed plan is shown with the choices that the host carried over, and waits for another click', async () => {
  const { model, calls, answer } = await openPreview(plan('first', undefined, { running: [{ kind: 'agent' }] }))
  const files = ['news', 'exact', 'hunks', 'resolved'].map((path) => planned(path))
  const selection = { exclude: [0], exact: [1], hunks: [{ file: 2, hunks: [{ before: [0, 1], after: [0, 1] }] }] }
  const resolutions = [{ file: 3, take: [1] }]
  const refreshed = { plan: plan('second', files).value, selection, resolutions, news: [0] }
  void model.confirm()
  await answer({ ok: false, refusal: { code: 'plan-stale', changed: [], refreshed } })
  expect([calls.length, model.setback.value]).toEqual([2, { kind: 'stale', changed: [files[0]] }])

  void model.confirm()

  expect(calls.at(-1).sent).toMatchObject({ plan: 'second', selection, resolutions, stop: false })
})

test('an only copy is warned of as it is ticked', async () => {
  const files = [planned('a.pdf', { selected: false, kept: true })]
  const { selection } = (await openPreview(plan('first', files, { onlyCopies: [0] }))).model.ready.value
  expect(consequencesOf(selection)).toMatchObject({ onlyCopies: [] })

  selection.toggle([0])

  expect(consequencesOf(selection)).toMatchObject({ onlyCopies: files })
})

test("another conversation's changes are not called the user's", () => {
  const [agent, chat, doubt] = [{ kind: 'tool' }, { kind: 'outside', session: 'other' }, { kind: 'unknown' }]
  const whose = (...authors) => whoseChanges([planned('a', { authors })])
  expect([whose(agent, chat), whose(agent, doubt), whose(chat, { kind: 'outside' })]).toEqual([
    'other-chat',
    'yours',
    'both',
  ])
})

test('a database is one file in the notices, and its newer rows are warned of while it is ticked', async () => {
  const files = ['dev.db', 'dev.db-shm', 'dev.db-wal'].map((path) =>
    planned(path, { selected: false, conflict: 'binary' }),
  )
  const units = [{ kind: 'database', path: 'dev.db', files: [0, 1, 2], hasNewerRows: true }]
  const { selection } = (await openPreview(plan('first', files, { units }))).model.ready.value
  expect(consequencesOf(selection)).toMatchObject({ conflicted: [files[0]], newerRows: [] })

  selection.toggle([0])

  expect(consequencesOf(selection)).toMatchObject({ conflicted: [], newerRows: [files[0]] })
})

test('a refusal for work that has just ended is shown', async () => {
  const { model, answer } = await openPreview(plan('first'))
  void model.confirm()

  await answer({ ok: false, refusal: { code: 'busy', running: [] } })

  expect(model.setback.value).toMatchObject({ refusal: { code: 'busy' } })
})

test('the conversation alone stays chosen, and a file unticked, on the way over other stops', async () => {
  const { model, calls, answer } = await openPreview(plan('first', [planned('a'), planned('b')]))
  const restOn = async (target, reply) => {
    const count = calls.length
    model.setTarget(target)
    await vi.waitFor(() => expect(calls).toHaveLength(count + 1))
    await answer(reply)
    return calls[count].sent.request.conversationOnly
  }
  model.ready.value.selection.set([0], false)
  const unplaced = ['what the engine keeps of a']
  await restOn(3, plan('later', [planned('b')]))
  await answer({ ok: true, value: { selection: {}, resolutions: [], unplaced } })
  await restOn(2, plan('first', [planned('a'), planned('b')]))
  expect(calls.at(-1).sent).toMatchObject({ from: 'later', to: 'first', unplaced })
  await answer({ ok: true, value: { selection: { exclude: [0] }, resolutions: [], unplaced: [] } })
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
  const files = [planned('a'), planned('b')]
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

test('a click during a refresh applies the plan on screen, and the late reply does not replace it', async () => {
  const { model, calls, answer } = await openPreview(plan('first'))
  void model.refresh()
  void model.confirm()
  await answer(plan('second'), 1)

  expect(calls.at(-1)).toMatchObject({ endpoint: 'apply', sent: { plan: 'first', stop: false } })
  expect([model.activity.value, model.ready.value.plan.id]).toEqual(['applying', 'first'])
})

test('a plan that stops work cannot be confirmed during a refresh', async () => {
  const { model, answer } = await openPreview(plan('first', undefined, { running: [{ kind: 'job', label: 'make' }] }))
  void model.refresh()
  expect(model.canConfirm.value).toBe(false)

  await answer(plan('first'))

  expect(model.canConfirm.value).toBe(true)
})

test('the hints and the remedies follow the ticks, and only an install starts ticked', async () => {
  const files = [planned('web/package-lock.json'), planned('/etc/hosts')]
  const packages = {
    kind: 'packages',
    path: 'web',
    files: [files[0].path],
    remedy: { kind: 'install', line: 'npm ci' },
  }
  const git = { kind: 'git', path: '.', remedy: { kind: 'git', line: 'git merge --quit' } }
  const { model, calls } = await openPreview(plan('first', files, { looseEnds: [packages, git] }))
  const { selection } = model.ready.value
  expect(consequencesOf(selection).outsideWorkspace).toEqual([files[1]])
  expect(model.looseEnds.value.map((end) => model.runsRemedy(end))).toEqual([true, false])

  selection.set([0, 1], false)
  model.setRemedy(git, true)
  void model.confirm()

  expect(consequencesOf(selection).outsideWorkspace).toEqual([])
  expect(calls.at(-1).sent.remedies).toEqual(['git merge --quit'])
})

test('a revert that writes no file can be confirmed for the install of packages that are gone', async () => {
  const end = { kind: 'packages', path: '.', files: [], gone: ['node_modules'], remedy: { kind: 'install', line: 'x' } }
  const { model } = await openPreview(plan('first', [], { kind: 'revert', looseEnds: [end] }))
  model.request.value = { kind: 'revert', turn: 1 }
  expect(model.canConfirm.value).toBe(true)
  model.setRemedy(end, false)
  expect(model.canConfirm.value).toBe(false)
})

test('a warning names the changes of the user’s that are overwritten, and no deleted file that comes back', async () => {
  const files = [
    planned('merged', { exact: stored('exact') }),
    planned('kept', { kept: true, selected: false }),
    planned('deleted', { change: 'create', before: { kind: 'absent' } }),
    planned('edited-and-put-back'),
  ]
  const { selection } = (await openPreview(plan('first', files, { yours: [0, 1, 2] }))).model.ready.value
  expect(consequencesOf(selection).replaced).toEqual([])

  selection.setExact(0, true)
  selection.set([1], true)
  expect(consequencesOf(selection).replaced).toEqual(files.slice(0, 2))
})
