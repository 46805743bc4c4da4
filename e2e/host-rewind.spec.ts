// Rewind, redo and switch: the conversation and its files together.
import { execa } from 'execa'
import {
  afterNumbered,
  ask,
  notices,
  numbered,
  playNumbered,
  readTexts,
  refusalOf,
  restore,
  rpc,
  typed,
} from './support/host.ts'
import {
  bash,
  edit,
  expect,
  fail,
  Hold,
  read,
  readTree,
  Session,
  tarball,
  test,
  write,
  writeTree,
} from './support/index.ts'

test('a rewind forks before the turn with its files, and redo comes back', async ({ session, workspace, model }) => {
  await writeTree(workspace, {
    'a.txt': 'one\n',
    'old/gone.txt': 'old\n',
    'run.sh': { content: 'exit\n', mode: 0o755 },
  })
  await session.play('First', [read('a.txt'), edit('a.txt', 'one', 'two')])
  const beforeSecond = await readTree(workspace)
  await session.play('Second\nwith two lines', [write('new/b.txt', 'b\n'), bash('rm -r old; chmod 644 run.sh')])
  const afterSecond = await readTree(workspace)

  const { kind, text } = await session.command('/rewind 2')

  const [fork] = await session.children()
  expect(kind).toBe('success')
  expect(text).toContain('Rewound the conversation and its files to before turn 2 "Second with two lines".')
  expect(text).toContain(`Fork: ${fork.id}`)
  expect(await readTree(workspace)).toEqual(beforeSecond)
  expect(await ask(session, 'lastCommand')).toMatchObject({ session: fork.id, prompt: 'Second\nwith two lines' })
  await fork.play('Another way', [write('c.txt', 'c\n')])
  expect(model.lastPrompts(fork.id)).toEqual(['First', 'Another way'])
  expect(notices(fork)).toEqual([])

  expect((await restore(fork, '/redo')).id).toBe(session.id)

  expect(await readTree(workspace)).toEqual(afterSecond)
  expect(refusalOf(await typed(fork, '/redo')).code).toBe('nothing-to-redo')
  expect(await ask(fork, 'lastCommand')).toBeNull()
})

test('the first, an errored, a stopped and the following turn can each be rewound to', async ({
  session,
  workspace,
  model,
}) => {
  await playNumbered(session, 1)
  await session.play('Turn 2', [numbered(2), fail()])
  const hold = new Hold()
  await session.begin('Turn 3', [numbered(3), { hold }])
  await hold.reached
  await session.stop()
  hold.release()
  await playNumbered(session, 4)

  // Each rewind forks the fork before it.
  let current = session
  for (const turn of [4, 3, 2, 1]) {
    current = await restore(current, `/rewind ${turn}`)
    const earlier = [1, 2, 3].slice(0, turn - 1)
    expect(await readTexts(workspace)).toEqual(afterNumbered(...earlier))
    await current.play('What now?')
    expect(model.lastPrompts(current.id)).toEqual([...earlier.map((n) => `Turn ${n}`), 'What now?'])
  }
})

test('a fork from before the first turn keeps the model, and no fork widens permissions', async ({
  dsh,
  session,
  workspace,
}) => {
  const bystander = await Session.create(dsh, workspace)
  const standard = await bystander.usedModel()
  const other = { ...standard, model: standard.model === 'deepseek-v4-pro' ? 'deepseek-v4-flash' : 'deepseek-v4-pro' }
  await session.pickModel(other)
  await playNumbered(session, 1)
  await bystander.pickModel(standard)
  await session.command('/permission read-only')

  const fork = await restore(session, '/rewind 1')

  expect((await fork.usedModel()).model).toBe(other.model)
  expect((await fork.command('/permission')).text).toContain('current preset read-only')
})

test('a preview changes nothing, and a rewind of the conversation alone writes no file', async ({
  session,
  workspace,
  model,
}) => {
  await playNumbered(session, 1, 2)
  const tree = await readTree(workspace)

  await ask(session, 'plan', { request: { kind: 'rewind', target: 2 } })
  expect(await session.children()).toEqual([])
  expect((await ask(session, 'timeline')).redo).toBeUndefined()

  const fork = await restore(session, '/rewind 2 --conversation')

  expect(await readTree(workspace)).toEqual(tree)
  await fork.play('Go on')
  expect(model.lastPrompts(fork.id)).toEqual(['Turn 1', 'Go on'])
  expect(notices(fork)).toEqual([expect.stringContaining('"2.txt"')])
})

test('a rewind of the files alone makes no fork, tells the model once, and stacks', async ({ session, workspace }) => {
  await playNumbered(session, 1, 2, 3)

  expect((await restore(session, '/rewind 3 --files')).id).toBe(session.id)
  await restore(session, '/rewind 2 --files')
  await session.play('Go on')
  await session.play('And again')

  expect(await session.children()).toEqual([])
  expect(notices(session)).toHaveLength(1)
  expect(notices(session)[0]).toMatch(/before turn 2.*Content changed: "state.txt".*No longer exist: "2.txt", "3.txt"/s)
  await restore(session, '/redo')
  expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2))
  await restore(session, '/redo')
  expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2, 3))
})

