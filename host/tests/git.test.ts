// What the answers, the timeline and the model's notice say of Git.
import { rm } from 'node:fs/promises'
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import type { Chat } from './chat.ts'
import { test } from './test-host.ts'
import { readTexts, refusalOf, valueOf } from './values.ts'

const commit = 'git add -A && git commit -qm work'
const head = (chat: Chat) => chat.byHand('git rev-parse --short=7 HEAD')

function init(chat: Chat): string {
  const identity =
    'git config user.name Test && git config user.email test@example.com && git config commit.gpgsign false'
  chat.byHand(`git init -qb main && ${identity} && echo a > a && ${commit}`)
  return head(chat)
}

test.for([1, 2])(
  'a rewind to turn %i across a switch of branch says what Git shows, and how to realign it',
  async (turn, { host, chat }) => {
    const first = init(chat)
    if (turn === 2) await chat.play('Chat')
    await chat.play('Branch', `git switch -qc topic && echo b > a && echo c > c && ${commit}`)
    const move = `Git has moved from main (${first}) to topic (${head(chat)})`
    const listing = '1 modified, 1 deleted.'

    const { text: preview } = await chat.command(`/rewind diff ${turn}`)
    const { text: answer } = await chat.command(`/rewind ${turn}`)
    const fork = [...host.chats.values()].at(-1)
    await fork.play('Go on')
    await fork.play('And on')

    expect(chat.byHand('git status --short')).toBe(' M a\n D c')
    expect(fork.notices).toHaveLength(1)
    for (const text of [preview, answer, fork.notices[0]]) {
      expect(text).toContain(move)
      expect(text).toContain(listing)
    }
    chat.byHand(/stays there\..*\n +(.*)/.exec(answer)[1])
    expect([chat.byHand('git status --short --branch'), head(chat)]).toEqual(['## main', first])
  },
)

test('the user and the model are told of a work tree that stays, and how to remove it', async ({ host, chat }) => {
  init(chat)
  await chat.play(
    'Branch',
    "sleep 0.05; mkdir trees; echo '*' > trees/.gitignore; git worktree add -qb topic trees/topic",
  )

  const { text: preview } = await chat.command('/rewind diff 1')
  const { text: answer } = await chat.command('/rewind 1')
  const fork = [...host.chats.values()].at(-1)
  await fork.play('Go on')

  expect(chat.byHand('git status --short')).toBe('')
  for (const text of [preview, answer, fork.notices[0]]) {
    expect(text).toContain('The Git work tree "trees/topic" and its branch "topic" were made since that point')
    expect(text).toContain('  git worktree remove -- trees/topic && git branch -d topic')
    expect(text).toContain('"trees/.gitignore" keeps the rules that hide "trees/topic"')
  }
})

test('commits are marks in and between turns', async ({ chat }) => {
  init(chat)
  await chat.play('Edit', 'echo b > a')
  await chat.play('Commit', commit)
  const second = head(chat)
  chat.byHand('git switch -qc topic')
  await chat.command('/rewind mark switched')
  await chat.play('Chat')

  const { turns } = await chat.ask('timeline')
  expect(turns.map(({ headMoves, headMoveBefore }) => [headMoves?.length, headMoveBefore?.to.branch])).toEqual([
    [undefined, undefined],
    [1, undefined],
    [undefined, 'topic'],
  ])
  expect((await chat.command('/rewind')).text).toContain(`"Commit"  (Git moved to main (${second}))`)
})

test('a deleted repository is warned of, and can be brought back afterwards', async ({ chat }) => {
  const first = init(chat)
  await chat.play('Wipe', 'rm -rf .git a')

  const warning = `The Git repository is gone, and its commits with it. It was at main (${first}).`
  expect((await chat.command('/rewind diff 1')).text).toContain(warning)
  const { text } = await chat.command('/rewind 1')
  expect(text).toContain(warning)
  expect((await chat.command('/rewind status')).text).toContain('The Git repository is gone.')

  chat.byHand('echo mine > a')
  await chat.restore(/`(.*--with-repository)`/.exec(text)[1])
  expect([head(chat), chat.byHand('git status --short')]).toEqual([first, ' M a'])
})

