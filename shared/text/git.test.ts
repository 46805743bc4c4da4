import { expect, test } from 'vitest'
import { describeHeadMove } from './git.ts'

const at = (branch, commit) => ({ state: 'known', branch, commit: commit?.repeat(40) })

test.each([
  [at('main', 'a'), at('main', 'b'), 'Git moved to main (bbbbbbb)'],
  [at('main', 'a'), at('fix', 'a'), 'Git switched to fix (aaaaaaa)'],
  [at('main', 'a'), at(undefined, 'b'), 'Git moved to bbbbbbb'],
  [at('main', 'a'), { state: 'unknown' }, 'Git moved to an unknown commit'],
  [at('main', 'a'), { state: 'none' }, 'Git repository deleted'],
  [{ state: 'none' }, at('main'), 'Git repository created, at main (no commit yet)'],
])('a move of HEAD is worded as what is known of it: %#', (from, to, words) => {
  expect(describeHeadMove({ from, to })).toBe(words)
})
