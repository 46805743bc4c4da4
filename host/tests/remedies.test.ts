// A restore's remedies, with the real npm and Git.
import { access, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, vi } from 'vitest'
import { createNodeProject, installGadget } from '../../e2e/support/packages.ts'
import { GIT, runIn } from '../../e2e/support/project.ts'
import { writeTree } from '../../e2e/support/tree.ts'
import { until } from '../../e2e/support/until.ts'
import type { Chat } from './chat.ts'
import { plainShell } from './shell.ts'
import { test } from './test-host.ts'
import { valueOf } from './values.ts'

vi.setConfig({ testTimeout: 90_000 })

/** An install runs `../hook`, so that a test can hold it up or fail it. */
async function playUpgrade(chat: Chat, hook = '') {
  await writeFile(join(chat.workspace, '../hook'), hook)
  await createNodeProject(chat.workspace, { postinstall: 'sh ../hook' })
  await chat.play('Hello')
  await chat.play('Upgrade', `${installGadget(2)} --ignore-scripts`)
}

const HOLD = 'echo holding; while ! test -e ../go; do sleep 0.05; done'
const installed = ({ workspace }: Chat) => runIn(workspace, `node -p "require('gadget')"`)
const linesOf = ({ looseEnds }) => looseEnds.map(({ remedy }) => remedy.line)
const holding = (chat: Chat) =>
  until('the install', async () => (await chat.ask('looseEnds')).run?.steps[0].output.includes('holding'))

async function confirm(host, chat: Chat, options: object = {}): Promise<Chat> {
  const plan = await chat.ask('plan', { request: { kind: 'rewind', target: 2 } })
  const request = { plan: plan.id, destination: { kind: 'fork' }, remedies: linesOf(plan), ...options }
  return host.chats.get((await chat.ask('apply', request)).session)
}

test('nothing runs unasked, the answer and the model hear of it, and it goes once it is settled', async ({
  host,
  chat,
}) => {
  await playUpgrade(chat)
  expect((await chat.command('/rewind diff 2')).text).toMatch(/do not match.*\n  npm ci\n.*add `--install`/)
  expect((await chat.command('/rewind 2')).text).toMatch(/do not match.*\n  npm ci\n.*`\/rewind --install`/)
  const fork = [...host.chats.values()].at(-1)
  await fork.play('Go on')
  expect(fork.notices).toEqual([expect.stringMatching(/installed packages do not match.*\n  npm ci/)])
  expect(await installed(chat)).toBe('2')
  expect((await fork.rpc('remedy', { remedies: ['touch other'] })).refusal.reason).toBe('remedy-outdated')
  expect((await chat.typed('/rewind --realign')).refusal.reason).toBe('no-remedy')

  expect(valueOf(await fork.typed('/rewind --install'))).toEqual({
    remedied: [{ line: 'npm ci', state: 'done' }],
    looseEnds: [],
  })
  expect(await installed(chat)).toBe('1')
})

test('a turn waits for the install, which is not the user’s edit and does not hinder Redo', async ({ host, chat }) => {
  await playUpgrade(chat, `${HOLD}; echo made > generated.txt`)
  const fork = await confirm(host, chat)
  await holding(fork)
  const turn = fork.play('Test', 'test -e generated.txt && node test.js')
  await writeFile(join(host.root, 'go'), '')
  await turn

  expect(fork.notices).toEqual([])
  expect((await fork.authors(1))['generated.txt']).toEqual([
    expect.objectContaining({ kind: 'command', label: 'npm ci' }),
  ])
  expect(valueOf(await fork.typed('/redo --install'))).toMatchObject({ remedied: [{ state: 'done' }], looseEnds: [] })
  expect(await installed(chat)).toBe('2')
})

