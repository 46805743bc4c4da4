// The plugin beside other, separately installed plugins.
import { join } from 'node:path'
import { afterNumbered, ask, playNumbered, readTexts, refusalOf, valueOf } from './support/host.ts'
import { expect, Session, test as base } from './support/index.ts'

const withPlugin = (name: string) =>
  base.extend({
    dsh: async ({ createDsh }, use) => {
      const dsh = await createDsh()
      await dsh.install(`file:${join(import.meta.dirname, 'plugins', name)}`)
      await dsh.start()
      await use(dsh)
    },
  })
const test = withPlugin('dsh-consumer')

async function service(session: Session, method: string, args: unknown[] = [], id?: unknown) {
  return JSON.parse((await session.command(`/use ${JSON.stringify({ method, args, id })}`)).text)
}

test('another plugin lists, previews, rewinds and redoes', async ({ dsh, session, workspace, model }) => {
  await playNumbered(session, 1, 2)
  const use = async (...args: [string, unknown[]?, string?]) => valueOf(await service(session, ...args))

  const points = await use('points')
  expect(points).toMatchObject([
    { turn: 1, prompt: 'Turn 1' },
    { turn: 2, prompt: 'Turn 2' },
  ])
  expect(await use('status')).toMatchObject({ coverage: { files: 3 }, usage: { sessions: [{ session: session.id }] } })
  expect(await use('compare', [1, 2])).toMatchObject({ files: [{ path: '1.txt' }, { path: 'state.txt' }] })
  expect(await use('mark', ['both'])).toMatchObject({ name: 'both' })

  const { session: fork, outcome } = await use('rewind', [points[1].point])
  expect([outcome, await readTexts(workspace)]).toEqual(['complete', afterNumbered(1)])
  await new Session(dsh, fork).play('Go on')
  expect(model.lastPrompts(fork)).toEqual(['Turn 1', 'Go on'])
  expect(await use('redo', [], fork)).toMatchObject({ session: session.id })
  expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2))

  const plan = await use('plan', [{ kind: 'rewind', target: 1 }])
  const exclude = [plan.files.findIndex(({ path }) => path === '2.txt')]
  expect(await use('apply', [plan.id, { kind: 'here' }, { selection: { exclude } }])).toMatchObject({
    session: session.id,
  })
  expect(await readTexts(workspace)).toEqual({ '2.txt': '2' })
  expect((await use('timeline')).redo).toMatchObject({ subject: { kind: 'rewind', turn: 1 } })
  expect((await session.command('/heard')).text).toBe('rewind redo rewind')

  expect(refusalOf(await service(session, 'rewind', [7])).code).toBe('unknown-target')
  expect(refusalOf(await service(session, 'rewind', ['both', { kind: 'fork' }])).code).toBe('cannot-fork')
  expect(refusalOf(await service(session, 'points', [], 42)).code).toBe('bad-request')
})

test(
  '`into` takes a fresh fork at that point, and nothing else',
  { tag: '@long' },
  async ({ dsh, session, workspace }) => {
    await playNumbered(session, 1, 2, 3)
    const into = (child: Session, turn = 2) => service(session, 'rewind', [turn, { kind: 'into', session: child.id }])
    const used = await session.branch(1)
    await used.play('Already used')

    for (const wrong of [session, used, await session.branch(2), await Session.create(dsh, workspace)]) {
      expect(refusalOf(await into(wrong)).code).toBe('bad-destination')
    }
    expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2, 3))

    const child = await session.branch(1)
    await session.command('/permission read-only')
    expect(valueOf(await into(child))).toMatchObject({ session: child.id, outcome: 'complete' })
    expect(await readTexts(workspace)).toEqual(afterNumbered(1))
    expect((await child.command('/permission')).text).toContain('current preset read-only')
    expect(valueOf(await service(child, 'redo'))).toMatchObject({ session: session.id })
    expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2, 3))

    // The shell cannot fork before the first turn, so a new conversation stands in.
    const blank = await Session.create(dsh, workspace)
    expect(valueOf(await into(blank, 1))).toMatchObject({ session: blank.id })
    expect(await readTexts(workspace)).toEqual({})
    expect((await ask(blank, 'timeline')).branches).toContainEqual(
      expect.objectContaining({ session: blank.id, parent: session.id }),
    )
  },
)

withPlugin('dsh-other-rewind')(
  'another /rewind plugin is named at load, and keeps its command',
  async ({ dsh, session }) => {
    await expect.poll(() => dsh.log).toContain('filesnap: The plugin dsh-other-rewind is installed too. Keep one')

    expect(await session.command('/rewind')).toEqual({ kind: 'success', text: 'Theirs.' })
    const { findings } = await ask(session, 'doctor')
    expect(findings).toContainEqual({
      level: 'warning',
      code: 'other-plugin',
      message: expect.stringContaining('/rewind command'),
      problem: { reason: 'command-taken', facts: { name: 'rewind' } },
    })
  },
)
