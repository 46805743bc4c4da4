// What the user is told of paths that the store keeps out.
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { test } from './test-host.ts'
import { refusalOf } from './values.ts'

test('blame says why a file has no recorded lines', async ({ host, chat, workspace }) => {
  await host.load({ maxFileBytes: 100 })
  await writeTree(workspace, { '.filesnapignore': '*.pem', 'a.pem': 'key', large: 'x'.repeat(200), image: '\0' })
  await chat.play('Look')

  const reasonFor = async (path) => refusalOf(await chat.typed(`/rewind blame ${path}`)).reason
  expect(await reasonFor('a.pem')).toBe('lines-kept-out')
  expect(await reasonFor('large')).toBe('lines-unprotected')
  expect(await reasonFor('image')).toBe('not-text')
})
