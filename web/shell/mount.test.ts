// Only dsh 0.1.0 can be installed, so the later lines are small fakes of what their source and upgrade guides show.
import { Context } from '@deepseek-ai/cordis'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { locale } from '../text/index.ts'
import { mount } from './mount.ts'

const LINES = {
  '0.1.0': { route: '/filesnap/', opens: ['sessions'], chatHook: 'useSession' },
  '0.1.5': { route: '/api/filesnap/', opens: ['uiWorkspace', 'sessions'], chatHook: 'useChat' },
  '0.2': { route: '/api/filesnap/', opens: ['uiWorkspace'], chatHook: 'useChat' },
}

const SLOTS = [
  'conversation.chat.assistant-actions',
  'conversation.chat.node',
  'conversation.input.dock',
  'conversation.session.header.utilities',
  'conversation.view',
  'shell.overlay',
]

const ok = (value) => ({ ok: true, value })
const styleTags = new Set()

beforeEach(() => {
  vi.useFakeTimers()
  styleTags.clear()
  vi.stubGlobal('document', {
    hidden: false,
    addEventListener() {},
    removeEventListener() {},
    head: { appendChild: (tag) => (styleTags.add(tag), tag) },
    createElement: () => ({
      remove() {
        styleTags.delete(this)
      },
    }),
  })
})
afterEach(() => {
  vi.useRealTimers()
  vi.unstubAllGlobals()
})

const settle = () => vi.advanceTimersByTimeAsync(100)

async function startShell(line, { endpoints = {}, without = [], rejectedSlot = '' } = {}) {
  const listeners = new Set<() => void>()
  const byId = { source: { cwd: '/project' } }
  const shell = {
    ctx: new Context(),
    seats: new Map(),
    posts: [],
    opened: [],
    made: [],
    picker: undefined,
    list(id) {
      byId[id] = {}
      for (const listener of listeners) listener()
      return id
    },
    /** The Preact view that a slot's component hands to its island. It gets only the props that all lines share. */
    view: (slot, props = {}) =>
      shell.seats.get(slot)({ sessionId: 'source', useSessions: (pick) => pick({ byId }), ...props })?.view,
  }
  const opener = (by) => (id) => {
    if (!byId[id]) throw new Error(`unknown session ${id}`)
    shell.opened.push([by, id])
  }
  const make = async (options) => shell.list(`child-${shell.made.push(options)}`)

  const services = {
    locale: { getLocale: () => ({ active: 'en' }) },
    connection: {
      rpc: {
        async call(channel, endpoint, payload) {
          const path = `${channel}/${endpoint}`
          shell.posts.push(path)
          if (!path.startsWith(line.route)) throw new Error(`transport failure for ${path}: HTTP 405`)
          return ok(endpoints[path.slice(line.route.length)](payload))
        },
      },
    },
    sessions: {
      list: {
        getSnapshot: () => ({ byId }),
        subscribe: (listener) => (listeners.add(listener), () => listeners.delete(listener)),
      },
      fork: make,
      create: make,
      ...(line.opens.includes('sessions') && { open: opener('sessions') }),
    },
    ...(line.opens.includes('uiWorkspace') && { uiWorkspace: { openSession: opener('uiWorkspace') } }),
    workspaces: { list: { getSnapshot: () => ({ items: [{ workspaceId: 'home', sessionIds: ['source'] }] }) } },
    slots: {
      inject: (_name, register) => register(),
      register({ name }, component) {
        if (name === rejectedSlot) throw new Error(`${name} is of another kind`)
        shell.seats.set(name, component)
      },
    },
    conversationEvents: { register() {} },
    commandUi: { decorate: ({ ui }) => ((shell.picker = ui), () => (shell.picker = undefined)) },
  }
  for (const [name, service] of Object.entries(services)) if (!without.includes(name)) shell.ctx.provide(name, service)

  const React = { createElement: (_type, props) => props, useEffect: (run) => void run() }
  const plugin = shell.ctx.plugin((ctx) => mount(ctx, React))
  await settle()
  return Object.assign(shell, {
    plugin,
    app: shell.seats.has('shell.overlay') && shell.view('shell.overlay').props.app,
  })
}

