// Every command is a dsh process of its own.
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterNumbered, numbered, readTexts, RELAYED_ENGINE, setFault } from './support/host.ts'
import { bash, call, type Dsh, expect, fail, test as base, write, writeTree } from './support/index.ts'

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
  expect(await run('/rewind', 'diff', 'turn', '2')).toMatchObject(
    printed('delete  notes.txt  (+0 -1, changed outside this conversation)'),
  )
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
      'Deleted (2):',
      '  2.txt',
      '  notes.txt',
      'Outside changes that this replaced (1):',
      '  notes.txt',
      'Fork: FORK (--continue "<prompt>" goes on there)',
      'The files as they were are in the rescue ID.',
      'To take this back, run `/redo`.',
    ],
  ])
  expect(await readTexts(workspace)).toEqual(afterNumbered(1))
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
})

test('the other commands work too', async ({ run, workspace }) => {
  await writeTree(workspace, { 'my secrets.env': 'KEY=1' })
  const [, id] = /session (\S+)/.exec((await run('Turn 1')).stderr)
  expect(await run('/rewind mark "it works"')).toMatchObject(printed('`/rewind "it works"` restores its files'))
  await run('--continue', 'Turn 2')

  expect(await run('/rewind diff 1 "it works"')).toMatchObject(printed('From 1 to it works (2):\n  create  1.txt'))
  expect(await run('/rewind revert 2')).toMatchObject(printed('Reverted turn 2 "Turn 2".'))
  expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1), 'my secrets.env': 'KEY=1' })
  expect(await run('/rewind --all')).toMatchObject(
    printed(/Named points \(1\):\n {2}it works.*\nRescues \(1\):\n.*before the revert of turn 2/),
  )
  expect(await run('/rewind', 'purge', 'my secrets.env')).toMatchObject(printed(/^Removed the path from \d+ points/))
  expect(await run('/rewind status')).toMatchObject(printed('my secrets.env (purged)'))
  expect(await run('/rewind doctor --verify')).toMatchObject(printed(/^No damage was found\.[^]*0\.1\.0 line of dsh/))
  expect(await run(`/rewind delete ${id}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('1 rescue and 1 named point'),
  })
  expect(await run(`/rewind delete ${id} --force`)).toMatchObject(printed('Named points among them (1)'))
  expect(await run('/rewind gc')).toMatchObject(printed('Removed unused data'))
  expect(await run('/rewind 1')).toMatchObject({ code: 2, stderr: expect.stringContaining('Turn 1 has no point') })
})

test('refusals and wrong arguments have their own exit codes, and store care needs no conversation', async ({
  run,
  model,
}) => {
  const failed = (code: number, text: string) => ({ code, stdout: '', stderr: expect.stringContaining(text) })

  expect(await run('--continue', 'Turn 1')).toMatchObject(failed(2, 'No headless task has run in this directory'))
  expect(await run('--session', 'nobody', '/rewind')).toMatchObject(failed(2, 'The conversation nobody cannot be read'))
  expect(await run('--continue')).toMatchObject(failed(3, 'A prompt or a command is missing'))
  expect(await run('/rewind 2 --sideways')).toMatchObject(failed(3, "Unknown option '--sideways'"))
  const refused = await run('--json', '/rewind 2')
  expect([refused.code, JSON.parse(refused.stdout)]).toMatchObject([
    2,
    { ok: false, refusal: { code: 'unknown-session' } },
  ])
  expect(await run('/rewind status')).toMatchObject(printed('Covered: 0 files'))
  expect(await run('/rewind --help')).toMatchObject(printed('/rewind recover finish|roll-back'))
  expect(model.requests).toEqual([])
})

test('prompts and file names cannot send control sequences to the terminal', async ({ run, model }) => {
  const prompt = 'Clear \u001b[2J\u009b0m\u202e it'
  model.script(prompt, [write('\u001b]0;title\u0007\nforged line.txt', 'x')])
  await run(prompt)

  const { stdout } = await run('/rewind 1')

  expect(stdout).toContain('"Clear \\u001b[2J\\u009b0m\\u202e it"')
  expect(stdout).toContain('  \\u001b]0;title\\u0007\\u000aforged line.txt\n')
  expect(stdout.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u)
})

test('a script runs a task, tests, rewinds and tries again, with requireCapture', async ({
  cli,
  run,
  workspace,
  model,
}) => {
  await cli.configure({ settings: { requireCapture: true } })
  await writeTree(workspace, { 'answer.txt': '0' })
  const attempts = ['41', '43', '42']

  for (const [index, answer] of attempts.entries()) {
    model.script('Fix the answer', [bash(`printf ${answer} | tee answer.txt > scratch-${index}.txt`)])
    expect((await run('Fix the answer')).code).toBe(0)
    if ((await readTexts(workspace))['answer.txt'] === '42') break
    expect((await run('/rewind 1 --stop')).code).toBe(0)
  }

  expect(await readTexts(workspace)).toEqual({ 'answer.txt': '42', 'scratch-2.txt': '42' })
  await cli.configure({ settings: { requireCapture: true, minFreeBytes: 2 ** 52 } })
  const { stderr } = await run('--continue', 'Turn 2')
  expect(stderr).toContain('filesnap: Turn 2 has no point')
  expect(model.requests.at(-1).messages.at(-1).text).toContain('"requireCapture" is set')
  expect(await readTexts(workspace)).toEqual({ 'answer.txt': '42', 'scratch-2.txt': '42' })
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

test('an interrupted rewind is announced, and can be finished', async ({ cli, run, workspace }) => {
  await cli.configure({ settings: { command: RELAYED_ENGINE } })
  await run('Turn 1')
  await setFault(cli, { call: 'apply', action: 'kill-dsh' })
  expect((await run('/rewind 1')).code).toBeUndefined()

  expect(await run('/rewind')).toMatchObject(printed('A restore did not finish (the rewind to before turn 1)'))
  expect((await run('--continue', 'Chat')).stderr).toContain('filesnap: A restore did not finish')
  expect(await run('/rewind recover finish')).toMatchObject(printed('Finished the interrupted restore.'))
  expect(await readTexts(workspace)).toEqual({})
})

test('a partial restore names the failed path, and has its own exit code', async ({ cli, run, workspace, model }) => {
  // A limit on file size stops even root. The large file compresses well, so the store stays below it.
  const limited = `#!/bin/sh\ntrap '' XFSZ; ulimit -f 16384; exec "$FILESNAP_ENGINE" "$@"`
  await writeTree(cli.root, { engine: { content: limited, mode: 0o755 } })
  await cli.configure({ settings: { command: join(cli.root, 'engine') } })
  await writeTree(workspace, { 'large.bin': new Uint8Array(20_000_000), 'small.txt': 'small' })
  model.script('Clean up', [bash('rm large.bin small.txt')])
  await run('Clean up')

  const { code, stdout } = await run('/rewind 1')

  expect(code).toBe(1)
  expect(stdout).toMatch(/^Only partly done[^]*Failed \(1\):\n {2}large\.bin: [^]*recover finish/)
  expect(await readTexts(workspace)).toEqual({ 'small.txt': 'small' })
  expect(await run('/rewind recover roll-back')).toMatchObject(printed('Rolled back'))
  expect(await readTexts(workspace)).toEqual({})
})

test('it works without the projection registry', async ({ cli, run, workspace }) => {
  await cli.configure({ patch: [{ id: 'session-projection', disabled: true }] })
  await run('Turn 1')

  expect((await run('/rewind 1')).code).toBe(0)

  expect(await readTexts(workspace)).toEqual({})
})
