// What the user is told of paths that the store keeps out.
import { cp, readFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { test } from './test-host.ts'
import { readTexts, refusalOf, valueOf } from './values.ts'

test('after a wipe, what cannot come back is named as gone', async ({ chat, workspace }) => {
  const kept = { '.filesnapignore': 'deploy.pem\n', 'package.json': '{}' }
  await writeTree(workspace, { ...kept, '.env': 'A=1', 'deploy.pem': 'key', 'node_modules/p/index.js': '' })
  await chat.play('Look')
  await chat.ask('purge', { path: '.env' })
  await chat.play('Clean up', 'rm -rf ./* ./.[a-z]*')

  const { text } = await chat.command('/rewind 2 --files')

  const gone = ['.env', 'deploy.pem', 'node_modules']
  expect(text.match(/\S+(?= \(gone, and cannot be brought back\))/g)).toEqual(gone)
  const { redo } = await chat.ask('timeline')
  expect(redo).toMatchObject({ left: [], gone: gone.map((path) => ({ path })), goneCount: 3 })
  expect(await readTexts(workspace)).toEqual(kept)
})

test.for([
  { was: 'a\n', change: 'rm .filesnapignore', ends: 'a\n' },
  { was: '# Keys\r\na\r\nb', change: 'echo b > .filesnapignore', ends: '# Keys\r\na\r\nb' },
  {
    was: '*.pem\n!ca.pem\nb\n',
    change: 'head -2 .filesnapignore > t; mv t .filesnapignore',
    ends: '*.pem\n!ca.pem\nb\n',
  },
  { was: 'a\n', change: 'echo b >> .filesnapignore', ends: 'a\nb\n' },
  { was: '*.pem\n!ca.pem\n', change: 'echo "*.pem" > .filesnapignore', ends: '*.pem\n' },
  { was: 'a', change: 'echo b > .filesnapignore', next: 'rm .filesnapignore', ends: 'a\nb\n' },
])('the ignore file goes back, but lifts no rule: %j', async ({ was, change, next, ends }, { chat, workspace }) => {
  await writeTree(workspace, { '.filesnapignore': was })
  await chat.play('Tidy', change, next ?? 'true')

  await chat.restore('/rewind 1 --keep-mine')
  expect(await readFile(join(workspace, '.filesnapignore'), 'utf8')).toBe(ends)
})

test('a relink names what its points hold although the folder excludes it', async ({ host, chat, workspace }) => {
  await writeTree(workspace, { code: '', 'deploy.pem': 'key', 'keys/a': 'key' })
  await chat.play('Look')
  const copy = join(host.root, 'copy')
  await cp(workspace, copy, { recursive: true })
  await writeTree(copy, { '.filesnapignore': '*.pem\nkeys/\n' })
  const there = host.chat(copy)
  await there.play('Look')
  await rm(join(copy, '.filesnapignore'))

  const { text } = await there.command('/rewind relink ../project')
  expect(text).toContain('`/rewind purge <path>` (2):\n  deploy.pem\n  keys')
  await there.ask('purge', { path: 'keys' })
  expect(await there.ask('relink', { from: workspace })).toEqual({ excluded: [{ path: 'deploy.pem' }] })
})

test('an export says how many of its files Git ignores', async ({ chat, workspace }) => {
  await writeTree(workspace, { '.gitignore': '.env\ndist/\n', '.env': 'A=1', 'dist/a.js': '', code: '' })
  await chat.play('Start', 'git init -q')

  expect(valueOf(await chat.typed('/rewind export 1.end --to ../one'))).toMatchObject({ written: 4, ignored: 2 })
  expect((await chat.command('/rewind export 1.end --to ../two')).text).toContain('Git ignores 2 of them.')
})

test('blame says why a file has no recorded lines', async ({ host, chat, workspace }) => {
  await host.load({ maxFileBytes: 100 })
  await writeTree(workspace, { '.filesnapignore': '*.pem', 'a.pem': 'key', large: 'x'.repeat(200), image: '\0' })
  await chat.play('Look')

  const reasonFor = async (path) => refusalOf(await chat.typed(`/rewind blame ${path}`)).reason
  expect(await reasonFor('a.pem')).toBe('lines-kept-out')
  expect(await reasonFor('large')).toBe('lines-unprotected')
  expect(await reasonFor('image')).toBe('not-text')
})
