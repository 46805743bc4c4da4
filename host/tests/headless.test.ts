import { join } from 'node:path'
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { write } from './chat.ts'
import { test } from './test-host.ts'
import { afterNumbered, readTexts } from './values.ts'

const printed = (text: string | RegExp) => ({
  exit: 0,
  text: typeof text === 'string' ? expect.stringContaining(text) : expect.stringMatching(text),
})

test("the store's commands need no conversation, and the others say that they do", async ({ host }) => {
  const failed = (exit: number, text: string) => ({ exit, text: expect.stringContaining(text) })

  expect(await host.headless('--continue', 'Turn 1')).toMatchObject(
    failed(2, 'No headless task has run in this directory'),
  )
  expect(await host.headless('--continue')).toMatchObject(failed(3, 'A prompt or a command is missing'))
  expect(await host.headless('/rewind status')).toMatchObject(printed('Covered: 0 files'))
})

test('in a folder that only the browser has used, /rewind lists the conversations to choose from', async ({
  host,
  chat,
}) => {
  await chat.playNumbered(1, 2)
  const fork = await chat.restore('/rewind 2')

  const { exit, text } = await host.headless('/rewind')

  expect(exit).toBe(0)
  expect(text).toMatch(new RegExp(`\n  ${chat.id} .* 2 turns.*\n    ${fork.id} .* 1 turn`))
  const [, advised] = /dsh --profile headless (.*)$/.exec(text)
  expect(await host.headless(...advised.split(' '))).toMatchObject(printed('"Turn 1"'))
  // None of them is guessed for a command that writes.
  expect(await host.headless('/rewind 1')).toMatchObject({ exit: 2, text: expect.stringContaining(chat.id) })
  expect(JSON.parse((await host.headless('/rewind --json')).text).refusal.code).toBe('unknown-session')
})

test('the commands work on the current conversation', async ({ host, chat, workspace }) => {
  await writeTree(workspace, { 'my secrets.env': 'KEY=1' })
  await host.entries.headless.taskStarted(chat)
  await chat.playNumbered(1)
  expect(await host.headless('/rewind mark "it works"')).toMatchObject(
    printed('`/rewind "it works"` restores its files'),
  )
  await chat.playNumbered(2)

  expect(await host.headless('/rewind diff 1 "it works"')).toMatchObject(
    printed('From 1 to it works (2):\n  create  1.txt'),
  )
  expect(await host.headless('/rewind revert 2')).toMatchObject(printed('Reverted turn 2 "Turn 2".'))
  expect(await readTexts(workspace)).toEqual({ ...afterNumbered(1), 'my secrets.env': 'KEY=1' })
  expect(await host.headless('/rewind --all')).toMatchObject(
    printed(/Named points \(1\):\n {2}it works.*\nRescues \(1\):\n.*before the revert of turn 2/),
  )
  expect(await host.headless('/rewind', 'purge', 'my secrets.env')).toMatchObject(
    printed(/^Removed the path from \d+ points/),
  )
  expect(await host.headless('/rewind status')).toMatchObject(printed('my secrets.env (purged from the store)'))
  expect(await host.headless('/rewind doctor --verify')).toMatchObject(printed(/^No damage was found\./))
  expect(await host.headless(`/rewind delete ${chat.id}`)).toMatchObject({
    exit: 2,
    text: expect.stringContaining('1 rescue and 1 named point'),
  })
  expect(await host.headless(`/rewind delete ${chat.id} --force`)).toMatchObject(printed('Named points among them (1)'))
  expect(await host.headless('/rewind gc')).toMatchObject(printed('Removed unused data'))
  expect(await host.headless('/rewind 1')).toMatchObject({
    exit: 2,
    text: expect.stringContaining('Turn 1 has no point'),
  })
})

test('prompts and file names cannot send control sequences to the terminal', async ({ host, chat }) => {
  const prompt = 'Clear \u001b[2J\u009b0m\u202e it'
  await chat.play(prompt, write('\u001b]0;title\u0007\nforged line.txt', 'x'))
  await host.entries.headless.taskStarted(chat)

  const { text } = await host.headless('/rewind 1')

  expect(text).toContain('"Clear \\u001b[2J\\u009b0m\\u202e it"')
  expect(text).toContain('  \\u001b]0;title\\u0007\\nforged line.txt\n')
  expect(text.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u)
})

test('a partial restore names the failed path, and has its own exit code', async ({ host, chat, workspace }) => {
  // A limit on file size stops even root. The large file compresses well, so the store stays below it.
  const limited = `#!/bin/sh\ntrap '' XFSZ; ulimit -f 16384; exec "$FILESNAP_ENGINE" "$@"`
  await writeTree(host.root, { engine: { content: limited, mode: 0o755 } })
  await host.load({ command: join(host.root, 'engine') })
  await writeTree(workspace, { 'large.bin': new Uint8Array(20_000_000), 'small.txt': 'small' })
  await host.entries.headless.taskStarted(chat)
  await chat.play('Clean up', 'rm large.bin small.txt')

  const { exit, text } = await host.headless('/rewind 1')

  expect(exit).toBe(1)
  expect(text).toMatch(/^Only partly done[^]*Failed \(1\):\n {2}large\.bin: [^]*recover finish/)
  expect(await readTexts(workspace)).toEqual({ 'small.txt': 'small' })
  expect(await host.headless('/rewind recover roll-back')).toMatchObject(printed('Rolled back'))
  expect(await readTexts(workspace)).toEqual({})
})
