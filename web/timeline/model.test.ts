import { computed, signal } from '@preact/signals'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { createLiveTimeline } from '../live-timeline.ts'
import { describeEntry } from './describe.ts'
import { countsOf } from '../review/list/listed.ts'
import { TimelineModel } from './model.ts'
import { created, fork, mark, STEPS, timeline, turn } from './samples.ts'

beforeEach(() => void vi.useFakeTimers())
afterEach(() => {
  vi.useRealTimers()
  vi.unstubAllGlobals()
})

const settle = () => vi.advanceTimersByTimeAsync(1000)
const ok = (value) => ({ ok: true, value })
/** One file that is named after the two sides, so that a test can tell which comparison is on show. */
const echo = ({ from = 'disk', to = 'disk' }) => ok({ files: [created(`${from}..${to}`)], left: [], leftCount: 0 })

async function open(first, replies = {}) {
  const source = signal(first)
  const state = computed(() => ({ status: 'ready', value: source.value }))
  const call = vi.fn(async (endpoint, request) => ({ compare: echo, ...replies })[endpoint](request))
  const model = new TimelineModel({ host: { call }, timeline: () => ({ state }) }, 'a')
  const stop = model.start()
  await settle()
  const shown = () => model.changes.shown.value.comparison.files[0]?.path
  const go = (id) => model.cursor.moveTo(model.cursor.stops.value.find((stop) => stop.id === id))
  return { model, source, call, stop, shown, go }
}

const three = () => [turn(1), turn(2, { steps: STEPS }), turn(3)]

test('the latest turns show while the others load, and stay in their places', async () => {
  const rest = Promise.withResolvers()
  const latest = { ...timeline([turn(3)]), earlierTurns: 2, branches: [] }
  const replies = {
    timeline: ({ isLatestEnough }) => (isLatestEnough ? ok(latest) : rest.promise),
    wait: () => new Promise(() => {}),
    compare: echo,
  }
  const host = { call: async (endpoint, request) => replies[endpoint](request) }
  const live = createLiveTimeline(host, 'a', signal(true))
  const model = new TimelineModel({ host, timeline: () => live }, 'a')
  const stop = model.start()
  model.scale.width.value = 300
  const seen = () => ({
    shown: model.changes.shown.value.comparison.files[0].path,
    pixel: model.scale.pixelOf(model.cursor.stop.value.x),
  })

  await settle()
  const early = seen()
  expect([early.shown, model.reviewed.unreviewed.value.turns]).toEqual(['a3..a3-end', 0])

  rest.resolve(ok(timeline(three())))
  await settle()
  expect([seen(), model.reviewed.unreviewed.value.turns]).toEqual([early, 3])
  stop()
})

describe('the review', () => {
  test('shows a turn’s own changes, or two points from older to newer', async () => {
    const { model, shown, go } = await open(timeline(three()))
    const seen = [shown()]

    for (const act of [
      () => model.setView('compare'),
      () => model.pinAt(model.cursor.stops.value[1]),
      () => go('turn:a1'),
    ]) {
      act()
      await settle()
      seen.push(shown())
    }

    expect(seen).toEqual(['a3..a3-end', 'a3..disk', 'a2..a3', 'a1..a2'])
  })

  test('shows what has changed since a mark', async () => {
    const { model, shown, go } = await open(timeline(three(), { marks: [mark('m', 250)] }))

    go('mark:m')
    await settle()
    expect([model.view.value, shown()]).toEqual(['own', 'm..disk'])

    go('turn:a2')
    expect([model.view.value, shown()]).toEqual(['own', 'a2..a2-end'])
  })

  test('has a neighbour’s changes ready before the thumb gets there', async () => {
    const { model, shown, go } = await open(timeline(three()))

    go('turn:a2')

    expect([shown(), model.changes.loading.value]).toEqual(['a2..a2-end', false])
  })

  test('drops a reply that arrives after the thumb has moved on', async () => {
    const late = Promise.withResolvers()
    const compare = (span) => (span.from === 'a1' ? late.promise : echo(span))
    const { shown, go } = await open(timeline(three()), { compare })

    go('turn:a1')
    go('turn:a3')
    late.resolve(echo({ from: 'a1' }))
    await settle()

    expect(shown()).toBe('a3..a3-end')
  })

  test('never takes the disk or another point for a point that is missing', async () => {
    const turns = [turn(1), turn(2, { state: 'failed', point: undefined })]
    const { model, shown } = await open(timeline(turns))

    for (const view of ['own', 'compare']) {
      model.setView(view)
      await settle()
      expect([model.changes.shown.value.scene.lacking.id, shown()]).toEqual(['turn:a2', undefined])
    }
  })

  test('compares with the disk again when the host reports a change, and redraws only for a difference', async () => {
    let name = 'first'
    const { model, source, shown, go } = await open(timeline(three()), { compare: () => echo({ from: name }) })
    go('now')
    await settle()
    const { files } = model.changes.shown.value.comparison

    source.value = timeline(three(), { revision: '2' })
    await settle()
    expect(model.changes.shown.value.comparison.files).toBe(files)

    name = 'second'
    source.value = timeline(three(), { revision: '3' })
    await settle()
    expect(shown()).toBe('second..disk')
  })

  test('shows a refusal, and the changes after a retry', async () => {
    let reply = () => ({ ok: false, refusal: { code: 'io', message: 'No' } })
    const { model, shown } = await open(timeline(three()), { compare: (span) => reply(span) })
    expect(model.changes.refusal.value.code).toBe('io')

    reply = echo
    model.refresh()
    await settle()

    expect([model.changes.refusal.value, shown()]).toEqual([undefined, 'a3..a3-end'])
  })

  test('asks nothing of the host while the tab is hidden, and comes back on the new turn', async () => {
    const { model, source, call, stop, go } = await open(timeline(three()))
    go('turn:a1')
    stop()
    call.mockClear()

    source.value = timeline([...three(), turn(4)], { revision: '2' })
    await settle()
    expect(call).not.toHaveBeenCalled()

    model.start()
    expect(model.cursor.stop.value.id).toBe('turn:a4')
  })
})

