// What the user is told of paths that the store keeps out.
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { test } from './test-host.ts'
import { refusalOf, valueOf } from './values.ts'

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
