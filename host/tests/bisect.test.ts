import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { mkdir, readdir, readFile, rename } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import * as fc from 'fast-check'
import { expect, vi } from 'vitest'
import { readTree, writeTree } from '../../e2e/support/tree.ts'
import { createScratch, removeScratch } from '../bisect/scratch.ts'
import { narrow } from '../bisect/search.ts'
import { type Chat, write } from './chat.ts'
import { test } from './test-host.ts'
import { valueOf } from './values.ts'

const bisect = async (chat: Chat, rest: string) => valueOf(await chat.typed(`/rewind bisect ${rest}`))
const runsOf = ({ trials }) =>
  trials.map(({ verdict, side, turn, step }) =>
    [verdict, side, [turn, step].filter(Boolean).join('.')].join(' ').trim(),
  )

/** Step 3.3 creates `bug`. */
async function playBug(chat: Chat) {
  await chat.playNumbered(1, 2)
  await chat.play('Tidy up', write('a.txt', 'a'), 'true', 'touch bug', write('b.txt', 'b'))
  await chat.playNumbered(4, 5)
}

test('it names the turn and the step, leaves the workspace alone, and the step can be reverted', async ({
  chat,
  workspace,
}) => {
  await writeTree(workspace, { 'node_modules/dep/index.js': 'dep' })
  await playBug(chat)
  const before = await readTree(workspace)

  // What a run leaves behind must not reach the next one.
  const command = `pwd; test -f node_modules/dep/index.js -a ! -e litter || exit 125; touch litter; echo 'it'"'"'s' --json -- "$HOME" >/dev/null && ! test -e bug # don't`
  const found = await bisect(chat, `-- ${command}`)
  expect(found).toMatchObject({ outcome: 'found', command, turn: 3, step: 3, files: ['bug'], lent: ['node_modules'] })
  expect(runsOf(found).slice(0, 4)).toEqual(['fail now', 'pass before 1', 'pass before 3', 'fail before 4'])
  expect(await readTree(workspace)).toEqual(before)
  const copy = (await chat.ask('bisection')).trials[0].output.trim()
  expect(existsSync(dirname(copy))).toBe(false)

  const { kind, text } = await chat.command('/rewind bisect -- ! test -e bug')
  expect([kind, text]).toEqual([
    'success',
    expect.stringMatching(/^Step 3\.3 of turn 3 "Tidy up" broke.*`\/rewind revert 3\.3`/s),
  ])
  await chat.restore('/rewind revert 3.3')
  const { bug: _reverted, ...rest } = before
  expect(await readTree(workspace)).toEqual(rest)
})

test('a command that passes, always fails, skips or is mistyped names no turn, and each is told apart', async ({
  chat,
}) => {
  await playBug(chat)
  for (const [command, outcome, words] of [
    ['true', 'passes', 'It passes now'],
    ['false', 'fails', 'passes at no point'],
    ['exit 125', 'untestable', 'exited with 125'],
    ['nmp test', 'unrunnable', 'Check its spelling'],
    ['node --test tset.js', 'unrunnable', 'Check its spelling'],
  ]) {
    const { turn, ...value } = await bisect(chat, `-- ${command}`)
    expect([value.outcome, turn]).toEqual([outcome, undefined])
    expect(await chat.command(`/rewind bisect -- ${command}`)).toEqual({
      kind: 'error',
      text: expect.stringContaining(words),
    })
  }
})

test('--good starts at a turn, a step or a name', async ({ chat }) => {
  await chat.playNumbered(1)
  await chat.command('/rewind mark all green')
  await playBug(chat)
  const command = '-- test -e 1.txt && ! test -e bug'
  expect(await bisect(chat, command)).toMatchObject({ turn: 4, step: 3 })
  expect((await bisect(chat, `--good 5 ${command}`)).outcome).toBe('fails')
  for (const good of ['2', '4.1+', '"all green"']) {
    expect(await bisect(chat, `--good ${good} ${command}`), good).toMatchObject({ turn: 4, step: 3 })
  }
  expect((await chat.command(`/rewind bisect --good 9 ${command}`)).text).toContain('has no turn 9')
  expect((await chat.command('/rewind bisect npm test')).text).toContain('Put the command after " -- "')
})

test('skipped points move an end inwards, and widen the answer only where they hide it', async ({ chat }) => {
  await playBug(chat)
  const skipping = (condition: string) => bisect(chat, `-- if ${condition}; then exit 125; fi; ! test -e bug`)
  expect(await skipping('! test -e 1.txt || test -e 5.txt')).toMatchObject({ turn: 3, step: 3 })

  const inTurn = await skipping('test -e a.txt -a ! -e b.txt')
  expect([inTurn.turn, inTurn.step]).toEqual([3, undefined])
  const acrossTurns = await skipping('test -e a.txt -a ! -e 4.txt')
  expect([acrossTurns.turn, acrossTurns.suspects]).toEqual([undefined, [3, 4]])
})