describe('across conversations', () => {
  const forked = () => timeline(three(), { branches: [{ ...fork('b', 'a', 2, 1), end: 'b-left' }] })

  test('a comparison holds each side’s own turn, names both, and ends where Switch would', async () => {
    const { model, shown, go } = await open(forked())
    const seen = async () => (await settle(), [shown(), ...Object.values(model.changes.shown.value.scene.labels)])

    model.pinAt(model.cursor.stop.value)
    model.cursor.look('b')
    expect(await seen()).toEqual(['b3-end..a3-end', 'After turn 3 · b', 'After turn 3 · a'])

    go('tip:b')
    expect(await seen()).toEqual(['a3-end..b-left', 'After turn 3 · a', 'End of conversation · b'])
  })

  test('the tab opens on its own conversation again', async () => {
    const { model, stop } = await open(forked())
    model.cursor.look('b')

    stop()
    model.start()

    expect(model.cursor.stop.value.id).toBe('turn:a3')
  })

  test('the whole workspace is a list that grows on request, and a turn of it is shown in its own conversation', async () => {
    const other = { session: 'x', title: 'x', inherited: 0, turns: [turn(1, {}, 'x')] }
    const theirs = { ...timeline(other.turns), session: 'x', branches: [other] }
    const latestTurns = ({ limit }) => ok({ turns: Array(limit).fill({}), hasEarlier: true })
    const { model, call } = await open(timeline(three()), { timeline: () => ok(theirs), latestTurns })

    model.showWhole(true)
    await settle()
    expect(model.scope.latest.value.turns).toHaveLength(50)
    await model.scope.showEarlier()
    expect([model.scope.latest.value.turns.length, model.cursor.lanes.value.length]).toEqual([100, 1])

    // As the open conversation sees it, all of that turn would be somebody else's.
    await model.showTurn('x1', undefined, 'x')
    await settle()
    expect(call.mock.calls.map(([, request]) => request)).toContainEqual({ session: 'x', from: 'x1', to: 'x1-end' })

    model.showWhole(false)
    expect([model.cursor.lanes.value.length, model.cursor.stop.value.id]).toEqual([1, 'turn:a3'])
  })
})

test('a turn lists and counts a move once, and others’ files only on request', async () => {
  const agent = [{ kind: 'tool' }]
  const files = [
    { ...created('mine'), authors: [{ kind: 'outside' }] },
    { ...created('new'), added: 200, renamePair: 2, renameLines: [1, 1], authors: agent },
    { ...created('old'), change: 'delete', added: 0, removed: 200, renamePair: 1, authors: agent },
  ]
  const { model } = await open(timeline(three()), { compare: () => ok({ files, left: [], leftCount: 0 }) })

  expect(model.files.value.map(({ path, renamePair }) => [path, renamePair])).toEqual([
    ['new', 1],
    ['old', 0],
  ])
  expect([countsOf(model.files.value), model.othersFiles.value]).toEqual([{ files: 1, added: 1, removed: 1 }, 1])

  model.showsOthers.value = true
  expect(countsOf(model.files.value)).toEqual({ files: 2, added: 2, removed: 1 })
})