test('the conversation that was left settles the loose ends too, and the files stay the fork’s', async ({ chat }) => {
  await playUpgrade(chat, 'echo made > generated.txt')
  const fork = await chat.restore('/rewind 2')
  expect(await chat.ask('lastCommand')).toMatchObject({ news: [] })
  expect(linesOf(await chat.ask('looseEnds'))).toEqual(['npm ci'])

  expect(valueOf(await chat.typed('/rewind --install'))).toMatchObject({ looseEnds: [] })
  expect(await installed(chat)).toBe('1')
  expect((await chat.ask('timeline')).offDisk).toMatchObject({ holder: fork.id })
  expect((await fork.ask('timeline')).offDisk).toBeUndefined()
  expect((await fork.command('/redo')).text).toContain('Took back the rewind to before turn 2.')
  expect(await fork.ask('lastCommand')).toMatchObject({ news: ['Took back the rewind to before turn 2.'] })
})

test('a failure keeps its loose end, and its output stays out of the log', async ({ host, chat }) => {
  await playUpgrade(chat, 'echo hunter2; rm -r node_modules/gadget; exit 7')
  const answer = await chat.command('/rewind 2 --files --install')
  expect(answer).toMatchObject({ kind: 'error', text: expect.stringMatching(/Failed: npm ci.*exit code 7/s) })
  const json = await chat.command('/rewind --install --json')
  await chat.play('Go on')
  expect(answer.text + json.text + chat.notices).not.toContain('hunter')

  const unsettled = await chat.ask('looseEnds')
  expect(linesOf(unsettled)).toEqual(['npm ci'])
  expect(unsettled.run.steps).toMatchObject([{ state: 'failed', output: expect.stringContaining('hunter2') }])
  expect(await host.headless('--session', chat.id, '/rewind --install')).toMatchObject({ exit: 1 })
  expect(host.warnings).toContain('hunter2')
})

test('an install can be cancelled, and stands in the way of a restore until it is stopped', async ({ host, chat }) => {
  await playUpgrade(chat, `rm -r node_modules/gadget; ${HOLD}`)
  const fork = await confirm(host, chat)
  await holding(fork)
  await fork.ask('cancelRemedies')
  expect((await fork.ask('looseEnds')).run).toMatchObject({ isRunning: false, steps: [{ state: 'cancelled' }] })

  await fork.ask('remedy', { remedies: ['npm ci'] })
  await holding(fork)
  expect((await fork.typed('/redo')).refusal).toMatchObject({ code: 'busy', running: [{ label: 'npm ci' }] })
  expect(await fork.restore('/redo --stop')).toBe(chat)
  expect(await chat.ask('timeline')).toMatchObject({ running: [] })
})

test('an install that the sandbox keeps from its cache gets one of its own', async ({ host, chat }) => {
  await playUpgrade(chat, 'printf %s "$npm_config_cache" > ../cache')
  host.harness.shell = {
    ...plainShell,
    run: vi.fn(plainShell.run).mockImplementationOnce(async ({ onOutput }) => {
      onOutput('npm error code EROFS')
      return { exitCode: 1, denied: true }
    }),
  }
  await chat.restore('/rewind 2 --install')

  expect(await installed(chat)).toBe('1')
  expect((await chat.ask('looseEnds')).run.steps).toMatchObject([
    { state: 'done', output: expect.not.stringContaining('EROFS') },
  ])
  const cache = await runIn(host.root, 'cat cache')
  expect(cache).toContain('filesnap-caches-')
  await expect(access(cache)).rejects.toThrow('ENOENT')
})

test('--realign ends the merge and unstages the agent’s work, and --install leaves Git alone', async ({
  host,
  chat,
}) => {
  const sh = (command) => runIn(chat.workspace, command)
  await writeTree(chat.workspace, { a: 'base\n', mine: 'base\n' })
  await sh(`git init -qb main && git add . && ${GIT} commit -qm base && git switch -qc side && echo side > a`)
  await sh(`${GIT} commit -qam side && git switch -q main && echo main > a && ${GIT} commit -qam main && echo 2 > mine`)
  const status = await sh('git status')
  await chat.play('Merge', `${GIT} merge side; echo new > new; git add new`)

  const { session, looseEnds } = valueOf(await host.entries.service.rewind(chat, 1, undefined, { install: true }))
  expect(looseEnds).toMatchObject([{ kind: 'git', unfinished: ['merge'] }])
  expect(valueOf(await host.entries.service.looseEnds(session))).toEqual(looseEnds)
  expect(valueOf(await host.entries.service.remedy(session, { realign: true }))).toMatchObject({ looseEnds: [] })
  expect(await sh('git status')).toBe(status)
})

