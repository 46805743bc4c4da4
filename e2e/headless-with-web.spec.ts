// Two dsh processes on one home and one workspace.
import {
  afterNumbered,
  ask,
  notices,
  numbered,
  playNumbered,
  readTexts,
  refusalOf,
  restore,
  typed,
} from './support/host.ts'
import { expect, Hold, Session, test } from './support/index.ts'

test.use({ privateDsh: { profiles: ['web', 'headless'] } })
test.slow()

test(
  "headless commands work on the browser's open conversation, but a prompt is refused",
  { tag: '@long' },
  async ({ dsh, session, workspace, model }) => {
    const run = (...args: string[]) => dsh.headless(workspace, ...args)
    await playNumbered(session, 1, 2)
    const hold = new Hold()
    await session.begin('Think', [{ hold, text: 'Done.' }])
    await hold.reached

    expect(await run('--session', session.id, '/rewind 2 --stop')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`in dsh process ${dsh.pid}`),
    })
    hold.release()
    await session.idle()
    const held = await run('--session', session.id, 'Go on')
    expect(held).toMatchObject({ code: 2, stderr: expect.stringMatching(new RegExp(`^(?=.*dsh web)(?=.*${dsh.pid})`)) })
    expect(await run('--continue', 'Go on')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`Choose with --session <id>: ${session.id}.`),
    })

    const waiting = ask(session, 'wait', { revision: (await ask(session, 'timeline')).revision })
    const { value } = JSON.parse((await run('--session', session.id, '/rewind 2 --json')).stdout)
    expect(await readTexts(workspace)).toEqual(afterNumbered(1))
    await waiting
    expect((await ask(session, 'timeline')).branches.map((branch) => branch.session)).toEqual([
      session.id,
      value.session,
    ])
    await run('--continue', 'Go on')
    expect(model.requests.at(-1).sessionId).toBe(value.session)
    for (const line of ['/rewind', '/rewind diff 1', '/rewind status', '/rewind gc'])
      expect((await run(line)).code, line).toBe(0)

    await session.play('Still fine?')
    expect(notices(session)).toHaveLength(1)
    await dsh.restart()
    const fork = new Session(dsh, value.session)
    for (const conversation of [session, fork]) await conversation.play('After a restart')
    expect(model.lastPrompts(session.id)).toEqual(['Turn 1', 'Turn 2', 'Think', 'Still fine?', 'After a restart'])
    expect(model.lastPrompts(fork.id)).toEqual(['Turn 1', 'After a restart'])
  },
)

test(
  'a running headless task holds its conversation and its files against the browser',
  { tag: '@long' },
  async ({ dsh, session, workspace, model }) => {
    await playNumbered(session, 1)
    const hold = new Hold()
    model.script('Turn 2', [numbered(2), { hold, text: 'Done.' }])
    const task = dsh.headless(workspace, 'Turn 2')
    await hold.reached
    const theirs = new Session(dsh, model.requests.at(-1).sessionId)

    expect(refusalOf(await typed(session, '/rewind 1'))).toMatchObject({
      code: 'busy',
      running: [{ session: theirs.id, process: expect.any(Number) }],
    })
    await expect(theirs.command('/rewind')).rejects.toThrow(/headless dsh/)
    hold.release()
    expect(await task).toMatchObject({ code: 0, stdout: 'Done.' })

    await restore(session, '/rewind 1 --keep-mine')
    await dsh.headless(workspace, '--continue', 'Turn 2')
    expect(model.requests.at(-1).sessionId).toBe(theirs.id)
    await theirs.play('Now in the browser')
    expect(model.lastPrompts(theirs.id)).toEqual(['Turn 2', 'Turn 2', 'Now in the browser'])
  },
)
