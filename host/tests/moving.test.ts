import { cp, rename, rm, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from './test-host.ts'
import { afterNumbered, readTexts, refusalOf } from './values.ts'

test.for(['renamed', 'copied'])(
  'an old conversation of a %s folder forks into the new place',
  async (how, { host, chat, workspace }) => {
    await chat.playNumbered(1, 2)
    const moved = join(host.root, 'moved')
    if (how === 'renamed') await rename(workspace, moved)
    else {
      await cp(workspace, moved, { recursive: true })
      await rm(workspace, { recursive: true })
      const there = host.chat(moved)
      expect(refusalOf(await there.typed('/rewind relink ../nowhere')).code).toBe('bad-request')
      expect((await there.command('/rewind relink ../project')).kind).toBe('success')
    }

    const fork = await chat.restore('/rewind 2')

    expect([fork.workspace, await readTexts(moved)]).toEqual([moved, afterNumbered(1)])
    await fork.playNumbered(3)
    await fork.restore('/rewind 1')
    expect(await readTexts(moved)).toEqual({})
  },
)

test('a folder that is reached through a link has not moved', async ({ host, workspace }) => {
  const link = join(host.root, 'link')
  await symlink(workspace, link)
  const chat = host.chat(link)
  await chat.playNumbered(1)

  expect((await chat.restore('/rewind 1')).workspace).toBe(link)
})
