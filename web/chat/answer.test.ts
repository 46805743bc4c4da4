import { expect, test } from 'vitest'
import { foldLists, isFold, readAnswer } from './answer.ts'

const rows = (count: number): string[] => Array.from({ length: count }, (_, n) => `  ${n + 1}.txt`)
const shown = (lines: string[]) =>
  foldLists(readAnswer(lines.join('\n'))).map((line) =>
    isFold(line) ? line.hidden : line.pieces.map(({ words }) => words).join(''),
  )

test('a long list folds in its middle, and no sentence does', () => {
  const sentences = Array.from({ length: 30 }, (_, n) => `Sentence ${n}.`)

  expect(shown(['Written (50):', ...rows(50), 'Run /redo.']).slice(7)).toEqual([
    '7.txt',
    '8.txt',
    38,
    '47.txt',
    '48.txt',
    '49.txt',
    '50.txt',
    'Run /redo.',
  ])
  expect(shown(rows(15))).toHaveLength(15)
  expect(shown(sentences)).toEqual(sentences)
})

test("backticks mark a command in a sentence, and are the user's own in a row, a patch or JSON", () => {
  const code = (answer: string) => readAnswer(answer).flatMap(({ pieces }) => pieces.filter(({ isCode }) => isCode))

  expect(code('Run `/redo` there.')).toEqual([{ words: '/redo', isCode: true }])
  expect(['  a`b`.txt', '{"prompt":"`x`"}', 'diff --git a/a b/a\n+`x`'].flatMap(code)).toEqual([])
})

test('only an indented line with cells is a row of a table', () => {
  const lines = readAnswer('a │ b\n  1-9 │ your change\n  a.txt')
  expect(lines.map(({ isTabular }) => isTabular)).toEqual([false, true, false])
})

test('only a patch has added and removed lines', () => {
  const kinds = (answer: string) => readAnswer(answer).map(({ diff }) => diff)

  expect(kinds('diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n--- old\n+new')).toEqual([
    'context',
    'context',
    'context',
    'context',
    'removed',
    'added',
  ])
  expect(kinds('--files needs a target.')).toEqual([undefined])
})
