// What the answers, the timeline and the model's notice say of Git.
import { execSync } from 'node:child_process'
import { expect } from 'vitest'
import { test } from './test-host.ts'

const sh = (cwd: string, command: string) => execSync(command, { cwd, encoding: 'utf8' }).trimEnd()
const commit = 'git add -A && git commit -qm work'
const head = (cwd: string) => sh(cwd, 'git rev-parse --short=7 HEAD')

function init(workspace: string): string {
  const identity =
    'git config user.name Test && git config user.email test@example.com && git config commit.gpgsign false'
  sh(workspace, `git init -qb main && ${identity} && echo a > a && ${commit}`)
  return head(workspace)
}

test.for([1, 2])(
  'a rewind to turn %i across a switch of branch says what Git shows, and how to realign it',
  async (turn, { host, chat, workspace }) => {
    const first = init(workspace)
    if (turn === 2) await chat.play('Chat')
    await chat.play('Branch', `git switch -qc topic && echo b > a && echo c > c && ${commit}`)
    const move = `Git's HEAD has moved from main at ${first} to topic at ${head(workspace)}`
    const listing = '1 file as modified, 1 file as deleted.'

    const { text: preview } = await chat.command(`/rewind diff ${turn}`)
    const { text: answer } = await chat.command(`/rewind ${turn}`)
    const fork = [...host.chats.values()].at(-1)
    await fork.play('Go on')
    await fork.play('And on')

    expect(sh(workspace, 'git status --short')).toBe(' M a\n D c')
    expect(fork.notices).toHaveLength(1)
    for (const text of [preview, answer, fork.notices[0]]) {
      expect(text).toContain(move)
      expect(text).toContain(listing)
    }
    sh(workspace, /loses no commit:\n +(.*)/.exec(answer)[1])
    expect([sh(workspace, 'git status --short --branch'), head(workspace)]).toEqual(['## main', first])
  },
)

test('commits are marks in and between turns', async ({ chat, workspace }) => {
  const first = init(workspace)
  await chat.play('Edit', 'echo b > a')
  await chat.play('Commit', commit)
  const second = head(workspace)
  sh(workspace, 'git switch -qc topic')
  await chat.command('/rewind mark switched')
  await chat.play('Chat')

  const { turns } = await chat.ask('timeline')
  expect(turns.map(({ headMoves, headMoveBefore }) => [headMoves?.length, headMoveBefore?.to.branch])).toEqual([
    [undefined, undefined],
    [1, undefined],
    [undefined, 'topic'],
  ])
  expect((await chat.command('/rewind')).text).toContain(
    `"Commit"  (Git moved from main at ${first} to main at ${second})`,
  )
})

test('a deleted repository is warned of', async ({ chat, workspace }) => {
  const first = init(workspace)
  await chat.play('Wipe', 'rm -rf .git a')

  const warning = `The Git repository is gone, and its commits with it. It was on main at ${first}.`
  expect((await chat.command('/rewind diff 1')).text).toContain(warning)
  expect((await chat.command('/rewind 1')).text).toContain(warning)
})
