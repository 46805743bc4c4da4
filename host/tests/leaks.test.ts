// dsh logs what a typed command answers, and sends the log to the model's provider.
import { expect, vi } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import type { Verb } from '../entry/commands/parse.ts'
import { refuse } from '../support/refusal.ts'
import { asJson, type Chat, write } from './chat.ts'
import { test } from './test-host.ts'
import { valueOf } from './values.ts'

const PATCH = '/rewind diff 1 --patch'
const BLAME = '/rewind blame .env'
const BISECT = '/rewind bisect -- cat .env; ! test -e bug'

/** The user changes a secret between two turns, and the agent never reads it. */
async function playWithSecret(chat: Chat) {
  await writeTree(chat.workspace, { '.env': 'KEY=hunter1\n' })
  await chat.play('One', write('a.txt', 'hunter agent\n'))
  await writeTree(chat.workspace, { '.env': 'KEY=hunter2\n' })
  await chat.play('Two', write('bug', ''))
}

const answersTo = async (chat: Chat, ...lines: string[]) => {
  const answers = []
  for (const line of lines) answers.push(await chat.command(line))
  return answers
}
const cardsOf = (chat: Chat, answers) => Promise.all(answers.map((answer) => chat.card(answer)))

const EVERY_VERB: Record<Verb, string[]> = {
  help: ['/rewind help'],
  list: ['/rewind --all'],
  diff: ['/rewind diff 1', '/rewind diff 1 --keep-mine', '/rewind diff 1 2', PATCH, '/rewind diff 1 2 --patch'],
  blame: [BLAME, `${BLAME} --at 1`],
  bisect: [BISECT, '/rewind bisect -- cat .env; false', '/rewind bisect --cancel'],
  export: ['/rewind export 1 --to ../copy', '/rewind export 1..2 --patches ../patches'],
  repository: ['/rewind repository 1 --to ../repository'],
  mark: ['/rewind mark here'],
  revert: ['/rewind revert 1'],
  apply: ['/rewind apply 1'],
  rewind: ['/rewind 1 --files --keep-mine', '/rewind 1 --files'],
  redo: ['/redo'],
  retry: ['/rewind retry'],
  recover: ['/rewind recover finish'],
  sessions: ['/rewind sessions'],
  status: ['/rewind status'],
  doctor: ['/rewind doctor --verify'],
  relink: ['/rewind relink ../old'],
  gc: ['/rewind gc'],
  purge: ['/rewind purge .env --dry-run'],
  delete: ['/rewind delete --older-than 2999-01-01 --dry-run'],
}

test.for(['words', 'JSON'])('no answer in %s and no notice has content or output', async (form, { chat }) => {
  await playWithSecret(chat)
  await writeTree(chat.workspace, { 'a.txt': 'hunter conflict\n' })
  const lines = Object.values(EVERY_VERB).flat()

  for (const line of form === 'JSON' ? lines.map(asJson) : lines)
    expect((await chat.command(line)).text, line).not.toMatch(/hunter|base64|Usage:/)
  await chat.play('Three')
  expect(chat.notices).toEqual([expect.stringContaining('no longer as this conversation shows')])
  expect(chat.notices[0]).not.toContain('hunter')
})

test('--json lacks only the texts in the composer, and headless dsh has them', async ({ host, chat }) => {
  await playWithSecret(chat)
  const headless = async (line: string) => (await host.headless('--session', chat.id, line)).text
  const stable = (json: string, ...without: string[]) =>
    JSON.parse(json, (key, value) => (['id', 'at', 'revision', ...without].includes(key) ? undefined : value))

  for (const [line, key] of [
    [PATCH, 'base64'],
    [BLAME, 'text'],
    [BISECT, 'output'],
  ]) {
    const whole = await headless(asJson(line))
    expect(whole).toContain(`"${key}":`)
    expect(stable((await chat.command(asJson(line))).text)).toEqual(stable(whole, key))
    expect(await headless(line)).toContain('KEY=hunter2')
    expect(await chat.card(await chat.command(line))).toBe(await headless(line))
  }
})

test('after a restart a card shows the same answer or none, whatever the files are by then', async ({ host, chat }) => {
  await playWithSecret(chat)
  const lines = [PATCH, BLAME, '/rewind diff 1 2 --patch', `${BLAME} --at 1`]
  const recorded = await answersTo(chat, ...lines)
  const [search] = await answersTo(chat, BISECT)
  await writeTree(chat.workspace, { '.env': 'KEY=never captured\n' })
  const passing = await answersTo(chat, PATCH, BLAME)
  await writeTree(chat.workspace, { '.env': 'KEY=captured later\n' })
  const later = await answersTo(chat, PATCH)
  const shown = await cardsOf(chat, [...recorded, ...later])
  expect(shown).toEqual(Array(5).fill(expect.stringContaining('KEY=')))
  expect(await cardsOf(chat, passing)).toEqual(Array(2).fill(expect.stringContaining('never captured')))

  await host.load()
  expect(await cardsOf(chat, [...recorded, ...later])).toEqual(shown)
  await chat.play('Three', write('.env', 'KEY=newest\n'))
  expect(await cardsOf(chat, [...recorded, ...later])).toEqual(shown)
  expect(await cardsOf(chat.branch(3), recorded)).toEqual(shown.slice(0, 4))
  expect(await cardsOf(chat, [search, ...passing])).toEqual([null, null, null])
})

test.for(['purge', 'exclude'])('no card brings a file back after %s', async (endpoint, { host, chat }) => {
  await playWithSecret(chat)
  const answers = await answersTo(chat, PATCH, BLAME, BISECT, '/rewind diff 1 2 --patch', `${BLAME} --at 1`)
  expect(await cardsOf(chat, answers)).toEqual(Array(5).fill(expect.stringContaining('hunter')))

  await chat.ask(endpoint, { path: '.env' })
  expect(await cardsOf(chat, answers)).toEqual(Array(5).fill(null))
  await host.load()
  expect(await cardsOf(chat, answers)).toEqual(Array(5).fill(null))
})

test("a failure's cause quotes neither a command's output nor a file", async ({ host, chat }) => {
  await playWithSecret(chat)
  const run = vi.spyOn(host.harness.shell, 'run')
  run.mockRejectedValue(refuse('sandbox-unusable', { mode: 'read-only', cause: 'hunter2' }))
  const [words, json] = await answersTo(chat, BISECT, asJson(BISECT))
  run.mockRestore()
  expect(words.text + json.text).not.toContain('hunter')
  expect(JSON.parse(json.text).refusal.reason).toBe('sandbox-unusable')
  expect(await chat.card(words)).toContain('cannot be applied: hunter2')

  await writeTree(chat.workspace, { '.filesnapignore': '# Keys\nhunter[z-a]\n' })
  await chat.play('Three')
  const { failure } = valueOf(await chat.typed('/rewind --all')).turns[2]
  expect(failure).toEqual({
    reason: 'bad-ignore-file',
    facts: { path: expect.stringMatching(/\/\.filesnapignore$/), cause: { reason: 'bad-line', facts: { line: 2 } } },
  })
  expect((await chat.rpc('wholeAnswer', { reference: 'abcd' })).refusal.code).toBe('bad-request')
})
