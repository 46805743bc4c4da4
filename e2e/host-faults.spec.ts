// Whatever fails, the agent keeps working and no file is lost.
import { readdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import {
  afterNumbered,
  ask,
  notices,
  playNumbered,
  readTexts,
  refusalOf,
  RELAYED_ENGINE,
  restore,
  setFault,
  typed,
} from './support/host.ts'
import { bash, expect, Hold, Session, test } from './support/index.ts'

test('an unknown or unusable setting fails the boot by name', async ({ createDsh }) => {
  const dsh = await createDsh({ settings: { timeoutMS: 5, graceMs: 'soon', dataDir: 'relative' } })

  await expect(dsh.start()).rejects.toThrow(/^(?=.*timeoutMS)(?=.*graceMs)(?=.*dataDir)/s)
})

test.describe('with no engine', () => {
  test.use({ privateDsh: { settings: { command: '/nowhere/filesnap' } } })

  test('the agent works, and the commands say what to do', async ({ session, workspace }) => {
    await playNumbered(session, 1)

    const cause = /The engine "\/nowhere\/filesnap" cannot be started .* Correct the "command" setting/
    for (const line of ['/rewind', '/rewind 1', '/rewind doctor']) {
      expect(await session.command(line)).toEqual({ kind: 'error', text: expect.stringMatching(cause) })
    }
    expect(await readTexts(workspace)).toEqual(afterNumbered(1))
  })
})

test.describe('with a store that fails', () => {
  test.use({ privateDsh: {} })

  test('a turn whose capture failed has no point, says why, and borrows no other', async ({
    dsh,
    session,
    workspace,
  }) => {
    const restartWith = async (settings = {}) => {
      await dsh.stop()
      await dsh.configure({ settings })
      await dsh.start()
    }
    await playNumbered(session, 1)
    await restartWith({ minFreeBytes: 2 ** 52 })
    await playNumbered(session, 2)
    const noPoint = { code: 'no-point', turn: 2, cause: expect.stringMatching(/free/i) }
    expect(refusalOf(await typed(session, '/rewind 2'))).toMatchObject(noPoint)
    await restartWith()
    await playNumbered(session, 3)

    expect(refusalOf(await typed(session, '/rewind 2'))).toMatchObject(noPoint)
    expect((await ask(session, 'timeline')).turns.map(({ state }) => state)).toEqual(['complete', 'failed', 'complete'])
    await restore(session, '/rewind 2 --conversation')
    expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2, 3))
    await restore(session, '/rewind 3')
    expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2))
  })

  test('a damaged store does not stop the agent', async ({ dsh, session, workspace }) => {
    await playNumbered(session, 1)
    await dsh.stop()
    for (const entry of await readdir(dsh.dataDir, { recursive: true, withFileTypes: true })) {
      if (entry.isFile() && /\.(db|sqlite)/.test(entry.name))
        await writeFile(join(entry.parentPath, entry.name), 'garbage'.repeat(2000))
    }
    await dsh.start()

    await playNumbered(session, 2)

    expect(refusalOf(await typed(session, '/rewind 1')).code).toBe('store-damaged')
    expect(refusalOf(await typed(session, '/rewind 2')).code).toBe('no-point')
    expect(await session.command('/rewind doctor')).toEqual({ kind: 'error', text: expect.stringContaining('damage:') })
    expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2))
  })
})

test.describe('with a slow engine', () => {
  test.use({ privateDsh: { settings: { command: RELAYED_ENGINE, timeoutMs: 4000 } } })

  test("a capture that outlasts the limit never stores the tool's edit as before", async ({
    dsh,
    session,
    workspace,
  }) => {
    await session.command('/rewind')
    const fault = await setFault(dsh, { call: 'capture', action: 'stall' })
    await playNumbered(session, 1)
    await session.command('/rewind')
    await fault.clear()
    await playNumbered(session, 2)

    expect(refusalOf(await typed(session, '/rewind 1'))).toMatchObject({
      code: 'no-point',
      cause: expect.stringContaining('timeoutMs'),
    })
    await dsh.restart()
    expect((await ask(session, 'timeline')).turns).toMatchObject([{ state: 'failed' }, { state: 'complete' }])
    await restore(session, '/rewind 2')
    expect(await readTexts(workspace)).toEqual(afterNumbered(1))
  })
})

