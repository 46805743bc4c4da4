import { computed, signal } from '@preact/signals'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { TimelineModel } from './model.ts'
import { created, fork, mark, STEPS, timeline, turn } from './samples.ts'

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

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

describe('the review', () => {
  test('shows a turn’s own changes, a rewind, or two points from older to newer', async () => {
    const { model, shown, go } = await open(timeline(three()))
    const seen = [shown()]

    for (const act of [
      () => model.setView('rewind'),
      () => model.setView('compare'),
      () => model.pinAt(model.cursor.stops.value[1]),
      () => go('turn:a1'),
    ]) {
      act()
      await settle()
      seen.push(shown())
    }

    expect(seen).toEqual(['a3..a3-end', 'disk..a3', 'a3..disk', 'a2..a3', 'a1..a2'])
  })

  test('shows what restoring a mark would change, and returns to the chosen view after it', async () => {
    const { model, shown, go } = await open(timeline(three(), { marks: [mark('m', 250)] }))

    go('mark:m')
    await settle()
    expect([model.view.value, shown()]).toEqual(['rewind', 'disk..m'])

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

    for (const view of ['own', 'rewind', 'compare']) {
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

describe('search', () => {
  test('visits turns by prompt or file, across branches, and wraps around', async () => {
    const turns = [turn(1, { prompt: 'Fix the LIMITER' }), turn(2), turn(3)]
    const search = ({ text }) => ok(text === 'limiter' ? ['a2', 'b3'] : [])
    const { model } = await open(timeline(turns, { branches: [fork('b', 'a', 2, 1)] }), { search })

    model.search.type(' Limiter ')
    await settle()
    const visited = [1, 1, 1, 1, -1].map((delta) => {
      model.find(delta)
      return `${model.cursor.lane.value.branch.session} ${model.cursor.stop.value.id}`
    })

    expect(visited).toEqual(['a turn:a1', 'a turn:a2', 'b turn:b3', 'a turn:a1', 'b turn:b3'])
  })

  test('still finds prompts when the host cannot search files', async () => {
    const search = () => ({ ok: false, refusal: { code: 'io', message: 'No' } })
    const { model } = await open(timeline(three()), { search })

    model.search.type('a2')
    await settle()

    expect([[...model.search.keys.value], model.search.refusal.value.code]).toEqual([['a2'], 'io'])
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
  ]

  async function openHistory() {
    const turns = three().with(2, turn(3, { outside: { files: 1, from: 'a2-end' } }))
    const opened = await open(timeline(turns, { branches: [fork('b', 'a', 2, 1)] }), {
      fileHistory: () => ok(versions),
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
})
