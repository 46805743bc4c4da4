import { cp, mkdir, rename, rm, symlink } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import * as fc from 'fast-check'
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { write } from './chat.ts'
import { test } from './test-host.ts'
import { afterNumbered, readTexts, refusalOf, valueOf } from './values.ts'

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

test('a prompt after a rename makes the old path again, and the history stays with the folder', async ({
  host,
  chat,
  workspace,
}) => {
  await chat.playNumbered(1, 2)
  const moved = join(host.root, 'moved')
  await rename(workspace, moved)
  await chat.play('Go on', write('stray.txt', 'stray'))

  expect(chat.notices).toEqual([expect.stringContaining(JSON.stringify(moved))])
  expect(await chat.ask('timeline')).toMatchObject({ hasMoved: true, workspace: moved })
  expect((await chat.restore('/rewind 2')).workspace).toBe(moved)
  expect(await readTexts(moved)).toEqual(afterNumbered(1))
})

test.for([false, true])(
  'a folder that has moved out of sight is not built again unasked (prompt: %s)',
  async (prompts, { host, chat, workspace }) => {
    await chat.playNumbered(1, 2)
    await mkdir(join(host.root, 'deep'))
    await rename(workspace, join(host.root, 'deep/down'))
    if (prompts) await chat.play('Go on', write('stray.txt', 'stray'))

    expect(refusalOf(await chat.typed('/rewind 2'))).toMatchObject({ code: 'conflict', facts: { folder: workspace } })
    await chat.restore('/rewind 2 --exact --force')
    expect(await readTexts(workspace)).toEqual(afterNumbered(1))
  },
)

test('a folder that the agent has deleted comes back in place', async ({ chat, workspace }) => {
  await chat.playNumbered(1)
  await chat.play('Clean up', `rm -r '${workspace}'`)

  await chat.restore('/rewind 2')
  expect(await readTexts(workspace)).toEqual(afterNumbered(1))
})

test('a folder that is read while it is set aside leaves its history to the copy, after a question', async ({
  host,
  chat,
  workspace,
}) => {
  await chat.playNumbered(1, 2)
  const aside = join(host.root, 'aside')
  await rename(workspace, aside)
  expect(valueOf(await chat.typed('/rewind diff 2')).movedTo).toBe(aside)
  await cp(aside, workspace, { recursive: true })

  expect(refusalOf(await chat.typed('/rewind 2')).facts).toEqual({ folder: workspace, other: aside })
  const fork = await chat.restore('/rewind 2 --force')
  expect([await readTexts(workspace), await readTexts(aside)]).toEqual([afterNumbered(1), afterNumbered(1, 2)])
  await fork.restore('/rewind 1')
})

test('the files of a backup that took the folder’s place were not moved in', async ({ host, chat, workspace }) => {
  const [backup, aside] = [join(host.root, 'backup'), join(host.root, 'aside')]
  await chat.play('Four', 'echo four > index.js')
  await cp(workspace, backup, { recursive: true })
  // Only a file that is clearly older than the point counts as moved in.
  await sleep(50)
  await chat.play('Five', 'echo five >> index.js')
  await rename(workspace, aside)
  await rename(backup, workspace)
  await chat.play('Six', 'echo six >> index.js')

  await chat.restore('/rewind 2 --keep-mine --force')
  expect(await readTexts(workspace)).toEqual({ 'index.js': 'four\n' })
  expect(await readTexts(aside)).toEqual({ 'index.js': 'four\nfive\n' })
})

test.for(['deleted', 'kept'])(
  'a relink settles which folder is meant, until that one is replaced (old folder %s)',
  async (old, { host, chat, workspace }) => {
    const [aside, copy, spare] = ['aside', 'copy', 'spare'].map((name) => join(host.root, name))
    await chat.playNumbered(1, 2)
    await rename(workspace, aside)
    await cp(aside, workspace, { recursive: true })
    await chat.playNumbered(3)
    await cp(workspace, copy, { recursive: true })
    const there = host.chat(copy)
    await there.play('Look')
    if (old === 'deleted') await rm(workspace, { recursive: true })
    await there.ask('relink', { from: workspace })

    await chat.restore('/rewind 2 --files')
    expect([await readTexts(copy), await readTexts(aside)]).toEqual([afterNumbered(1), afterNumbered(1, 2)])

    await rename(copy, spare)
    await cp(spare, copy, { recursive: true })
    expect(refusalOf(await chat.typed('/rewind 1 --files')).reason).toBe('two-folders')
  },
)

test('folders that swap places keep their own histories', async ({ host, chat, workspace }) => {
  const [second, spare] = [join(host.root, 'second'), join(host.root, 'spare')]
  await mkdir(second)
  await chat.playNumbered(1, 2)
  await host.chat(second).playNumbered(1, 2, 3)
  for (const [from, to] of [
    [workspace, spare],
    [second, workspace],
    [spare, second],
  ])
    await rename(from, to)

  expect(refusalOf(await chat.typed('/rewind 2')).facts).toEqual({ folder: second, other: workspace })
  expect((await chat.restore('/rewind 2 --force')).workspace).toBe(second)
  expect([await readTexts(second), await readTexts(workspace)]).toEqual([afterNumbered(1), afterNumbered(1, 2, 3)])
})

