import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { satisfies } from 'semver'
import { describe, expect, test, vi } from 'vitest'
import pkg from '../../package.json' with { type: 'json' }
import { startDsh } from './fakes/dsh.ts'
import { type Line, since } from './fakes/lines.ts'
import { sessionModule } from './fakes/session.ts'

const sessionExports = vi.hoisted(() => ({ SESSION_FORMAT_VERSION: 0, buildForkSeed: undefined }))
vi.mock('@deepseek-ai/dsh-session', () => sessionExports)

async function start(line: Line, replaced?: (services) => object) {
  Object.assign(sessionExports, sessionModule(line))
  const dsh = await startDsh(line, replaced)
  const ask = async (endpoint, request = {}) =>
    (await dsh.connection.call(endpoint, { session: 'source', ...request })).value.value
  // Some tests take away one of the two ways to the health check.
  const health = () => ask('doctor').catch(async () => JSON.parse((await dsh.type('doctor --json')).text).value)
  const warnings = async () =>
    (await health()).findings.filter(({ code }) => code === 'dsh-feature').map(({ message }) => message)
  return { ...dsh, ask, warnings, files: () => readdirSync(dsh.workspace) }
}

const rewindTo = (target: number) => ({ request: { kind: 'rewind', target } })

test.each(['0.1.0-rc.8', '0.1.5-rc.2', '0.2.0-rc.2', '0.2.3-alpha.1'])('the version gate admits dsh %s', (version) => {
  const peers = Object.entries(pkg.peerDependencies).filter(([name]) => name.startsWith('@deepseek-ai/dsh'))
  for (const range of [pkg.engines.dsh, ...peers.map(([, range]) => range)]) {
    expect([
      satisfies(version, range, { includePrerelease: true }),
      satisfies('0.3.0-rc.1', range, { includePrerelease: true }),
    ]).toEqual([true, false])
  }
})

describe.each<Line>(['0.1.0', '0.1.5', '0.1.7', '0.2.3'])('on dsh %s', (line) => {
  test('the browser reaches the host and the projection, and the health check finds nothing missing', async () => {
    const { ask, connection, projections, source, rawRoutes, observing } = await start(line)

    const keys = source.log.filter(({ type }) => type === 'user/message').map(({ data }) => data.id)
    expect(projections.valueOf('filesnap', source.log).turns).toEqual(keys.map((key, i) => ({ turn: i + 1, key })))
    expect((await ask('timeline')).turns).toMatchObject([{ state: 'complete' }, { state: 'complete' }])
    const codes = (await ask('doctor')).findings.map(({ code }) => code).filter((code) => code.startsWith('dsh'))
    expect(codes).toEqual([line === '0.1.0' ? 'dsh' : 'dsh-untested'])
    if (since('0.1.5', line)) expect((await connection.post('timeline', '{')).status).toBe(400)
    expect([rawRoutes, observing.size]).toEqual([['/plugins/dsh-filesnap-timeline/lazy'], 0])
  })

  test('the turn after a files-only rewind runs, with a notice that this log accepts', async () => {
    const { type, files, write } = await start(line)

    expect(await type(' 2 --files')).toMatchObject({ kind: 'success' })
    expect(files()).toEqual(['1'])

    const { messages, startsRequestSeries } = await write('3')
    const notice = since('0.1.7', line) ? 'plugin:filesnap' : 'plugin'
    expect(messages.map(({ source }) => source.kind)).toEqual(['user', notice])
    expect(startsRequestSeries).toBe(since('0.1.5', line) || undefined)
  })

  test.each([1, 2])('a typed rewind to turn %i forks, and no prompt is queued again', async (turn) => {
    const { type, files, open, source } = await start(line)

    expect(await type(`${turn}`)).toMatchObject({ kind: 'success' })

    const fork = [...open.values()].at(-1)
    const inherited = fork.log.filter((event) => event.type !== 'session/end-seed')
    expect(inherited).toEqual(source.log.slice(0, 4 * (turn - 1)))
    expect([fork.inbox.hasPending, files()]).toEqual([false, turn === 1 ? [] : ['1']])
  })

  test('a background job holds a restore back until it is stopped', async () => {
    const { filesnap, type, jobs, files, ask } = await start(line)
    const job = jobs.start('source', 'npm run dev')

    await vi.waitFor(async () => expect((await ask('plan', rewindTo(2))).running).toHaveLength(1))
    expect(await filesnap.rewind('source', 2)).toMatchObject({
      refusal: { code: 'busy', running: [{ kind: 'job', label: 'npm run dev' }] },
    })
    expect(await type('2 --files --stop')).toMatchObject({ kind: 'success' })

    expect([job.status, files()]).toEqual(['killed', ['1']])
  })

  test('a foreground command is not taken for a background job, unless it leaves one behind', async () => {
    const { filesnap, play, source, jobs, workspace } = await start(line)
    const running = async () => (await filesnap.plan('source', rewindTo(2).request)).value.running
    let during
    await play(source, 'bash', async () => {
      jobs.start('source', 'a command that timed out')
      writeFileSync(join(workspace, '3'), '3')
      await vi.waitFor(async () => expect((during = await running())).not.toEqual([]))
    })

    expect(during.map(({ kind }) => kind)).toEqual(['agent'])
    await vi.waitFor(async () => expect(await running()).toMatchObject([{ label: 'a command that timed out' }]))
  })
})