test('the same confirmation from several tabs makes one fork and one restore', async ({ dsh, session, workspace }) => {
  await playNumbered(session, 1, 2)
  const { id } = await ask(session, 'plan', { request: { kind: 'rewind', target: 2 } })
  const request = { plan: id, destination: { kind: 'fork' } }
  const closedTab = new AbortController()
  dsh.plugin('apply', { session: session.id, ...request }, { signal: closedTab.signal }).catch(() => {})
  await expect.poll(() => session.children(), { intervals: [5] }).toHaveLength(1)
  closedTab.abort()

  const results = await Promise.all([ask(session, 'apply', request), ask(session, 'apply', request)])

  const forks = await session.children()
  expect(forks).toHaveLength(1)
  expect(results).toMatchObject(
    Array.from({ length: 2 }, () => ({ session: forks[0].id, outcome: 'complete', repeated: true })),
  )
  expect((await ask(session, 'timeline')).marks).toHaveLength(1)
  expect(await readTexts(workspace)).toEqual(afterNumbered(1))
})

test("a fork made with Branch says that its files were not rewound, and outlives its source's points", async ({
  session,
  workspace,
}) => {
  await playNumbered(session, 1, 2, 3)
  const unopened = await session.branch(2)
  const opened = await session.branch(1)
  const { turns } = await ask(session, 'timeline')
  expect((await ask(opened, 'timeline')).notRewound).toEqual({ point: turns[1].point })

  expect((await session.command(`/rewind delete ${session.id}`)).text).toContain('Kept for the forks')

  expect((await ask(session, 'timeline')).turns[2].state).toBe('missing')
  await restore(unopened, '/rewind 2 --exact')
  expect(await readTexts(workspace)).toEqual(afterNumbered(1))
})

test('the command line keeps the points that a fork made with Branch inherited', async ({
  dsh,
  session,
  workspace,
}) => {
  await playNumbered(session, 1, 2, 3)
  const fork = await session.branch(2)
  const filesnap = async (...args) =>
    (await execa(process.env.FILESNAP_ENGINE!, ['--data-dir', dsh.dataDir, ...args], { cwd: workspace })).stdout
  await expect.poll(() => filesnap('status')).toContain(fork.id)

  await filesnap('delete', '--session', session.id)

  await restore(fork, '/rewind 2 --exact')
  expect(await readTexts(workspace)).toEqual(afterNumbered(1))
})

test.describe('across restarts', { tag: '@long' }, () => {
  test.use({ privateDsh: {} })

  test('a turn can be rewound to after two rewinds, a compaction and a restart', async ({
    dsh,
    session,
    workspace,
    model,
  }) => {
    await playNumbered(session, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
    const fork = await restore(await restore(session, '/rewind 10'), '/rewind 9')
    expect(await fork.command('/compact')).toMatchObject({ kind: 'success' })
    await dsh.restart()

    expect((await fork.command('/rewind')).text).toMatch(/^ {2}3 .*"Turn 3"/m)
    const third = await restore(fork, '/rewind 3')

    expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2))
    await third.play('Go on')
    expect(model.lastPrompts(third.id)).toEqual(['Turn 1', 'Turn 2', 'Go on'])
  })

  test('the old branch can be switched back to, and the new one stays reachable', async ({
    dsh,
    session,
    workspace,
    model,
  }) => {
    await playNumbered(session, 1, 2, 3, 4, 5)
    const middle = await restore(session, '/rewind 4')
    const newest = await restore(middle, '/rewind 2')
    await playNumbered(newest, 6)
    await dsh.restart()
    const switchTo = async (from: Session, to: Session) => {
      const { id } = await ask(from, 'plan', { request: { kind: 'switch', branch: to.id } })
      expect(await rpc(from, 'apply', { plan: id, destination: { kind: 'here' } })).toMatchObject({
        value: { session: to.id },
      })
      return readTexts(workspace)
    }

    expect((await ask(newest, 'timeline')).branches).toMatchObject([
      { session: session.id, inherited: 0, turns: { length: 5 } },
      { session: middle.id, parent: session.id, inherited: 3, turns: [] },
      { session: newest.id, parent: middle.id, inherited: 1, turns: [{ turn: 2, prompt: 'Turn 6' }] },
    ])
    expect(await switchTo(newest, session)).toEqual(afterNumbered(1, 2, 3, 4, 5))
    await session.play('Go on')
    expect(model.lastPrompts(session.id)).toHaveLength(6)
    expect(notices(session)).toEqual([])
    expect(await switchTo(session, middle)).toEqual(afterNumbered(1, 2, 3))
    expect(await switchTo(middle, newest)).toEqual(afterNumbered(1, 6))
    expect((await restore(newest, '/redo')).id).toBe(middle.id)
    expect(await readTexts(workspace)).toEqual(afterNumbered(1, 2, 3))
  })

  test('every conversation works after an uninstall, and has its points after a reinstall', async ({
    dsh,
    session,
    workspace,
    model,
  }) => {
    await playNumbered(session, 1, 2)
    const blank = await restore(session, '/rewind 1')
    await playNumbered(blank, 3)
    const fork = await restore(session, '/rewind 2')
    await playNumbered(fork, 4)
    await dsh.restart()
    await session.unarchive()
    await session.play('Told after a restart')
    expect(notices(session)).toHaveLength(1)
    await dsh.stop()
    await dsh.uninstall()
    await dsh.start()

    for (const conversation of [session, blank, fork]) await conversation.play('Still there?')

    expect(model.lastPrompts(session.id)).toEqual(['Turn 1', 'Turn 2', 'Told after a restart', 'Still there?'])
    expect(model.lastPrompts(blank.id)).toEqual(['Turn 3', 'Still there?'])
    expect(model.lastPrompts(fork.id)).toEqual(['Turn 1', 'Turn 4', 'Still there?'])
    await dsh.stop()
    await dsh.install(tarball())
    await dsh.start()
    expect(refusalOf(await typed(fork, '/rewind 3'))).toMatchObject({ code: 'no-point', turn: 3 })
    await restore(fork, '/rewind 2')
    expect(await readTexts(workspace)).toEqual(afterNumbered(1))
  })
})