test.for([
  { wiper: 'user', works: true, flags: '--exact' },
  { wiper: 'user', works: false, flags: '--keep-mine' },
  { wiper: 'agent', works: false, flags: '--exact' },
  { wiper: 'agent', works: true, flags: '--keep-mine' },
])(
  'a relink to an unrelated project does not let it be overwritten: %o',
  async ({ wiper, works, flags }, { host, chat, workspace }) => {
    await chat.playNumbered(1, 2)
    await (wiper === 'user' ? rm(workspace, { recursive: true }) : chat.play('Clean up', `rm -r '${workspace}'`))
    const other = join(host.root, 'other')
    await writeTree(other, { 'state.txt': 'other', 'main.c': 'other' })
    const there = host.chat(other)
    expect((await there.ask('timeline')).mayHaveMovedHere).toBe(true)
    if (works) await there.play('Work', 'echo work | tee state.txt > main.c')
    await there.ask('relink', { from: workspace })

    expect(refusalOf(await chat.typed(`/rewind 2 ${flags}`)).reason).toBe('other-project')
  },
)

const MOVES = ['turn', 'turn', 'rename', 'hide', 'copy', 'swap', 'delete', 'relink', 'stale prompt'] as const
const index = fc.nat(99)
const stories = await fc.sample(
  fc.array(fc.tuple(fc.constantFrom(...MOVES), index, index), { minLength: 12, maxLength: 12 }),
  {
    seed: Number(process.env.FILESNAP_SEED ?? 1),
    numRuns: process.env.FILESNAP_LONG ? 40 : 8,
  },
)

test.for(stories.map((story, number) => ({ story, number })))(
  'whatever becomes of the folders, a conversation rewinds its own project or asks ($number)',
  { timeout: 60_000 },
  async ({ story }, { host }) => {
    const places = ['a', 'b', 'c', 'd', 'e'].map((name) => join(host.root, 'code', name))
    const folders = []
    const chats = []
    const at = (path) => folders.find((folder) => folder.path === path)
    // A rewind rightly takes back what a stale prompt wrote at the old path.
    const read = ({ path }) => path && readTexts(path).then(({ 'stray.txt': _stray, ...texts }) => texts)
    const readAll = () => Promise.all(folders.map(read))
    const move = async (folder, path) => {
      await mkdir(dirname(path), { recursive: true })
      await rename(folder.path, path)
      folder.path = path
    }
    const converse = async (folder) => {
      const [chat, before] = [host.chat(folder.path), await readTexts(folder.path)]
      await chat.play('Work', `echo ${chats.length} > state.txt`)
      chats.push({ chat, folder, before })
    }
    for (const project of ['one', 'two', 'three']) {
      const path = places[folders.length]
      await writeTree(path, { README: project, 'state.txt': project, [`${project}.c`]: project, LICENSE: 'MIT' })
      folders.push({ project, path })
      await converse(folders.at(-1))
    }

    for (const [step, [what, first, second]] of story.entries()) {
      const live = folders.filter(({ path, project }) => path && project)
      const [folder, other] = [live[first % live.length], live[second % live.length]]
      const free = places.filter((place) => !at(place))
      const place = free[second % free.length] ?? join(host.root, 'code', `extra-${step}`)
      if (what === 'turn') await converse(folder)
      else if (what === 'rename') await move(folder, place)
      else if (what === 'hide') await move(folder, join(host.root, `deep-${step}`, 'down'))
      else if (what === 'copy') {
        await cp(folder.path, place, { recursive: true })
        folders.push({ project: folder.project, path: place })
      } else if (what === 'swap' && folder !== other) {
        const paths = [folder.path, other.path]
        await move(folder, join(host.root, 'spare'))
        await move(other, paths[0])
        await move(folder, paths[1])
      } else if (what === 'delete' && live.length > 1) {
        await rm(folder.path, { recursive: true })
        folder.path = undefined
      } else if (what === 'relink') {
        // Right or wrong, as a user may do it.
        await host.chat(folder.path).rpc('relink', { from: chats[second % chats.length].chat.workspace })
      } else if (what === 'stale prompt') {
        const { chat } = chats.find(({ chat }) => !at(chat.workspace)) ?? {}
        await chat?.play('Go on', write('stray.txt', 'stray'))
        if (chat) folders.push({ path: chat.workspace })
      }

      // A restore tells the store where its folder is, so most changes have to pile up unseen.
      if (step % 4 !== 3) continue
      for (const { chat, folder: own, before } of chats) {
        const told = `${JSON.stringify(story.slice(0, step + 1))}, in ${chat.workspace}`
        const expected = await readAll()
        const result = await chat.typed('/rewind 1 --files --exact')
        if (result.ok) {
          const target = at(result.value.movedTo ?? chat.workspace)
          expect(target?.project, told).toBe(own.project)
          expected[folders.indexOf(target)] = before
        } else {
          expect(result.refusal.code, told).toBe('conflict')
          const isUndisturbed = story.slice(0, step + 1).every(([done]) => done !== 'relink' && done !== 'copy')
          expect(isUndisturbed && own.path === chat.workspace, `It asked for no reason: ${told}`).toBe(false)
        }
        expect(await readAll(), told).toEqual(expected)
      }
    }
  },
)