test('the last copy of a deleted repository is not deleted unasked', async ({ chat }) => {
  const first = init(chat)
  await chat.play('Wipe', 'rm -rf .git')

  expect((await chat.command(`/rewind delete ${chat.id}`)).text).toContain(
    'Nothing was deleted: those points have the last copy',
  )
  await chat.restore('/rewind 1 --with-repository')
  expect(head(chat)).toBe(first)
})

test('a commit made in the turn that wipes is offered, also after `git init`', async ({ chat }) => {
  init(chat)
  await chat.play('Start over', `echo b > a && ${commit}`, 'rm -rf .git && git init -q')

  expect((await chat.command('/rewind diff 1')).text).toContain('The commits of the earlier one are held')
  expect((await chat.command('/rewind 1 --with-repository')).text).toContain('is kept whole in .git/replaced')
  expect(chat.byHand('git show HEAD:a && ls .git/replaced')).toBe('b\n1')
})

test('a project whose folder is gone comes back with its commits', async ({ host, chat, workspace }) => {
  init(chat)
  await chat.play('Commit', `echo b > a && ${commit}`)
  await chat.play('Chat')
  const second = head(chat)
  await rm(workspace, { recursive: true })

  expect((await chat.command('/rewind diff 2')).text).toContain('--with-repository brings the repository back')
  const { text } = await chat.command('/rewind 2 --with-repository --force')
  const fork = [...host.chats.values()].at(-1)
  await fork.play('Go on')

  expect([head(chat), chat.byHand('git fsck && git status --short')]).toEqual([second, ''])
  for (const said of [text, fork.notices[0]]) {
    expect(said).toContain('The Git repository is back')
    expect(said).not.toContain('is gone')
  }
})

test('a pruned commit is fetched from an exported copy', async ({ host, chat, workspace }) => {
  init(chat)
  await chat.play('Branch', `git switch -qc topic && echo b > a && ${commit}`)
  const lost = head(chat)
  await chat.play(
    'Prune',
    'git switch -q main && git branch -qD topic && git reflog expire --expire=now --all && git gc -q --prune=now',
  )

  expect(refusalOf(await chat.typed('/rewind repository 2')).message).toContain('--to is missing')
  const { text } = await chat.command(`/rewind repository 2 --to "../Tom's copy"`)
  chat.byHand(`${text.split('\n').at(-1)} --quiet`)

  expect(chat.byHand('git rev-parse --short=7 recovered/topic')).toBe(lost)
  expect(await host.entries.service.exportRepository(chat.id, 2, workspace)).toMatchObject({ ok: false })
})

test('maxRepositoryBytes: 0 holds no copy', async ({ host, chat }) => {
  await host.load({ maxRepositoryBytes: 0 })
  init(chat)
  await chat.play('Wipe', 'rm -rf .git')

  expect(valueOf(await chat.typed('/rewind diff 1')).repository).toBeUndefined()
})

test('another project at the same path is overwritten only with --force', async ({ chat, workspace }) => {
  init(chat)
  await chat.play('Edit', 'echo b > a')
  await rm(workspace, { recursive: true })
  await writeTree(workspace, { other: 'other\n' })

  expect((await chat.command('/rewind diff 1')).text).toMatch(/^Warning: this folder now holds another project/)
  expect(refusalOf(await chat.typed('/rewind 1')).code).toBe('conflict')
  expect(await readTexts(workspace)).toEqual({ other: 'other\n' })
  await chat.restore('/rewind 1 --exact --force')
  expect(await readTexts(workspace)).toEqual({ a: 'a\n' })
})
