// dsh 0.1.5 and 0.2 cannot be installed here. These fakes follow what their sources and upgrade guides say, and the
// plugin is mounted on them with the real Cordis and the real engine.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Context } from '@deepseek-ai/cordis'
import { satisfies } from 'semver'
import { describe, expect, onTestFinished, test } from 'vitest'
import pkg from '../../package.json' with { type: 'json' }
import * as plugin from '../index.ts'
import { featureFindings } from './features.ts'

type Line = '0.1.0' | '0.1.5' | '0.2'
const FORMATS = { '0.1.0': 0, '0.1.5': 3, '0.2': 4 }

async function mount(line: Line, without: string[] = []) {
  const later = line !== '0.1.0'
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'filesnap-unit-')))
  const workspace = join(root, 'project')
  mkdirSync(workspace)
  const ctx = new Context()
  const agents = new Map()
  const seen = { created: [], projections: [], routes: [], raw: [], handled: [], commands: [] }
  let clock = 0

  function addAgent(id: string, meta = {}, seed = []) {
    const log = [...seed]
    const header = {
      id,
      version: FORMATS[line],
      createdAt: ++clock,
      cwd: workspace,
      ...(later && { isSeeded: false }),
      ...meta,
    }
    // Later lines replay the inbox of a seed.
    const inbox = { hasPending: later && seed.length > 0, nextTurn: [], clear: () => (inbox.hasPending = false) }
    const agent = { id, log, inbox, status: 'idle', session: { id, header, ...(!later && { events: log }) } }
    agents.set(id, agent)
    return agent
  }

  const services = {
    agents: {
      get: (id) => agents.get(id),
      list: () => [...agents.values()],
      create: async (options) => {
        seen.created.push(options)
        return { agent: addAgent(options.sessionId, options.meta, options.seed) }
      },
    },
    sessions: {
      get: (id) => agents.get(id)?.session,
      list: () => [...agents.values()].map(({ session }) => session),
      flush: async () => {},
    },
    sessionQuery: {
      listSessions: async () => [...agents.values()].map(({ session }) => ({ header: session.header })),
      readSession: () => Promise.reject(new Error(later ? 'readSession throws for forks' : 'not found')),
      ...(later && {
        observeSession: async (id) => {
          observing.add(id)
          return {
            header: agents.get(id).session.header,
            events: agents.get(id).log,
            [Symbol.dispose]: () => observing.delete(id),
          }
        },
      }),
    },
    sessionPersistence: new Proxy(
      {},
      { get: (_target, key) => (['inspect', 'load', 'list', 'open'].includes(key) ? expect.unreachable() : undefined) },
    ),
    sessionProjections: {
      register(definition) {
        seen.projections.push(definition)
        return line === '0.2' ? Promise.resolve({ handle: true }) : () => {}
      },
    },
    connection: {
      rpc: { handle: (...args) => (later ? expect.unreachable() : seen.handled.push(args)) },
      ...(later && { fetch: { register: (route) => seen.routes.push(route) } }),
    },
    webServer: { register: (route) => (seen.raw.push(route.path), () => {}) },
    commands: { register: (definition) => seen.commands.push(definition) },
    jobs: { list: () => [], onJobsChanged() {} },
    fs: { processPath: (target) => target.path },
    ...(line === '0.2' && { workingDirectory: { get: (session) => session.moved } }),
    subprocess: {
      resolveExecutable: async (command) => command,
      // No `pid`, as on the later lines.
      spawn({ argv: [program, ...args] }) {
        const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] })
        const done = once(child, 'close').then(([exitCode, signal]) => ({ exitCode, signal }))
        return { stdin: child.stdin, stdout: child.stdout, collected: {}, done, terminate: () => child.kill() }
      },
    },
  }
  const observing = new Set()
  for (const [name, service] of Object.entries(services)) if (!without.includes(name)) ctx.provide(name, service)
  const fiber = ctx.plugin(plugin, {
    command: process.env.FILESNAP_ENGINE,
    dataDir: join(root, 'data'),
    minFreeBytes: 0,
  })
  await fiber
  onTestFinished(async () => {
    await fiber.dispose()
    rmSync(root, { recursive: true })
  })

  /** Plays a turn with one tool call, and returns the pre-step decision. */
  async function play(agent, tool: string, work: (exec: object) => unknown) {
    const append = (type, data) => agent.log.push({ type, data, seq: agent.log.length, time: Date.now() })
    const setStatus = (status) => ctx.emit('agent/status', { agent: Object.assign(agent, { status }), status })
    const turn = agent.log.filter(({ type }) => type === 'turn/start').length + 1
    const messages = [{ id: randomUUID(), content: [{ type: 'text', text: `Turn ${turn}` }], source: { kind: 'user' } }]
    const { signal } = new AbortController()
    setStatus('running')
    append('turn/start', { turn })
    const entered = { kind: 'enter', messages, ...(later && { startsRequestSeries: true }) }
    const decision = await ctx.waterfall(
      'agent/pre-step',
      { agent, messages, turn, step: 1, signal },
      async () => entered,
    )
    append('step/start', { turn, step: 1 })
    for (const message of decision.messages) append('user/message', message)
    const exec = { name: tool, arguments: {}, agent, signal, token: Symbol() }
    await ctx.waterfall('tools/execute', exec, async () => work(exec))
    append('turn/end', { turn })
    setStatus('idle')
    await ctx.parallel('session/flush', agent.session)
    return decision
  }

  const source = addAgent('source')
  const add = (name: string, agent = source, dir = workspace) =>
    play(agent, 'bash', () => writeFileSync(join(dir, name), name))
  await add('1')
  await add('2')
  return { ctx, filesnap: ctx.get('filesnap'), root, workspace, agents, seen, observing, source, addAgent, play, add }
}