test.describe('with a capture that hangs', () => {
  test.use({ privateDsh: { settings: { command: RELAYED_ENGINE } } })

  test('chat goes on, a tool waits, and Stop ends the wait without running it', async ({ dsh, session, workspace }) => {
    const fault = await setFault(dsh, { call: 'capture', action: 'stall' })
    await session.play('Chat')
    await session.begin('Write', [bash('touch early.txt')])
    await expect.poll(async () => (await ask(session, 'timeline')).turns[1]?.steps).toHaveLength(1)

    await session.stop()

    expect((await ask(session, 'timeline')).turns).toMatchObject([{ state: 'capturing' }, { state: 'capturing' }])
    await fault.clear()
    await session.command('/rewind')
    expect((await ask(session, 'timeline')).turns).toMatchObject([{ state: 'complete' }, { state: 'complete' }])
    expect(await readTexts(workspace)).toEqual({})
  })
})

test.describe('after a crash', () => {
  test.use({ privateDsh: { settings: { command: RELAYED_ENGINE } } })

  test('the engine is started again, and takes its leases again', async ({ dsh, session, workspace }) => {
    await playNumbered(session, 1)
    const other = await Session.create(dsh, workspace)
    const hold = new Hold()
    await other.begin('Think', [{ hold }])
    await hold.reached
    await setFault(dsh, { call: 'status', action: 'kill-engine' })

    expect(refusalOf(await typed(session, '/rewind status')).code).toBe('engine-failed')

    expect(refusalOf(await typed(session, '/rewind 1'))).toMatchObject({
      code: 'busy',
      running: [{ session: other.id }],
    })
    hold.release()
    await other.idle()
    await restore(session, '/rewind 1')
    expect(await readTexts(workspace)).toEqual({})
  })

  for (const [moment, fault] of Object.entries({
    'before the fork': { call: 'prepare', onAnswer: true },
    'between the fork and the restore': { call: 'apply' },
  })) {
    for (const choice of ['finish', 'roll-back']) {
      test(`a rewind that dsh died in ${moment} can ${choice}`, async ({ dsh, session, workspace, model }) => {
        await playNumbered(session, 1, 2)
        await setFault(dsh, { ...fault, action: 'kill-dsh' })
        await expect(session.command('/rewind 2')).rejects.toThrow()
        await dsh.exited()
        await dsh.start()

        expect((await ask(session, 'timeline')).unfinished).toMatchObject({ source: session.id, subject: { turn: 2 } })
        const bystander = await Session.create(dsh, workspace)
        await bystander.play('Meanwhile', [bash('printf x > since.txt')])
        expect(notices(bystander)).toEqual([expect.stringContaining('did not finish')])
        const next = await restore(session, `/rewind recover ${choice}`)

        const kept = choice === 'finish' ? [1] : [1, 2]
        expect(await readTexts(workspace)).toEqual({ ...afterNumbered(...kept), 'since.txt': 'x' })
        expect((await ask(next, 'timeline')).unfinished).toBeUndefined()
        await next.play('Go on')
        expect(model.lastPrompts(next.id)).toEqual([...kept.map((n) => `Turn ${n}`), 'Go on'])
      })
    }
  }

  test('a rewind that dsh died in after its record can be redone', async ({ dsh, session, workspace }) => {
    await playNumbered(session, 1, 2)
    await setFault(dsh, { call: 'apply', onAnswer: true, action: 'kill-dsh' })
    await expect(session.command('/rewind 2')).rejects.toThrow()
    await dsh.exited()
    await dsh.start()

    const [fork] = await session.children()
    expect(await readTexts(workspace)).toEqual(afterNumbered(1))
    expect((await restore(fork, '/redo')).id).toBe(session.id)
    expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2))
  })
})

test.describe('with a limit on the store', () => {
  test.use({ privateDsh: { settings: { maxStoreBytes: 3_000_000 } } })

  test('the oldest turns go, and a named point stays', async ({ session, workspace }) => {
    await playNumbered(session, 1)
    await session.command('/rewind mark early')
    for (const turn of [2, 3, 4, 5, 6])
      await session.play(`Turn ${turn}`, [bash('head -c 900000 /dev/urandom > noise')])
    await session.command('/rewind')

    const { turns } = await ask(session, 'timeline')
    expect([turns[1].state, turns[5].state]).toEqual(['missing', 'complete'])
    await restore(session, '/rewind early')
    expect(await readTexts(workspace)).toEqual(afterNumbered(1))
  })
})
