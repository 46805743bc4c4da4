// The `filesnap` command on a store that the plugin has written.
import { execFileSync } from 'node:child_process'
import { expect } from 'vitest'
import { test, type TestHost } from './test-host.ts'
import { valueOf } from './values.ts'

function filesnap(host: TestHost, line: string) {
  const args = ['--data-dir', host.dataDir, ...line.split(' ')]
  const output = execFileSync(process.env.FILESNAP_ENGINE, args, { cwd: host.workspace, encoding: 'utf8' })
  return output
    .trim()
    .split('\n')
    .map((json) => JSON.parse(json))
}

const positions = (host: TestHost, flags = '') =>
  filesnap(host, `log${flags}`).flatMap(({ position }) => position ?? [])

test('every position means the same point to the command as to the plugin', async ({ host, chat }) => {
  chat.turns.push({ turn: 1, key: 'before-the-install', prompt: 'Old', origin: 'user', at: 0, steps: new Map() })
  await chat.play('Two steps', 'echo 1 > a', 'echo 2 > a')
  await chat.play('One step', 'echo 3 > a')

  const listed = filesnap(host, 'log --all').filter(({ position }) => position)
  expect(listed.map(({ position }) => position).join(' ')).toBe('2 2.1 2.1+ 2.2 2.2+ 2.end 3 3.1 3.1+ 3.end')
  for (const { position, point } of listed) {
    const diff = valueOf(await chat.typed(`/rewind diff ${position}`))
    expect(diff.target, position).toBe(point)
  }
})

test('the command follows a rewind into its fork, and a redo back', async ({ host, chat }) => {
  await chat.playNumbered(1, 2, 3)
  const fork = await chat.restore('/rewind 2')
  expect(positions(host)).toEqual(['1'])
  await fork.playNumbered(4)
  expect(positions(host)).toEqual(['1', '2'])
  expect(positions(host, ` --session ${chat.id.slice(0, 6)}`)).toEqual(['1', '2', '3'])

  await fork.restore('/redo --force')
  expect(filesnap(host, 'log').at(-1).session).toBe(chat.id)
})

test('a fork that dsh made by itself has its inherited turns once it is opened', async ({ host, chat }) => {
  await chat.playNumbered(1, 2, 3)
  const fork = chat.branch(2)
  await fork.ask('timeline')
  expect(positions(host, ` --session ${fork.id}`)).toEqual(['1', '2'])
})