test('packages that the agent cleaned away are installed, although no file goes back', async ({ chat }) => {
  await createNodeProject(chat.workspace)
  await chat.play('Clean', 'rm -r node_modules')
  expect((await chat.command('/rewind diff 1')).text).toMatch(/packages in "node_modules" are gone.*\n  npm ci/)
  await chat.restore('/rewind 1 --install')
  expect(await installed(chat)).toBe('1')
})

test('a revert that writes no file still runs the install', async ({ chat }) => {
  await createNodeProject(chat.workspace)
  await chat.play('Clean', 'rm -r node_modules')
  const plan = await chat.ask('plan', { request: { kind: 'revert', turn: 1 } })
  await chat.ask('apply', { plan: plan.id, destination: { kind: 'here' }, remedies: linesOf(plan) })
  await until('the install', async () => (await chat.ask('looseEnds')).run?.steps[0].state === 'done')
  expect(await installed(chat)).toBe('1')
})

test.for([
  ['node_modules', { 'package.json': '{}' }, 'npm install --no-package-lock'],
  [
    'lib/node_modules',
    { 'package.json': '{"workspaces": ["lib"]}', 'lib/package.json': '{}' },
    'npm install --no-package-lock',
  ],
  [
    '.venv',
    { 'requirements.txt': 'p', '.venv/pyvenv.cfg': '' },
    'python3 -m venv .venv && .venv/bin/python -m pip install -r requirements.txt',
  ],
  ['node_modules', {}, undefined],
])('every way back names the install for a %s that is gone, beside %o', async ([home, manifests, line], { chat }) => {
  await writeTree(chat.workspace, { ...manifests, notes: 'mine', [`${home}/p`]: '' })
  await chat.play('Clean', `rm -r notes ${home}`)
  const expected = line ? [{ kind: 'packages', gone: [home], remedy: { line } }] : []
  let plan
  for (const request of [
    { kind: 'rewind', target: 1 },
    { kind: 'revert', turn: 1 },
    { kind: 'revert', turn: 1, paths: [{ path: 'notes' }] },
  ]) {
    plan = await chat.ask('plan', { request })
    expect(plan.looseEnds ?? []).toMatchObject(expected)
  }
  await chat.ask('apply', { plan: plan.id, destination: { kind: 'here' } })
  expect((await chat.ask('looseEnds')).looseEnds).toMatchObject(expected)
})

test('a redo says that the merge is no longer open, and where its markers are', async ({ chat }) => {
  const sh = (command) => runIn(chat.workspace, command)
  await sh(`git init -qb main && echo base > a && git add . && ${GIT} commit -qm base && git switch -qc side`)
  await sh(`echo side > a && ${GIT} commit -qam side && git switch -q main && echo main > a && ${GIT} commit -qam main`)
  await chat.play('Merge', `${GIT} merge side || true`)
  const fork = await chat.restore('/rewind 1 --realign')
  const { text } = await fork.command('/redo')
  expect(text).toContain('The Git merge that was open then is not open now. Conflict markers remain in "a".')
  expect(text).not.toContain('staged')
})

test('a stopped job is offered in the new conversation, and its model hears of the new job', async ({ host, chat }) => {
  const restart = vi.fn(async () => 'bash-2')
  await chat.playNumbered(1, 2)
  host.run(chat, { id: 'bash-1', kind: 'job', label: 'npm run dev', restart })
  const fork = await chat.restore('/rewind 2 --stop')
  expect(linesOf(await fork.ask('looseEnds'))).toEqual(['npm run dev'])
  expect(restart).not.toHaveBeenCalled()

  expect(valueOf(await host.entries.service.remedy(fork, { remedies: ['npm run dev'] })).looseEnds).toEqual([])
  expect(restart.mock.calls).toEqual([[fork.id]])
  await fork.play('Go on')
  expect(fork.notices).toEqual([expect.stringContaining('started its command again, as the job bash-2')])
})
