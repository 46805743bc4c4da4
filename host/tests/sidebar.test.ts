// Which conversations are put away after a rewind, a redo or a switch, and the ways back to them.
import { expect } from 'vitest'
import type { Chat } from './chat.ts'
import { test } from './test-host.ts'
import { afterNumbered, readTexts } from './values.ts'

const ids = (...chats: Chat[]) => new Set(chats.map(({ id }) => id))
const listed = async (chat: Chat) => new Set((await chat.ask('timeline')).branches.map(({ session }) => session))

async function rewind(from: Chat, turn: number): Promise<Chat> {
  return Object.assign(await from.restore(`/rewind ${turn}`), { title: `${from.title} (before turn ${turn})` })
}

test('one attempt stays in the sidebar, and Redo or a switch brings another back', async ({
  host,
  chat,
  workspace,
}) => {
  host.canUnarchive = true
  await chat.playNumbered(1, 2)
  const second = await rewind(chat, 2)
  expect(host.archived).toEqual(ids())
  await second.playNumbered(3)
  const third = await rewind(second, 2)
  await third.playNumbered(4)
  expect([host.archived, await listed(third)]).toEqual([ids(chat, second), ids(chat, second, third)])

  await third.restore('/redo')
  expect([host.archived, await listed(second)]).toEqual([ids(chat, third), ids(chat, second, third)])
  await host.load()
  await second.switchTo(chat)

  expect([host.archived, await readTexts(workspace)]).toEqual([ids(second, third), afterNumbered(1, 2)])
  expect([await listed(chat), host.warnings]).toEqual([ids(chat, second, third), []])
})

test('where nothing comes back from the archive, only a fork that holds nothing goes there', async ({ host, chat }) => {
  await chat.playNumbered(1, 2)
  const uses = {
    nothing: async () => {},
    prompt: (fork) => fork.playNumbered(3),
    name: (fork) => Object.assign(fork, { title: 'Mine' }),
    point: (fork) => fork.command('/rewind mark here'),
    branch: (fork) => fork.branch(1),
  }
  const forks = []
  for (const use of Object.values(uses)) {
    const fork = await rewind(chat, 2)
    await use(fork)
    await fork.restore('/redo')
    forks.push(fork)
  }

  expect(host.archived).toEqual(ids(forks[0]))
  expect(await listed(chat)).not.toContain(forks[0].id)
})

test('the forks that were passed through go with the first prompt, and Redo still leads back', async ({
  host,
  chat,
}) => {
  host.canUnarchive = true
  await chat.playNumbered(1, 2, 3)
  const passed = await rewind(chat, 3)
  const last = await rewind(passed, 2)
  await last.playNumbered(4)
  expect(host.archived).toEqual(ids(chat, passed))

  await (await last.restore('/redo')).restore('/redo')

  expect(host.archived).toEqual(ids(passed, last))
})

test('what runs, what has gone on and what Branch made all stay', async ({ host, chat }) => {
  host.canUnarchive = true
  await chat.playNumbered(1, 2)
  const second = await rewind(chat, 2)
  await chat.play('A question')
  await second.playNumbered(3)

  const third = await rewind(second, 2)
  host.run(second, { id: 'server', kind: 'job', label: 'npm run dev' })
  await third.playNumbered(4)
  host.ended('server')
  await third.playNumbered(5)

  const branch = third.branch(1)
  await branch.playNumbered(6)
  await branch.switchTo(third)
  await third.switchTo(branch)

  expect(host.archived).toEqual(ids())
})

test('a prompt brings an attempt back, and what is brought back by hand stays', async ({ host, chat }) => {
  host.canUnarchive = true
  await chat.playNumbered(1, 2)
  const second = await rewind(chat, 2)
  await second.playNumbered(3)
  const third = await rewind(second, 2)
  await third.playNumbered(4)

  await chat.play('A question')
  host.archived.delete(second.id)
  await third.playNumbered(5)

  expect(host.archived).toEqual(ids())
})

test('a conversation stays for as long as a page shows it', async ({ host, chat }) => {
  host.canUnarchive = true
  await chat.playNumbered(1, 2)
  let isOpen = true
  const page = (async () => {
    for (let revision = ''; isOpen;) revision = (await chat.ask('wait', { revision })).revision
  })()
  const fork = await rewind(chat, 2)
  await fork.playNumbered(3)
  expect(host.archived).toEqual(ids())

  isOpen = false
  await fork.command('/rewind mark wakes the page')
  await page

  await expect.poll(() => host.archived, { timeout: 20_000 }).toEqual(ids(chat))
})
