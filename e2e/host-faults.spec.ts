// Whatever fails, the agent keeps working and no file is lost.
import {
  afterNumbered,
  ask,
  notices,
  playNumbered,
  readTexts,
  RELAYED_ENGINE,
  restore,
  setFault,
} from './support/host.ts'
import { bash, expect, read, Session, test } from './support/index.ts'

test('an unusable place for the store is reported by name at the start', async ({ createDsh }) => {
  const dsh = await createDsh({ settings: { dataDir: 'relative' } })

  // dsh 0.2 starts without the plugin, and earlier lines do not start.
  await dsh.start().catch(() => {})

  await expect.poll(() => dsh.log).toMatch(/dataDir.*must be an absolute path/)
})

test.describe('with an unknown and an unusable setting', () => {
  test.use({ privateDsh: { settings: { timeoutMS: 5, graceMs: 'soon' } } })

  test('both are named, and a rewind works', async ({ dsh, session, workspace }) => {
    await playNumbered(session, 1, 2)

    expect(dsh.log).toMatch(/^(?=.*timeoutMS)(?=.*graceMs)/s)
    expect((await session.command('/rewind doctor')).text).toMatch(/timeoutMS.*graceMs/s)
    await session.command('/rewind 2')
    expect(await readTexts(workspace)).toEqual(afterNumbered(1))
  })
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

test.describe('with a capture that hangs', () => {
  test.use({ privateDsh: { settings: { command: RELAYED_ENGINE } } })

  test('chat and reads go on, a command waits, and Stop ends the wait without running it', async ({
    dsh,
    session,
    workspace,
  }) => {
    const fault = await setFault(dsh, { call: 'capture', action: 'stall' })
    await session.play('Chat')
    await session.begin('Write', [read('none.txt'), bash('touch early.txt')])
    await expect.poll(async () => (await ask(session, 'timeline')).turns[1]?.steps).toHaveLength(2)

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

  for (const [moment, fault] of Object.entries({
    'before the fork': { call: 'prepare', onAnswer: true },
    'between the fork and the restore': { call: 'write' },
  })) {
    for (const choice of ['finish', 'roll-back']) {
      const tag = fault.call === 'prepare' && choice === 'finish' ? [] : ['@long']
      test(`a rewind that dsh died in ${moment} can ${choice}`, { tag }, async ({ dsh, session, workspace, model }) => {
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

  test(
    'a rewind that dsh died in after its record can be redone',
    { tag: '@long' },
    async ({ dsh, session, workspace }) => {
      await playNumbered(session, 1, 2)
      await setFault(dsh, { call: 'write', onAnswer: true, action: 'kill-dsh' })
      await expect(session.command('/rewind 2')).rejects.toThrow()
      await dsh.exited()
      await dsh.start()

      const [fork] = await session.children()
      expect(await readTexts(workspace)).toEqual(afterNumbered(1))
      expect((await restore(fork, '/redo')).id).toBe(session.id)
      expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2))
    },
  )
})
