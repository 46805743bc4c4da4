// Only dsh 0.1.0 can be installed. The fakes follow github.com/deepseek-ai/deepseek-harness, and name their files there.
import { Context } from '@deepseek-ai/cordis'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { locale } from '../text/index.ts'
import { mount } from './mount.ts'

const LINES = {
  '0.1.0': { route: '/filesnap/', opens: ['sessions'], later: false },
  '0.1.5': { route: '/api/filesnap/', opens: ['uiWorkspace', 'sessions'], later: true },
  '0.2': { route: '/api/filesnap/', opens: ['uiWorkspace'], later: true },
}

/** packages/client/ui-chat/src/client/contract/snapshot.ts, 0.2.1: `nodes` is a store, and the list is in `legacy`. */
const transcriptHooks = (line, nodes) =>
  line.later
    ? { useSession: (pick) => pick({}), useChat: (pick) => pick({ nodes: new Map(), legacy: { nodes } }) }
    : { useSession: (pick) => pick({ nodes }) }

/** packages/client/ui-chat/src/client/chat/ChatNodeSeat.tsx, 0.2.2: a plugin's row in a turn is folded with its tools. */
const isFolded = (line, node) => line.later && ['turn', 'step'].includes(node.location.kind)

const SLOTS = [
  'conversation.chat.assistant-actions',
  'conversation.chat.commandview',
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

async function startShell(line, { endpoints = {}, without = [], replaced = {}, rejectedSlot = '' } = {}) {
  const listeners = new Set<() => void>()
  const byId = { source: { cwd: '/project' } }
  const shell = {
    ctx: new Context(),
    slots: new Map(),
    posts: [],
    opened: [],
    made: [],
    picker: undefined,
    rows: new Map(),
    list(id) {
      byId[id] = {}
      for (const listener of listeners) listener()
      return id
    },
    /** The Preact view that a slot's component hands to its island. It gets only the props that all lines share. */
    view: (slot, props = {}) =>
      shell.slots.get(slot)({ sessionId: 'source', useSessions: (pick) => pick({ byId }), ...props })?.view,
  }
  const opener = (by) => (id) => {
    if (!byId[id]) throw new Error(`unknown session ${id}`)
    shell.opened.push([by, id])
  }
  const make = async (options) => shell.list(`child-${shell.made.push(options)}`)

  // packages/client/ui-conversation/src/client/conversation/event-registry.ts. It moved to `uiConversation` in 0.1.2.
  const events = {
    register(definition) {
      if (shell.rows.has(definition.kind)) throw new Error(`${definition.kind} is already registered`)
      shell.rows.set(definition.kind, definition)
      return () => shell.rows.delete(definition.kind)
    },
  }

  const services = {
    locale: { getLocale: () => ({ active: 'en' }) },
    // packages/client/connection/src/client/rpc.ts: a status other than 200 rejects.
    connection: {
      rpc: {
        async call(channel, endpoint, payload) {
          const path = `${channel}/${endpoint}`
          shell.posts.push(path)
          if (!path.startsWith(line.route)) throw new Error(`transport failure for ${path}: HTTP 405`)
          const refusal = { ok: false, refusal: { code: 'bad-request' } }
          return ok(payload.session ? endpoints[path.slice(line.route.length)](payload) : refusal)
        },
      },
    },
    // packages/api/session-controller/src/client/contract/sessions.ts. `open` is gone in 0.2.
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
        shell.slots.set(name, component)
        return () => shell.slots.delete(name)
      },
    },
    ...(line.later ? { uiConversation: { events } } : { conversationEvents: events }),
    commandUi: { decorate: ({ ui }) => ((shell.picker = ui), () => (shell.picker = undefined)) },
    ...replaced,
  }
  for (const [name, service] of Object.entries(services)) if (!without.includes(name)) shell.ctx.provide(name, service)

  const React = { createElement: (_type, props) => props, useEffect: (run) => void run() }
  let outcome = 'waiting'
  const plugin = shell.ctx.plugin((ctx) => {
    mount(ctx, React).then(
      () => (outcome = 'started'),
      (error) => (outcome = error.message),
    )
  })
  await settle()
  return Object.assign(shell, {
    plugin,
    outcome,
    app: shell.slots.has('shell.overlay') && shell.view('shell.overlay').props.app,
  })
}

describe.each(Object.entries(LINES))('on dsh %s', (_version, line) => {
  test('fills its slots, and leaves no style, row or picker behind when unloaded', async () => {
    const shell = await startShell(line)
    expect([...shell.slots.keys()].sort()).toEqual(SLOTS)
    expect([shell.outcome, styleTags.size, shell.rows.size]).toEqual(['started', 2, 1])
    expect(shell.picker.kind).toBe('popupSelect')

    await shell.plugin.dispose()

    expect([styleTags.size, shell.rows.size]).toEqual([0, 0])
    expect(shell.picker).toBeUndefined()
  })

  test('puts a row at the start of a turn, where the shell does not fold it away', async () => {
    const [definition] = (await startShell(line)).rows.values()
    const event = { type: 'turn/start', seq: 4, data: { turn: 2 } }
    const { id } = definition.match(event)

    const start = { event, location: { kind: 'turn' } }
    const node = definition.buildViewNode({ key: 'row', id, state: definition.update(), start })

    expect([node.data, node.anchorSeq, isFolded(line, node)]).toEqual([{ turn: 2 }, 4, false])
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
    const hooks = transcriptHooks(line, nodes)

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

  test.each(['locale', 'commandUi', 'uiConversation', 'workspaces'])('a missing %s costs no slot', async (name) => {
    const shell = await startShell(line, { without: [name] })

    expect([...shell.slots.keys()].sort()).toEqual(SLOTS)
  })

  test('the host hears what the shell lacks', async () => {
    const endpoints = { timeline: ({ shellLacks }) => ok(shellLacks) }
    const lacks = async (without, rejectedSlot = '', replaced = {}) =>
      (await startShell(line, { endpoints, without, rejectedSlot, replaced })).app.host.call('timeline', {
        session: 'source',
      })

    expect(await lacks([])).toEqual(ok([]))
    expect(await lacks(['commandUi', 'uiWorkspace'])).toEqual(ok(['commandUi', 'navigation']))
    expect(await lacks([], 'conversation.view')).toEqual(ok(['conversation.view']))
    expect(await lacks([], '', { uiConversation: {}, commandUi: {} })).toEqual(ok(['conversationEvents', 'commandUi']))
  })

  test('the loader hears when the app cannot start', async () => {
    expect((await startShell(line, { replaced: { connection: {} } })).outcome).toContain('connection.rpc.call')
    expect((await startShell(line, { without: ['slots'] })).outcome).toBe('waiting')
  })

  test('a slot that rejects us costs only that slot', async () => {
    const shell = await startShell(line, { rejectedSlot: 'conversation.view' })

    expect([...shell.slots.keys()].sort()).toEqual(SLOTS.filter((slot) => slot !== 'conversation.view'))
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
  expect(shell.posts).toEqual(['/filesnap/lastCommand', '/filesnap/apply'])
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