describe('on dsh 0.2.3', () => {
  test('a retry has the model and the plan mode that were chosen since, and its prompt is queued once', async () => {
    const { type, source, open } = await start('0.2.3')
    const choices = [
      { type: 'plan/mode', data: { active: true } },
      { type: 'model/selection', data: { provider: 'other', model: 'larger', reasoningEffort: 'max' } },
    ]
    for (const { type, data } of choices) source.session.append(type, data)

    expect(await type('retry')).toMatchObject({ kind: 'success' })

    const { log, inbox } = [...open.values()].at(-1)
    expect(log.slice(4, -1)).toMatchObject(choices)
    expect(inbox.nextTurn).toMatchObject([{ content: [{ type: 'text', text: 'Turn 2' }], source: { kind: 'user' } }])
  })

  test('a retried turn has a point', async () => {
    const { write, type, files, ask } = await start('0.2.3')
    await write('3', 'retry')

    expect((await ask('timeline')).turns[2]).toMatchObject({ turn: 3, state: 'complete', prompt: 'Turn 2' })
    await type('3 --files')
    expect(files()).toEqual(['1', '2'])
  })

  test('a delete intent declares its file', async () => {
    const { ctx, filesnap, source, root, play } = await start('0.2.3')
    const path = join(root, 'outside.txt')
    writeFileSync(path, 'keep')
    await play(source, 'apply_patch', (exec) =>
      ctx.waterfall('fs/delete-intent', { path }, exec, async () => rmSync(path)),
    )
    expect(existsSync(path)).toBe(false)

    await filesnap.rewind(source, 3, { kind: 'here' })

    expect(existsSync(path)).toBe(true)
  })

  // packages/session/working-directory/src/index.ts, and guide v0.2.2-rc.3/working-directory-tool-removed.
  test.each(['working-directory/change', 'workspace-root/change'])(
    'after a %s, all turns keep their points, open or closed, and a move outside is named',
    async (event) => {
      let cwd
      const workingDirectory = { get: ({ header }) => cwd ?? header.cwd }
      const { filesnap, source, root, workspace, play, files, open, ask } = await start('0.2.3', () => ({
        workingDirectory,
      }))
      const moveTo = (directory: string) =>
        play(source, 'enter_worktree', () => {
          mkdirSync(directory, { recursive: true })
          source.session.append(event, { cwd: (cwd = directory) })
          writeFileSync(join(directory, 'work'), 'work')
        })
      const states = async () => (await filesnap.timeline('source')).value.turns.map(({ state }) => state)

      await moveTo(join(workspace, '.agents/worktrees/a'))
      expect((await ask('plan', rewindTo(3))).blindSpots).toBeUndefined()
      await moveTo(join(root, 'elsewhere'))
      expect((await ask('plan', rewindTo(3))).blindSpots).toEqual(['directory'])

      expect(await states()).toEqual(Array(4).fill('complete'))
      open.delete('source')
      expect(await states()).toEqual(Array(4).fill('complete'))
      await filesnap.rewind('source', 2, { kind: 'here' })
      expect([files(), readdirSync(join(root, 'elsewhere'))]).toEqual([['1'], ['work']])
    },
  )

  test('a fork that dsh refuses is left to the browser', async () => {
    const create = () => Promise.reject(new Error('a new option is required'))
    const { filesnap, files } = await start('0.2.3', ({ agents }) => ({ agents: { ...agents, create } }))

    expect(await filesnap.rewind('source', 2)).toMatchObject({
      refusal: { message: expect.stringContaining('a new option is required'), browserFork: { atSeq: 3 } },
    })
    expect(files()).toEqual(['1', '2'])
  })
})

