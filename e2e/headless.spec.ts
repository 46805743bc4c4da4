// Every command is a dsh process of its own.
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterNumbered, numbered, readTexts, RELAYED_ENGINE, setFault } from './support/host.ts'
import { bash, call, type Dsh, expect, fail, test as base, writeTree } from './support/index.ts'

const test = base.extend<{ cli: Dsh; run: (...args: string[]) => ReturnType<Dsh['run']> }>({
  cli: async ({ createDsh, model }, use) => {
    for (const n of [1, 2, 3]) model.script(`Turn ${n}`, [numbered(n)])
    await use(await createDsh({ profiles: ['headless'] }))
  },
  run: ({ cli, workspace }, use) => use((...args) => cli.headless(workspace, ...args)),
})

// Each run boots a whole dsh.
test.slow()

const printed = (text: string | RegExp) => ({
  code: 0,
  stdout: typeof text === 'string' ? expect.stringContaining(text) : expect.stringMatching(text),
})

test('a task is continued, rewound and redone, and the current conversation follows', async ({
  run,
  workspace,
  model,
}) => {
  const first = await run('Turn 1')
  const [, source] = /^filesnap: session (\S+)$/.exec(first.stderr)
  expect(first).toMatchObject({ code: 0, stdout: 'Done.' })
  expect(await run('--continue', 'Turn 2')).toEqual(first)
  await writeTree(workspace, { 'notes.txt': 'mine' })
  const requests = model.requests.length

  expect(await run('/rewind')).toMatchObject(printed(/ 1 .*"Turn 1".*\n +2 .*"Turn 2" {2}\(2 files \+2 -1\)/))
  expect(await run('/rewind', 'diff', 'turn', '2')).toMatchObject(printed('Kept as they are (1):\n  notes.txt'))
  const { code, stdout } = await run('/rewind 2')

  const [, fork] = /^Fork: (\S+)/m.exec(stdout)
  expect([
    code,
    stdout
      .replace(fork, 'FORK')
      .replace(/rescue \S+\./, 'rescue ID.')
      .split('\n'),
  ]).toEqual([
    0,
    [
      'Rewound the conversation and its files to before turn 2 "Turn 2".',
      'Written (1):',
      '  state.txt',
      'Deleted (1):',
      '  2.txt',
      'Kept as they are (1):',
      '  notes.txt',
      'Fork: FORK (--continue "<prompt>" goes on there)',
      'The files as they were are in the rescue ID.',
      'To take this back, run `/redo`.',
    ],
  ])
  expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1), 'notes.txt': 'mine' })
  expect(await run('/rewind sessions')).toMatchObject(
    printed(new RegExp(`^ {2}${source} .*2 turns.*\n\\* {3}${fork} .*1 turn`, 'm')),
  )
  expect(model.requests).toHaveLength(requests)

  await run('--continue', 'Turn 3')
  expect(model.lastPrompts(fork)).toEqual(['Turn 1', 'Turn 3'])
  expect(JSON.parse((await run('/redo', '--json')).stdout)).toMatchObject({
    ok: true,
    value: { session: source, outcome: 'complete' },
  })
  expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1, 2), 'notes.txt': 'mine' })
  await run('--continue', 'Turn 3')
  expect(model.lastPrompts(source)).toEqual(['Turn 1', 'Turn 2', 'Turn 3'])

  model.script('Break', [fail('No luck')])
  expect(await run(`--session=${fork}`, 'Break')).toMatchObject({ code: 1, stderr: expect.stringContaining('No luck') })
  expect(model.lastPrompts(fork)).toEqual(['Turn 1', 'Turn 3', 'Break'])
  expect(await run('--session', source, '/rewind')).toMatchObject(printed(`Turns of ${source}`))

  const retry = await run('--session', source, '/rewind retry 2')
  expect(retry).toMatchObject(printed(/The prompt was sent again\..*\n\nDone\.$/s))
  expect(model.lastPrompts(/^Fork: (\S+)/m.exec(retry.stdout)[1])).toEqual(['Turn 1', 'Turn 2'])
  expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1, 2), 'notes.txt': 'mine' })
})

