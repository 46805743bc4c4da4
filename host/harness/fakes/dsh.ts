// Mounts the plugin on a fake dsh, with the real Cordis and the real engine.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Context } from '@deepseek-ai/cordis'
import { onTestFinished } from 'vitest'
import * as plugin from '../../index.ts'
import { fakeConnection, fakeProjections } from './browser.ts'
import { fakeJobs } from './jobs.ts'
import { type Line, since } from './lines.ts'
import { checkParentSource, createSession, sessionQuery } from './session.ts'

/** packages/subprocess/subprocess. A handle has had no `pid` since 0.1.5. */
const subprocess = {
  resolveExecutable: async (command) => command,
  spawn({ argv: [program, ...args] }) {
    const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] })
    const done = once(child, 'close').then(([exitCode, signal]) => ({ exitCode, signal }))
    return { stdin: child.stdin, stdout: child.stdout, collected: {}, done, terminate: () => child.kill() }
  },
}

/** docs/upgrade-guide/v0.2.2-rc.2/cordis-root-and-intercept-metadata: a symbol replaces `ctx.root`. */
const withLaterCordis = (ctx: Context) =>
  new Proxy(ctx, {
    get(target, key) {
      if (key === 'root') throw new Error('cannot get property "root" without inject')
      return key === Symbol.for('cordis.root') ? target.root : target[key]
    },
  })

/** `replaced` stands in for services of the same name, and `undefined` leaves one out. */
export async function startDsh(line: Line, replaced: (services) => object = () => ({})) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'filesnap-unit-')))
  const workspace = join(root, 'project')
  mkdirSync(workspace)
  const ctx = new Context()
  const open = new Map()
  const stored = new Map()
  const observing = new Set<object>()
  const commands = new Map()
  const rawRoutes = []
  const [jobs, connection, projections] = [fakeJobs(line), fakeConnection(line), fakeProjections(line)]

  /** packages/core/agent-loop/src/{index,inbox}.ts. From 0.1.5, a fork's inbox is replayed from its seed. */
  function createAgent(options) {
    if (since('0.2.3', line) && options.parentSource) checkParentSource(options, stored)
    const { session, log } = createSession(line, options, stored.size + 1)
    const hasPending = since('0.1.5', line) && log.length > 0
    const inbox = { hasPending, nextTurn: [], clear: () => (inbox.hasPending = false) }
    const agent = {
      id: session.id,
      session,
      log,
      inbox,
      status: 'idle',
      followup: (message) => inbox.nextTurn.push(message),
    }
    open.set(agent.id, agent)
    stored.set(agent.id, agent)
    return agent
  }

  const services = {
    agents: {
      get: (id) => open.get(id),
      list: () => [...open.values()],
      create: async (options) => ({ agent: createAgent(options) }),
    },
    sessions: {
      get: (id) => open.get(id)?.session,
      list: () => [...open.values()].map(({ session }) => session),
      flush: async () => {},
    },
    sessionQuery: sessionQuery(line, stored, observing),
    sessionProjections: projections.service,
    connection: connection.service,
    webServer: { register: ({ path }) => (rawRoutes.push(path), () => {}) },
    commands: { register: ({ name, handler }) => commands.set(name, handler) },
    jobs: jobs.service,
    fs: { processPath: (target) => target.path },
    subprocess,
  }
  for (const [name, service] of Object.entries({ ...services, ...replaced(services) })) {
    if (service) ctx.provide(name, service)
  }
  const apply = (inner, settings) => plugin.apply(since('0.2.3', line) ? withLaterCordis(inner) : inner, settings)
  const settings = { command: process.env.FILESNAP_ENGINE, dataDir: join(root, 'data'), minFreeBytes: 0 }
  const fiber = ctx.plugin({ ...plugin, apply }, settings)
  await fiber
  onTestFinished(async () => {
    await fiber.dispose()
    rmSync(root, { recursive: true })
  })

  /** packages/core/agent-loop/src/agent.ts, 0.2.1-rc.3: a turn of one step and one tool. Returns the step's decision. */
  async function play(agent, tool: string, run: (exec: object) => unknown, kind = 'user') {
    const { session, log } = agent
    const setStatus = (status) => ctx.emit('agent/status', { agent: Object.assign(agent, { status }), status })
    function append(type, data) {
      session.append(type, data)
      ctx.emit('session/event', session, log.at(-1))
    }
    const turn = log.filter(({ type }) => type === 'turn/start').length + 1
    const content = kind === 'retry' ? [] : [{ type: 'text', text: `Turn ${turn}` }]
    const messages = [{ id: randomUUID(), content, source: { kind } }]
    const { signal } = new AbortController()

    setStatus('running')
    append('turn/start', { turn })
    const entered = { kind: 'enter', messages, ...(since('0.1.5', line) && { startsRequestSeries: true }) }
    const step = { agent, messages, turn, step: 1, signal }
    const decision = await ctx.waterfall('agent/pre-step', step, async () => entered)
    append('step/start', { turn, step: 1 })
    for (const message of decision.messages) {
      if (message.source.kind === 'retry') append('agent/retry', { turn, step: 1, inputId: message.id })
      else append('user/message', message)
    }
    const exec = { name: tool, arguments: { command: `command ${turn}` }, agent, signal, token: Symbol() }
    await ctx.waterfall('tools/execute', exec, async () => {
      // packages/jobs/jobs/src/index.ts, from 0.1.7: a foreground shell call is a job.
      const job = tool === 'bash' && since('0.1.7', line) && jobs.start(agent.id, exec.arguments.command)
      await run(exec)
      if (job) jobs.end(job, 'completed')
    })
    append('turn/end', { turn })
    setStatus('idle')
    await ctx.parallel('session/flush', session)
    return decision
  }

  const addAgent = (sessionId: string, options = {}) =>
    createAgent({ sessionId, ...options, meta: { cwd: workspace, ...options.meta } })
  const source = addAgent('source')
  const write = (name: string, kind?: string) =>
    play(source, 'bash', () => writeFileSync(join(workspace, name), name), kind)
  await write('1')
  await write('2')

  return {
    ctx,
    root,
    workspace,
    open,
    observing,
    rawRoutes,
    jobs,
    connection,
    projections,
    source,
    addAgent,
    play,
    write,
    filesnap: ctx.get('filesnap'),
    reload: () => (connection.clear(), fiber.restart()),
    type: (rawInput: string) => commands.get('rewind')({ agent: source, rawInput }),
  }
}