describe('on a dsh that we do not know', () => {
  test('the browser forks, and the lineage is kept although dsh records no parent', async () => {
    const { filesnap, source, addAgent, files } = await start('unknown')
    const fork = (id, seed) => addAgent(id, { seed, meta: { isSeeded: true }, inheritedEventCount: seed.length })

    expect(await filesnap.rewind(source, 1)).toMatchObject({
      refusal: { code: 'cannot-fork', browserFork: { atSeq: undefined } },
    })
    expect(await filesnap.rewind(source, 2)).toMatchObject({
      refusal: { code: 'cannot-fork', browserFork: { atSeq: 3 } },
    })
    expect(files()).toEqual(['1', '2'])
    const child = fork('child', source.log.slice(0, 4))
    fork('branch', source.log)
    expect(await filesnap.rewind(source, 2, { kind: 'into', session: 'child' })).toMatchObject({ ok: true })

    expect([files(), child.inbox.hasPending]).toEqual([['1'], false])
    expect((await filesnap.timeline('branch')).value.branches).toMatchObject([
      { session: 'source' },
      { session: 'child', parent: 'source', inherited: 1 },
      { session: 'branch', parent: 'source', inherited: 2 },
    ])
    expect(await filesnap.redo(child)).toMatchObject({ value: { session: 'source' } })
  })

  test('a rewind says that jobs are not seen, the next turn runs with no notice, and the health check names both', async () => {
    const { ask, type, write, warnings } = await start('unknown')

    expect((await ask('plan', rewindTo(2))).blindSpots).toEqual(['jobs'])
    expect(await type('2 --files')).toEqual({ kind: 'success', text: expect.stringContaining('background jobs') })
    expect((await write('3')).messages).toHaveLength(1)

    expect(await warnings()).toEqual([
      expect.stringContaining('"jobs"'),
      expect.stringContaining('the model is not told'),
      expect.stringContaining('--files or --into'),
    ])
  })

  test('a list of jobs in another form hides no running agent', async () => {
    const { ask, play, source, warnings } = await start('0.2.3', ({ jobs }) => ({
      jobs: { ...jobs, list: async () => [] },
    }))

    await play(source, 'bash', () =>
      vi.waitFor(async () =>
        expect(await ask('plan', rewindTo(2))).toMatchObject({ blindSpots: ['jobs'], running: [{ kind: 'agent' }] }),
      ),
    )
    expect(await warnings()).toEqual([expect.stringContaining('"jobs" failed')])
  })

  test('hooks with other arguments fail no turn and are named', async () => {
    const { ctx, warnings } = await start('0.2.3')

    expect(await ctx.waterfall('agent/pre-step', { context: {} }, async () => 'entered')).toBe('entered')
    expect(await ctx.waterfall('tools/execute', { call: {} }, async () => 'ran')).toBe('ran')

    expect(await warnings()).toEqual([
      expect.stringContaining('"agent/pre-step"'),
      expect.stringContaining('"tools/execute"'),
    ])
  })

  test('a step that was never announced is named', async () => {
    const { ctx, source, reload, warnings } = await start('0.2.3')
    await reload()

    ctx.emit('session/event', source.session, { type: 'step/start' })
    expect(await warnings()).toEqual([])
    for (const type of ['turn/start', 'step/start']) ctx.emit('session/event', source.session, { type })

    expect(await warnings()).toEqual([expect.stringContaining('turns get no points')])
  })

  const services = ['sessionQuery', 'sessionProjections', 'commands', 'fs', 'jobs']
  const refuse = () => expect.unreachable('a new option is required')
  const refusing = { register: refuse, get: refuse, rename: refuse }
  test.each([
    ...[...services, 'webServer'].map((name) => [name, 'missing', '0.1.0', undefined]),
    ...[...services, 'webServer', 'connection', 'sessionTitle', 'workspaceRegistry', 'loader'].map((name) => [
      name,
      'of another shape',
      '0.2.3',
      { renamed() {} },
    ]),
    ...['sessionProjections', 'webServer', 'sessionTitle'].map((name) => [name, 'throwing', '0.2.3', refusing]),
  ])('with %s %s, a rewind still works and the health check names it alone', async (name, _how, line, service) => {
    const { filesnap, files, warnings } = await start(line, () => ({ [name]: service }))

    expect(await filesnap.rewind('source', 2)).toMatchObject({ ok: true })

    expect([files(), await warnings()]).toEqual([['1'], [expect.stringContaining(`"${name}"`)]])
  })
})