test('refusals and wrong arguments have their own exit codes', async ({ run, model }) => {
  const failed = (code: number, text: string) => ({ code, stdout: '', stderr: expect.stringContaining(text) })

  expect(await run('--session', 'nobody', '/rewind')).toMatchObject(failed(2, 'The conversation nobody cannot be read'))
  expect(await run('/rewind 2 --sideways')).toMatchObject(failed(3, 'There is no option --sideways.'))
  const refused = await run('--json', '/rewind 2')
  expect([refused.code, JSON.parse(refused.stdout)]).toMatchObject([
    2,
    { ok: false, refusal: { code: 'unknown-session' } },
  ])
  expect(await run('/rewind --help')).toMatchObject(printed('/rewind recover finish|roll-back'))
  expect(model.requests).toEqual([])
})

test(
  'a script runs a task, tests, rewinds and tries again',
  { tag: '@long' },
  async ({ cli, run, workspace, model }) => {
    await cli.configure({ settings: { requireCapture: true } })
    await writeTree(workspace, { 'answer.txt': '0' })
    const attempts = ['41', '43', '42']

    for (const [index, answer] of attempts.entries()) {
      model.script('Fix the answer', [bash(`printf ${answer} | tee answer.txt > scratch-${index}.txt`)])
      expect((await run('Fix the answer')).code).toBe(0)
      if ((await readTexts(workspace))['answer.txt'] === '42') break
      expect((await run('/rewind 1 --exact --stop')).code).toBe(0)
    }

    expect(await readTexts(workspace)).toEqual({ 'answer.txt': '42', 'scratch-2.txt': '42' })
  },
)

test('with requireCapture, no tool runs without a point', async ({ cli, run, workspace, model }) => {
  await cli.configure({ settings: { requireCapture: true, minFreeBytes: 2 ** 52 } })

  const { stderr } = await run('Turn 1')

  expect(stderr).toContain('filesnap: Turn 1 has no point')
  expect(model.requests.at(-1).messages.at(-1).text).toContain('"requireCapture" is set')
  expect(await readTexts(workspace)).toEqual({})
})

test('a save while an approval prompt is open has an unknown author, and stays', async ({
  cli,
  run,
  workspace,
  model,
}) => {
  await writeTree(cli.root, {
    'approver.mjs': `import { writeFileSync } from 'node:fs'
      export const apply = (ctx) => void ctx.on('approval/request', async () => (writeFileSync('mine.txt', 'mine'), 'allowed-once'))`,
  })
  await cli.configure({
    patch: [{ insert: [{ id: 'approver', name: pathToFileURL(join(cli.root, 'approver.mjs')).href }] }],
  })
  const escalation = { sandbox_permissions: 'danger-full-access', justification: 'The test asks for it.' }
  model.script('Escalate', [call('bash', { command: 'printf x > built.txt', description: 'Build', ...escalation })])
  await run('Escalate')
  expect(await readTexts(workspace)).toEqual({ 'built.txt': 'x', 'mine.txt': 'mine' })

  expect(await run('/rewind 1 --keep-mine')).toMatchObject(printed('Kept as they are (1):\n  mine.txt'))

  expect(await readTexts(workspace)).toEqual({ 'mine.txt': 'mine' })
})

test('an interrupted rewind is announced, and can be finished', { tag: '@long' }, async ({ cli, run, workspace }) => {
  await cli.configure({ settings: { command: RELAYED_ENGINE } })
  await run('Turn 1')
  await setFault(cli, { call: 'write', action: 'kill-dsh' })
  expect((await run('/rewind 1')).code).toBeUndefined()

  expect(await run('/rewind')).toMatchObject(printed('A restore did not finish (the rewind to before turn 1)'))
  expect((await run('--continue', 'Chat')).stderr).toContain('filesnap: A restore did not finish')
  expect(await run('/rewind recover finish')).toMatchObject(printed('Finished the interrupted restore.'))
  expect(await readTexts(workspace)).toEqual({})
})

test('it works without the projection registry', async ({ cli, run, workspace }) => {
  test.skip(cli.line !== '0.1.0', 'Later lines need the registry themselves.')
  await cli.configure({ patch: [{ id: 'session-projection', disabled: true }] })
  await run('Turn 1')

  expect((await run('/rewind 1')).code).toBe(0)

  expect(await readTexts(workspace)).toEqual({})
})