test.each(['0.1.0-rc.8', '0.1.5-rc.2', '0.2.0-rc.2', '0.2.3-alpha.1'])('the version gate admits dsh %s', (version) => {
  const peers = Object.entries(pkg.peerDependencies).filter(([name]) => name.startsWith('@deepseek-ai/dsh'))
  for (const range of [pkg.engines.dsh, ...peers.map(([, range]) => range)]) {
    expect([
      satisfies(version, range, { includePrerelease: true }),
      satisfies('0.3.0-rc.1', range, { includePrerelease: true }),
    ]).toEqual([true, false])
  }
})

describe.each<Line>(['0.1.0', '0.1.5', '0.2'])('on dsh %s', (line) => {
  test('the projection has the fields that this line reads', async () => {
    const { seen, source } = await mount(line)
    const [definition] = seen.projections
    const state = source.log.reduce(definition.apply, definition.init())

    const value =
      line === '0.1.0'
        ? definition.schema.parse(definition.view(state))
        : definition.wire.viewSchema.parse(definition.wire.view(definition.stateSchema.parse(state)))

    const keys = source.log.filter(({ type }) => type === 'user/message').map(({ data }) => data.id)
    expect(value).toEqual({
      turns: [
        { turn: 1, key: keys[0] },
        { turn: 2, key: keys[1] },
      ],
    })
  })

  test('the browser reaches the host behind the fence, and only code is on a raw route', async () => {
    const { seen, observing } = await mount(line)
    const payload = { session: 'source' }
    const result = { ok: true, value: { ok: true, value: { turns: [{ state: 'complete' }, { state: 'complete' }] } } }

    if (line === '0.1.0') {
      const [[channel, handler, options]] = seen.handled
      expect([channel, options, await handler('timeline', payload)]).toMatchObject([
        '/filesnap',
        { authority: 'trusted-host' },
        result,
      ])
    } else {
      const route = seen.routes.find(({ path }) => path === '/api/filesnap/timeline')
      const post = (body: string) => route.fetch(new Request('http://127.0.0.1/', { method: 'POST', body }))
      expect(await (await post(JSON.stringify({ rpcId: 'r1', payload }))).json()).toMatchObject({
        type: 'server-response',
        rpcId: 'r1',
        result,
      })
      expect((await post('{')).status).toBe(400)
    }
    expect(seen.raw).toEqual(['/plugins/dsh-filesnap-timeline/lazy'])
    expect(observing.size).toBe(0)
  })

  test("a typed command restores files, and the notice joins dsh's own decision", async () => {
    const { seen, source, workspace, add } = await mount(line)
    const { handler } = seen.commands.find(({ name }) => name === 'rewind')

    expect(await handler({ agent: source, rawInput: ' 2 --files' })).toEqual({
      kind: 'success',
      text: expect.any(String),
    })

    expect(readdirSync(workspace)).toEqual(['1'])
    const decision = await add('3')
    expect(decision.messages.map(({ source }) => source.kind)).toEqual(['user', 'plugin'])
    expect(decision.startsRequestSeries).toBe(line === '0.1.0' ? undefined : true)
  })

  test('the health check says whether this line was run', async () => {
    const { ctx } = await mount(line)

    const codes = { '0.1.0': ['dsh'], '0.1.5': ['dsh-untested'], '0.2': ['dsh-feature', 'dsh-untested'] }[line]
    expect(featureFindings(ctx, FORMATS[line]).map(({ code }) => code)).toEqual(codes)
  })
})