describe('what is not reviewed', () => {
  let saved
  beforeEach(() => {
    saved = new Map()
    vi.stubGlobal('localStorage', { getItem: (key) => saved.get(key) ?? null, setItem: saved.set.bind(saved) })
  })
  /** A workspace whose files are those of the point `disk.now`. */
  const workspace = (disk) => ({
    compare: ({ from, to = disk.now }) =>
      from === to ? ok({ files: [], left: [], leftCount: 0 }) : echo({ from, to }),
    mark: () => ok(mark(disk.now, 900)),
  })
  async function review(first, disk) {
    const opened = await open(first, workspace(disk))
    opened.model.setView('unreviewed')
    await settle()
    return opened
  }

  test('starts at the first turn, then at the mark, also after a reload', async () => {
    const first = await review(timeline(three()), { now: 'a3-end' })
    expect([first.shown(), first.model.reviewed.unreviewed.value.turns]).toEqual(['a1..a3-end', 3])

    await first.model.markReviewed()
    await settle()
    expect([first.shown(), first.call.mock.calls.some(([name]) => name === 'mark')]).toEqual([undefined, false])

    const { model, shown, go } = await review(timeline([...three(), turn(4)]), { now: 'a4-end' })
    expect([shown(), model.reviewed.unreviewed.value.turns]).toEqual(['a3-end..a4-end', 1])
    go('turn:a2')
    go('now')
    expect(model.view.value).toBe('own')
  })

  test('edits that no point holds get a point, and what the user has not seen is not marked', async () => {
    const disk = { now: 'edited' }
    const { model } = await review(timeline(three()), disk)

    disk.now = 'edited-again'
    await model.markReviewed()
    await settle()
    expect([model.reviewed.setback, saved.size]).toEqual(['outdated', 0])

    await model.markReviewed()
    expect([model.reviewed.setback, model.reviewed.unreviewed.value.from]).toEqual([undefined, 'edited-again'])
  })

  test.each([
    ['a fork keeps its source’s review of the turns that they share', 'p', 'p3-end', 'a2-end'],
    ['a fork keeps a review that ended before the fork', 'p', 'a1-end', 'a1-end'],
    ['a deleted point shows everything again', 'a', 'gone', 'a1'],
  ])('%s', async (_, session, point, from) => {
    saved.set(`dsh-filesnap-timeline.reviewed.${session}`, JSON.stringify({ point, at: 1, turnPoint: point }))
    const branches = [
      { session: 'p', title: 'p', inherited: 0, turns: [turn(1), turn(2), turn(3, {}, 'p')] },
      fork('a', 'p', 2, 1),
    ]

    const { model } = await review({ ...timeline(three()), branches }, { now: 'a3-end' })

    expect(model.reviewed.unreviewed.value.from).toBe(from)
  })
})

describe('search', () => {
  const found = [
    { kind: 'name', session: 'a', point: 'make-green' },
    { kind: 'text', turn: 'b3', origin: { session: 'b', key: 'b3' }, path: 'b.txt', excerpt: 'make it so' },
    { kind: 'command', turn: 'a2', origin: { session: 'a', key: 'a2', step: 2 }, excerpt: 'make' },
  ]

  test('Enter straight after typing waits for the host, and goes down the list', async () => {
    const turns = [turn(1), turn(2, { steps: STEPS }), turn(3), turn(4)]
    const extra = { branches: [fork('b', 'a', 2, 1)], marks: [mark('make-green', 450)] }
    const { model } = await open(timeline(turns, extra), { find: ({ text }) => ok(text === 'make' ? found : []) })
    const find = async (delta) => (await model.find(delta), model.cursor.stop.value.id)

    model.search.type(' Make ')
    const visited = [await find(1), await find(1), await find(1), await find(1), await find(-1), await find(-1)]

    expect(visited).toEqual(['mark:make-green', 'turn:b3', 'step:a2:2', 'mark:make-green', 'step:a2:2', 'turn:b3'])
    expect(model.focusedIn([{ path: 'a.txt' }, { path: 'b.txt' }])).toEqual({ path: 'b.txt' })
    model.cursor.look('a')
    expect(model.match.value).toBeUndefined()
  })

  test('a change that is in no turn opens in the file’s history', async () => {
    const { after } = created('a.txt')
    const saved = (from, to, at) => ({
      path: { path: 'a.txt' },
      before: after,
      after,
      author: { kind: 'outside' },
      from,
      to,
      at,
    })
    const match = { kind: 'text', path: 'a.txt', from: 'save1' }
    const fileHistory = () =>
      ok([saved('a1-end', 'save1', 110), saved('save1', 'save2', 120), saved('save2', 'a2', 200)])
    const { model } = await open(timeline(three()), { find: () => ok([match]), fileHistory })

    model.search.type('make')
    await model.find(1)

    expect([model.history.entry.value.to, model.match.value]).toEqual(['save2', match])
  })
})