test("the user's own change is not blamed on a turn, also when it came after the last one", async ({
  chat,
  workspace,
}) => {
  await chat.playNumbered(1, 2)
  await writeTree(workspace, { between: '' })
  await chat.playNumbered(3)
  await writeTree(workspace, { latest: '' })

  for (const [file, bad] of [
    ['between', { side: 'before', turn: 3 }],
    ['latest', { side: 'now' }],
  ] as const) {
    const found = await bisect(chat, `-- ! test -e ${file}`)
    expect(found).toMatchObject({ outcome: 'found', bad, files: [file], suspects: [] })
    expect(found.turn).toBeUndefined()
  }
})

test('the agent goes on while it runs, its output is live, and a cancel or an unload removes the copy', async ({
  host,
  chat,
}) => {
  await chat.playNumbered(1)
  async function startSlow() {
    let latest = await chat.ask('bisect', { command: 'pwd; exec sleep 600' })
    while (!latest.trials[0]?.output) latest = await chat.ask('bisection', { revision: latest.revision })
    return latest.trials[0].output.trim()
  }

  const copy = await startSlow()
  await chat.playNumbered(2)
  expect((await readdir(copy)).sort()).toEqual(['1.txt', 'state.txt'])
  expect((await chat.rpc('bisect', { command: 'true' })).refusal.message).toContain('--cancel')
  expect((await chat.command('/rewind bisect --cancel')).kind).toBe('success')
  expect([(await chat.ask('bisection')).outcome, existsSync(dirname(copy))]).toEqual(['cancelled', false])
  expect(await chat.ask('endBisect', { forget: true })).toBeNull()

  const abort = new AbortController()
  const onTrial = vi.fn(() => abort.abort())
  const command = 'test -e 1.txt && exit 1; exec sleep 600'
  expect((await host.entries.service.bisect(chat.id, command, { signal: abort.signal, onTrial })).refusal.code).toBe(
    'cancelled',
  )
  expect(onTrial.mock.calls).toEqual([[expect.objectContaining({ side: 'now', verdict: 'fail' })]])

  const second = await startSlow()
  await host.unload()
  expect(existsSync(dirname(second))).toBe(false)
})

test("a purge takes a search's output with it, and its dry run does not", async ({ chat }) => {
  await chat.play('Set up', write('.env', 'KEY=hunter2'))
  await bisect(chat, '-- ! cat .env')
  await chat.command('/rewind purge .env --dry-run')
  expect((await chat.ask('bisection')).trials[0].output).toBe('KEY=hunter2')
  await chat.command('/rewind purge .env --force')
  expect(await chat.ask('bisection')).toBeNull()
})

test("the next start removes a killed dsh's copy, and neither a live one's nor what was lent", async ({
  host,
  workspace,
}) => {
  await writeTree(workspace, { 'lent/kept.txt': 'kept' })
  const [live, made] = [await createScratch(), await createScratch()]
  const deadPid = execFileSync('sh', ['-c', 'echo $$'], { encoding: 'utf8' }).trim()
  await mkdir(join(made, 'project'))
  execFileSync('ln', ['-s', join(workspace, 'lent'), join(made, 'project/lent')])
  const abandoned = made.replace(`-${process.pid}-`, `-${deadPid}-`)
  await rename(made, abandoned)

  await host.load()
  await host.unload()
  expect([existsSync(abandoned), existsSync(live)]).toEqual([false, true])
  expect(await readFile(join(workspace, 'lent/kept.txt'), 'utf8')).toBe('kept')
  await removeScratch(live)
})

test("headless words reach the shell as the user's own shell split them", async ({ host, chat }) => {
  await playBug(chat)
  const run = (...words: string[]) => host.headless('--session', chat.id, ...words)
  for (const words of [
    ['/rewind bisect --json -- ! test -e "bug"'],
    ['/rewind', 'bisect', '--json', '--', '! test -e bug'],
    ['/rewind', 'bisect', '--json', '--', 'sh', '-c', "! test -e 'bug' && true"],
  ]) {
    expect(JSON.parse((await run(...words)).text).value).toMatchObject({ turn: 3, step: 3 })
  }
  expect(host.warnings.slice(0, 2)).toEqual(['fail  now (exit 1)', 'pass  before turn 1'])
  expect(await run('/rewind bisect -- true --json')).toMatchObject({ exit: 1, json: false })
})

test('the search ends on the nearest states that can be judged, whichever are skipped', () =>
  fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 1, max: 40 }),
      fc.uniqueArray(fc.integer({ min: 1, max: 39 })),
      async (firstBad, skipped) => {
        const all = [...Array(41).keys()]
        const judge = vi.fn(async (index) => (skipped.includes(index) ? 'skip' : index < firstBad ? 'pass' : 'fail'))
        const judged = all.filter((index) => !skipped.includes(index))
        expect(await narrow({ good: 0, bad: 40 }, all, judge)).toEqual({
          good: judged.findLast((index) => index < firstBad),
          bad: judged.find((index) => index >= firstBad),
        })
        expect(judge.mock.calls.length).toBeLessThanOrEqual(6 + 2 * skipped.length)
      },
    ),
  ))