describe.each(Object.entries(LINES))('on dsh %s', (_version, line) => {
  test('takes its seats, and leaves no style or picker behind when unloaded', async () => {
    const shell = await startShell(line)
    expect([...shell.seats.keys()].sort()).toEqual(SLOTS)
    expect(styleTags.size).toBe(1)
    expect(shell.picker.kind).toBe('popupSelect')

    await shell.plugin.dispose()

    expect(styleTags.size).toBe(0)
    expect(shell.picker).toBeUndefined()
  })

  test('finds the route to the host once', async () => {
    const shell = await startShell(line, { endpoints: { status: () => ok('healthy') } })
    expect(await shell.app.host.call('status', { session: 'source' })).toEqual(ok('healthy'))
    shell.posts.length = 0

    await shell.app.host.call('status', { session: 'source' })

    expect(shell.posts).toEqual([`${line.route}status`])
  })

  test('follows a typed rewind as soon as the shell lists the fork', async () => {
    const shell = await startShell(line, { endpoints: { lastCommand: () => ok({ session: 'fork' }) } })
    shell.ctx.emit('command/executed', 'source', 'rewind')
    await settle()
    expect(shell.opened).toEqual([])

    shell.list('fork')

    expect(shell.opened).toEqual([[line.opens[0], 'fork']])
  })

  test.each([
    ['', [['two\nlines']]],
    ['my own draft', []],
  ])('offers the rewound prompt to a composer that holds %j', async (draft, calls) => {
    const shell = await startShell(line)
    const setDraft = vi.fn()
    const composer = { useInput: (pick) => pick({ draft }), inputActions: { setDraft } }
    shell.view('conversation.input.dock', composer)
    shell.app.follow('source', { session: shell.list('fork'), prompt: 'two\nlines' })
    await settle()
    expect(setDraft).not.toHaveBeenCalled()

    shell.view('conversation.input.dock', { ...composer, sessionId: 'fork' })
    await settle()

    expect(setDraft.mock.calls).toEqual(calls)
  })

  test('finds the turn of an answer', async () => {
    const shell = await startShell(line)
    const nodes = [3, 4].map((turn) => ({ kind: 'assistant', messageId: `answer-${turn}`, turn }))
    const hooks = { useSession: (pick) => pick({}), [line.chatHook]: (pick) => pick({ nodes }) }

    const button = shell.view('conversation.chat.assistant-actions', { messageId: 'answer-3', ...hooks })

    expect(button.props.turn).toBe(3)
  })

  test.each([
    [{ atSeq: 32 }, { sessionId: 'source', atSeq: 32 }],
    [{}, { workspaceId: 'home' }],
  ])('forks at %j in place of a host that cannot, once for all attempts', async (browserFork, made) => {
    const replies = [{ ok: false, refusal: { code: 'plan-stale' } }]
    const apply = ({ destination }) =>
      destination.kind === 'fork'
        ? { ok: false, refusal: { code: 'cannot-fork', browserFork } }
        : (replies.pop() ?? ok({ session: destination.session }))
    const shell = await startShell(line, { endpoints: { apply } })
    const rewind = () => shell.app.host.call('apply', { session: 'source', plan: 'p', destination: { kind: 'fork' } })

    expect(await rewind()).toMatchObject({ refusal: { code: 'plan-stale' } })
    expect(await rewind()).toEqual(ok({ session: 'child-1' }))
    expect(shell.made).toEqual([made])
  })
})

describe('on a dsh that differs in some other way', () => {
  const line = LINES['0.2']

  test.each(['locale', 'commandUi', 'conversationEvents', 'workspaces'])('a missing %s costs no seat', async (name) => {
    const shell = await startShell(line, { without: [name] })

    expect([...shell.seats.keys()].sort()).toEqual(SLOTS)
  })

  test('the host hears what the shell lacks', async () => {
    const endpoints = { timeline: ({ shellLacks }) => ok(shellLacks) }
    const lacks = async (without, rejectedSlot = '') =>
      (await startShell(line, { endpoints, without, rejectedSlot })).app.host.call('timeline', { session: 'source' })

    expect(await lacks([])).toEqual(ok([]))
    expect(await lacks(['commandUi', 'uiWorkspace'])).toEqual(ok(['commandUi', 'navigation']))
    expect(await lacks([], 'conversation.view')).toEqual(ok(['conversation.view']))
  })

  test('a slot that rejects us costs only that seat', async () => {
    const shell = await startShell(line, { rejectedSlot: 'conversation.view' })

    expect([...shell.seats.keys()].sort()).toEqual(SLOTS.filter((slot) => slot !== 'conversation.view'))
    expect(shell.picker).toBeDefined()
  })

  test('the host tells the turn of an answer when the transcript cannot', async () => {
    const shell = await startShell(line)
    shell.app.timeline('source').state.value = { status: 'ready', value: { turns: [{ turn: 7, answer: 'answer' }] } }
    const useChat = (pick) => pick({ nodes: new Map() })

    const { type, props } = shell.view('conversation.chat.assistant-actions', { messageId: 'answer', useChat })

    expect(type(props).props.turn).toBe(7)
  })
})

test('a restore whose connection breaks is refused, and is not sent again by the other route', async () => {
  const apply = () => {
    throw new TypeError('Failed to fetch')
  }
  const shell = await startShell(LINES['0.1.0'], { endpoints: { apply } })

  const reply = await shell.app.host.call('apply', { session: 'source' })

  expect(reply).toEqual({ ok: false, refusal: { code: 'engine-failed', message: 'Failed to fetch' } })
  expect(shell.posts).toEqual(['/filesnap/apply'])
})

test('a fork that is listed long after its rewind does not pull the user away', async () => {
  const shell = await startShell(LINES['0.1.0'])
  shell.app.openSession('fork')
  await vi.advanceTimersByTimeAsync(60_000)

  shell.list('fork')

  expect(shell.opened).toEqual([])
})

test('the language follows the shell', async () => {
  const shell = await startShell(LINES['0.1.0'])
  expect(locale.value).toBe('en')

  shell.ctx.emit('locale/change', { active: 'zh' })

  expect(locale.value).toBe('zh')
})
