// What no real dsh can show: a shell that lacks a service or refuses a slot, an unload, and the passing of time.
import { Context } from '@deepseek-ai/cordis'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { locale } from '../text/index.ts'
import { mount } from './mount.ts'

const SLOTS = [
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

async function startShell({ endpoints = {}, without = [], replaced = {}, rejectedSlot = '' } = {}) {
  const listeners = new Set<() => void>()
  const byId = { source: { cwd: '/project' } }
  const shell = {
    ctx: new Context(),
    slots: new Map(),
    posts: [],
    opened: [],
    picker: undefined,
    rows: new Map(),
    list(id) {
      byId[id] = {}
      for (const listener of listeners) listener()
      return id
    },
    /** The Preact view that a slot's component hands to its island. */
    view: (slot, props = {}) =>
      shell.slots.get(slot)({ sessionId: 'source', useSessions: (pick) => pick({ byId }), ...props })?.view,
  }
  const openSession = (id) => {
    if (!byId[id]) throw new Error(`unknown session ${id}`)
    shell.opened.push(id)
  }
  const events = {
    register(definition) {
      if (shell.rows.has(definition.kind)) throw new Error(`${definition.kind} is already registered`)
      shell.rows.set(definition.kind, definition)
      return () => shell.rows.delete(definition.kind)
    },
  }

  const services = {
    locale: { getLocale: () => ({ active: 'en' }) },
    connection: {
      rpc: {
        async call(_channel, endpoint, payload) {
          shell.posts.push(endpoint)
          return ok(endpoints[endpoint.replace('filesnap/', '')](payload))
        },
      },
    },
    sessions: {
      list: {
        getSnapshot: () => ({ byId }),
        subscribe: (listener) => (listeners.add(listener), () => listeners.delete(listener)),
      },
    },
    uiWorkspace: { openSession },
    slots: {
      inject: (_name, register) => register(),
      register({ name }, component) {
        if (name === rejectedSlot) throw new Error(`${name} is of another kind`)
        shell.slots.set(name, component)
        return () => shell.slots.delete(name)
      },
    },
    uiConversation: { events },
    commandUi: {
      decorate: ({ ui }) => ((shell.picker = ui), () => (shell.picker = undefined)),
    },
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

describe('in a whole shell', () => {
  test('fills its slots, and leaves no style, row or picker behind when unloaded', async () => {
    const shell = await startShell()
    expect([...shell.slots.keys()].sort()).toEqual(SLOTS)
    expect([shell.outcome, styleTags.size, shell.rows.size]).toEqual(['started', 2, 1])
    expect(shell.picker.kind).toBe('popupSelect')

    await shell.plugin.dispose()

    expect([styleTags.size, shell.rows.size]).toEqual([0, 0])
    expect(shell.picker).toBeUndefined()
  })

  test('follows a typed rewind as soon as the shell lists the fork', async () => {
    const shell = await startShell({ endpoints: { lastCommand: () => ok({ session: 'fork' }) } })
    shell.ctx.emit('command/executed', 'source', 'rewind', { kind: 'success' })
    await settle()
    expect(shell.opened).toEqual([])

    shell.list('fork')

    expect(shell.opened).toEqual(['fork'])
  })

  test.each([
    ['', [['two\nlines']]],
    ['my own draft', []],
  ])('offers the rewound prompt to a composer that holds %j', async (draft, calls) => {
    const shell = await startShell()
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
})

describe('on a dsh that differs in some other way', () => {
  test.each(['locale', 'commandUi', 'uiConversation'])('a missing %s costs no slot', async (name) => {
    const shell = await startShell({ without: [name] })

    expect([...shell.slots.keys()].sort()).toEqual(SLOTS)
  })

  test('the host hears what the shell lacks', async () => {
    const endpoints = { timeline: ({ shellLacks }) => ok(shellLacks) }
    const lacks = async (without, rejectedSlot = '', replaced = {}) =>
      (await startShell({ endpoints, without, rejectedSlot, replaced })).app.host.call('timeline', {
        session: 'source',
      })

    expect(await lacks([])).toEqual(ok([]))
    expect(await lacks(['commandUi', 'uiWorkspace'])).toEqual(ok(['commandUi', 'navigation']))
    expect(await lacks([], 'conversation.view')).toEqual(ok(['conversation.view']))
    expect(await lacks([], '', { uiConversation: {}, commandUi: {} })).toEqual(ok(['conversationEvents', 'commandUi']))
  })

  test('the loader hears when the app cannot start', async () => {
    expect((await startShell({ replaced: { connection: {} } })).outcome).toContain('connection.rpc.call')
    expect((await startShell({ without: ['slots'] })).outcome).toBe('waiting')
  })

  test('a slot that rejects us costs only that slot', async () => {
    const shell = await startShell({ rejectedSlot: 'conversation.view' })

    expect([...shell.slots.keys()].sort()).toEqual(SLOTS.filter((slot) => slot !== 'conversation.view'))
    expect(shell.picker).toBeDefined()
  })
})

test('a restore whose connection breaks is refused, and is not sent again', async () => {
  const apply = () => {
    throw new TypeError('Failed to fetch')
  }
  const shell = await startShell({ endpoints: { apply } })

  const reply = await shell.app.host.call('apply', { session: 'source' })

  expect(reply).toEqual({ ok: false, refusal: { code: 'engine-failed', message: 'Failed to fetch' } })
  expect(shell.posts).toEqual(['filesnap/apply'])
})

test('a fork that is listed long after its rewind does not pull the user away', async () => {
  const shell = await startShell()
  shell.app.openSession('fork')
  await vi.advanceTimersByTimeAsync(60_000)

  shell.list('fork')

  expect(shell.opened).toEqual([])
})

test('the language follows the shell', async () => {
  const shell = await startShell()
  expect(locale.value).toBe('en')

  shell.ctx.emit('locale/change', { active: 'zh' })

  expect(locale.value).toBe('zh')
})
