import { expect } from 'vitest'
import { test } from './test-host.ts'
import { afterNumbered, readTexts } from './values.ts'

const sessions = async (chat) => (await chat.ask('timeline')).branches.map(({ session }) => session)

test('each fork can be switched to, with the files that it last had', async ({ host, chat, workspace }) => {
  await chat.playNumbered(1, 2, 3)
  const middle = await chat.restore('/rewind 3')
  const newest = await middle.restore('/rewind 2')
  await newest.playNumbered(4)
  const neverOnDisk = chat.branch(1)
  await host.load()
  const switchTo = async (from, to) => {
    expect(await from.switchTo(to)).toMatchObject({ session: to.id })
    return readTexts(workspace)
  }

  expect(await switchTo(newest, chat)).toEqual(afterNumbered(1, 2, 3))
  expect(await switchTo(chat, middle)).toEqual(afterNumbered(1, 2))
  expect(await switchTo(middle, neverOnDisk)).toEqual(afterNumbered(1))
  expect(await switchTo(neverOnDisk, newest)).toEqual(afterNumbered(1, 4))
})

test('an archived conversation is listed only as the link to a fork, and a lost one hides no other', async ({
  host,
  chat,
}) => {
  await chat.playNumbered(1, 2)
  const [link, archived, lost] = [chat.branch(2), chat.branch(1), chat.branch(1)]
  const leaf = link.branch(1)
  host.chat()
  expect(await sessions(chat)).toEqual([chat, link, archived, lost, leaf].map(({ id }) => id))

  host.archived.add(link.id).add(archived.id)
  host.chats.delete(lost.id)

  expect(await sessions(chat)).toEqual([chat.id, link.id, leaf.id])
})

test('a fork that does not name its parent belongs to the conversation that shares most with it', async ({ chat }) => {
  await chat.playNumbered(1, 2)
  const middle = chat.branch(1)
  await middle.playNumbered(3)
  const orphan = Object.assign(middle.branch(2), { parent: undefined })

  expect((await chat.ask('timeline')).branches.at(-1)).toMatchObject({ session: orphan.id, parent: middle.id })
})