describe('a file’s history', () => {
  const { before: absent, after: present } = created('a.txt')
  const by = (key) => ({ kind: 'tool', session: 'a', turn: key, label: 'edit' })
  const versions = [
    { before: absent, after: present, author: by('a1'), at: 110, from: 'a1', to: 'a1-end' },
    { before: present, after: present, author: by('a2'), at: 210, from: 's2', to: 's2-end' },
    { before: present, after: present, author: by('a2'), at: 211, from: 's2', to: 's2-end' },
    { before: present, after: present, author: { kind: 'outside' }, at: 300, from: 'a2-end', to: 'a3' },
    { before: present, after: absent, author: by('b3'), at: 410, from: 'b3', to: 'b3-end' },
  ].map((version) => ({ ...version, path: { path: 'a.txt' } }))

  async function openHistory(history = versions, compare = echo) {
    const turns = three().with(2, turn(3, { outside: { files: 1, from: 'a2-end' } }))
    const opened = await open(timeline(turns, { branches: [fork('b', 'a', 2, 1)] }), {
      fileHistory: () => ok(history),
      compare,
    })
    opened.go('turn:a1')
    await opened.model.history.open({ path: 'a.txt' })
    return opened
  }

  test('stepping takes the thumb to each change’s step, mark or branch', async () => {
    const { model, shown } = await openHistory()
    const seen = []

    while (model.history.neighbour(1)) {
      model.history.choose(model.history.neighbour(1))
      await settle()
      seen.push([model.history.entry.value.change, model.cursor.stop.value.id, shown()])
    }

    expect(seen).toEqual([
      ['modify', 'step:a2:2', 's2..s2-end'],
      ['modify', 'outside:a3', 'a2-end..a3'],
      ['delete', 'turn:b3', 'b3..b3-end'],
    ])
  })

  test('moving the thumb chooses the latest change up to there', async () => {
    const { shown, go } = await openHistory()

    go('now')
    await settle()

    expect(shown()).toBe('a2-end..a3')
  })

  test('restores are listed on request', async () => {
    const { model } = await openHistory(versions.with(3, { ...versions[3], author: { kind: 'restore' } }))
    const listed = () => model.history.entries.value.map(({ from }) => from)

    expect([listed(), model.history.restores.value]).toEqual([['a1', 's2', 'b3'], 1])
    model.history.showsRestores.value = true
    expect(listed()).toEqual(['a1', 's2', 'a2-end', 'b3'])
  })

  test.each([
    ['has changed before', versions.slice(0, 1), 'a1-end'],
    ['has never changed', [], 'b3-end'],
  ])('a file that %s, and was just deleted by hand, has a version to restore', async (_, history, from) => {
    const files = [{ ...created('a.txt'), change: 'delete', before: present, after: absent }]
    const { model, go } = await openHistory(history, () => ok({ files, left: [], leftCount: 0 }))

    go('now')

    expect(model.history.entry.value).toMatchObject({ change: 'delete', from, before: { path: 'a.txt' } })
  })

  test('a row names the move, the turn and the command, though a job puts the author in doubt', async () => {
    const doubt = { author: { kind: 'unknown', doubt: 'background' }, job: 'npm run dev', turn: 'a2', step: 2 }
    const { model } = await openHistory([{ ...versions[1], ...doubt, movedFrom: { path: 'old.txt' } }])

    expect(describeEntry(model.history.entry.value, three()[1])).toEqual({
      title: 'Turn 2',
      facts: 'Moved from old.txt · bash make · while npm run dev ran · Unknown author',
    })
  })
})