test.each([
  ['0.1.0', { meta: { seedLength: 4 } }],
  ['0.1.5', { meta: { isSeeded: true }, inheritedEventCount: 4 }],
] as const)('on dsh %s the host forks with %j, and no prompt is queued again', async (line, options) => {
  const { filesnap, seen, source, agents, workspace } = await mount(line)
  // A migration may renumber the log between a turn and its rewind.
  for (const event of source.log) event.seq += 100

  const { value } = await filesnap.rewind(source, 2)

  expect(seen.created).toMatchObject([{ ...options, seed: source.log.slice(0, 4) }])
  expect('seedLength' in seen.created[0].meta).toBe(line === '0.1.0')
  expect(agents.get(value.session).inbox.hasPending).toBe(false)
  expect(readdirSync(workspace)).toEqual(['1'])
})

describe('on dsh 0.2 alone', () => {
  test('the browser forks, and the lineage is kept although dsh records no parent', async () => {
    const { filesnap, source, addAgent, workspace } = await mount('0.2')

    expect(await filesnap.rewind(source, 1)).toMatchObject({
      refusal: { code: 'cannot-fork', browserFork: { atSeq: undefined } },
    })
    expect(await filesnap.rewind(source, 2)).toMatchObject({
      refusal: { code: 'cannot-fork', browserFork: { atSeq: 3 } },
    })
    expect(readdirSync(workspace)).toEqual(['1', '2'])
    const child = addAgent('child', { isSeeded: true }, source.log.slice(0, 4))
    addAgent('branch', { isSeeded: true }, source.log)
    expect(await filesnap.rewind(source, 2, { kind: 'into', session: 'child' })).toMatchObject({ ok: true })

    expect([readdirSync(workspace), child.inbox.hasPending]).toEqual([['1'], false])
    expect((await filesnap.timeline('branch')).value.branches).toMatchObject([
      { session: 'source' },
      { session: 'child', parent: 'source', inherited: 1 },
      { session: 'branch', parent: 'source', inherited: 2 },
    ])
    expect(await filesnap.redo(child)).toMatchObject({ value: { session: 'source' } })
  })

  test('a delete intent declares its file', async () => {
    const { ctx, filesnap, source, root, play } = await mount('0.2')
    const path = join(root, 'outside.txt')
    writeFileSync(path, 'keep')
    await play(source, 'apply_patch', (exec) =>
      ctx.waterfall('fs/delete-intent', { path }, exec, async () => rmSync(path)),
    )
    expect(existsSync(path)).toBe(false)

    await filesnap.rewind(source, 3, { kind: 'here' })

    expect(existsSync(path)).toBe(true)
  })

  test("after a change of directory, one directory's points are never restored into another", async () => {
    const { filesnap, source, root, workspace, add } = await mount('0.2')
    const moved = join(root, 'moved')
    mkdirSync(moved)
    source.session.moved = moved
    await add('3', source, moved)

    expect(await filesnap.rewind(source, 2, { kind: 'here' })).toMatchObject({ refusal: { code: 'no-point' } })
    await filesnap.rewind(source, 3, { kind: 'here' })

    expect([readdirSync(workspace), readdirSync(moved)]).toEqual([['1', '2'], []])
  })
})

test.each(['sessionQuery', 'sessionProjections', 'webServer', 'commands', 'fs', 'jobs'])(
  'without %s a rewind still works, and the health check names the service',
  async (service) => {
    const { ctx, filesnap, source, workspace } = await mount('0.1.0', [service])

    expect(await filesnap.rewind(source, 2)).toMatchObject({ ok: true })

    expect(readdirSync(workspace)).toEqual(['1'])
    const warnings = featureFindings(ctx).filter(({ level }) => level === 'warning')
    expect(warnings).toMatchObject([{ message: expect.stringContaining(`"${service}"`) }])
  },
)
