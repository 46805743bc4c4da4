// Retry, and what the conversations that are left behind say of their files.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { write } from './chat.ts'
import { test } from './test-host.ts'
import { afterNumbered, readTexts, refusalOf, valueOf } from './values.ts'

test('a retry rewinds the latest prompt or a chosen one, and sends it once', async ({ host, chat, workspace }) => {
  expect(refusalOf(await chat.typed('/rewind retry')).message).toContain('no prompt to retry')
  await chat.playNumbered(1, 2, 3)
  chat.turns[2].origin = 'automatic'
  await chat.command('/rewind mark here')
  for (const line of ['retry 3', 'retry here', 'retry 2.1', 'retry --files']) {
    expect(refusalOf(await chat.typed(`/rewind ${line}`)).code).toBe('bad-request')
  }
  expect([await readTexts(workspace), host.chats.size]).toEqual([afterNumbered(1, 2, 3), 1])

  const typed = valueOf(await chat.typed('/rewind retry'))
  expect([typed.retried, typed.prompt, await readTexts(workspace)]).toEqual([true, undefined, afterNumbered(1)])
  const served = valueOf(await host.entries.service.retry(typed.session, 1, { keepMine: true }))

  expect(await readTexts(workspace)).toEqual({})
  expect(host.resent).toEqual([
    [typed.session, 'Turn 2'],
    [served.session, 'Turn 1'],
  ])
  expect(host.announced).toMatchObject([
    { workspace, from: chat.id, session: typed.session, deleted: [{ path: '2.txt' }, { path: '3.txt' }] },
    { from: typed.session, session: served.session },
  ])
})

test('a retry starts without the output of the attempt before, which a rewind leaves and names', async ({
  chat,
  workspace,
}) => {
  const attempt = 'mkdir -p dist; echo built > dist/out.js'
  await chat.play('Init', 'git init -q; echo dist > .gitignore', write('wrong.txt', 'wrong'))
  await chat.play('Build', attempt)
  await chat.restore('/rewind revert 1.2')

  const fork = await chat.restore('/rewind retry')
  expect(existsSync(join(workspace, 'dist'))).toBe(false)
  await fork.play('Build', attempt)
  expect(fork.notices).toEqual([expect.stringMatching(/"wrong\.txt"\.\n.*rely on them\.$/)])

  expect(valueOf(await fork.typed('/rewind 2 --files')).kept).toContainEqual({ path: 'dist/out.js' })
  await fork.restore('/rewind 2 --files --path dist')
  expect(existsSync(join(workspace, 'dist'))).toBe(false)
})

test('a prompt that cannot be sent again is handed back', async ({ host, chat }) => {
  await chat.playNumbered(1)
  chat.turns[0].hasAttachments = true
  host.harness.prompts.resend = () => Promise.reject(new Error('closed'))

  const attachments = { session: chat.id, turn: chat.turns[0].key }
  expect(valueOf(await chat.typed('/rewind retry'))).toMatchObject({ retried: false, prompt: 'Turn 1', attachments })
})

test('a redo names the turns that it takes off the disk, and their fork offers them back', async ({
  chat,
  workspace,
}) => {
  const offDisk = async (of) => (await of.ask('timeline')).offDisk
  await chat.playNumbered(1, 2)
  const fork = await chat.restore('/rewind 2')
  expect([await offDisk(chat), await offDisk(fork)]).toMatchObject([{ holder: fork.id, turns: 1, files: 2 }, undefined])
  await fork.playNumbered(3, 4)

  const { text } = await fork.command('/redo')

  expect(text).toContain(`This took the work of 2 later turns off the disk. It stays in ${fork.id}`)
  expect([await offDisk(chat), await offDisk(fork)]).toMatchObject([undefined, { holder: chat.id, turns: 2, files: 4 }])
  const way = /`(\/rewind \S+ --files)`/
  expect(way.exec((await fork.command('/rewind')).text)[1]).toBe(way.exec(text)[1])

  await fork.switchTo(fork)
  expect([await readTexts(workspace), await offDisk(fork)]).toEqual([afterNumbered(1, 3, 4), undefined])
  expect(await offDisk(chat)).toMatchObject({ holder: fork.id, turns: 1 })
})

test('a rewind of the conversation alone takes no turn off the disk', async ({ chat }) => {
  await chat.playNumbered(1, 2)
  const fork = await chat.restore('/rewind 2 --conversation')
  for (const each of [chat, fork]) expect((await each.ask('timeline')).offDisk).toBeUndefined()

  await fork.playNumbered(3)

  expect((await chat.ask('timeline')).offDisk).toMatchObject({ holder: fork.id, turns: 0, files: 2 })
})

test('a partial restore is announced as partial, also to the model', async ({ chat }) => {
  await chat.playNumbered(1, 2)

  const { text } = await chat.command('/rewind 2 --files --path 2.txt')
  await chat.play('Go on')

  expect(text).toContain('Rewound some of the files to before turn 2')
  expect(chat.notices).toEqual([expect.stringContaining('the rewind to before turn 2 (partial: ')])
})
