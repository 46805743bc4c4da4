import { expect, test } from 'vitest'
import { newestLine, openingLine, PAGE_LINES, pagesOfRuns } from './runs.ts'

test('neighbours with one origin are one run, and a run that crosses a page is labelled on both', () => {
  expect(pagesOfRuns([null, null, 0, ...Array(PAGE_LINES).fill(1), 0])).toEqual([
    [
      { lines: [0, 2], origin: null },
      { lines: [2, 3], origin: 0 },
      { lines: [3, PAGE_LINES], origin: 1 },
    ],
    [
      { lines: [PAGE_LINES, PAGE_LINES + 3], origin: 1 },
      { lines: [PAGE_LINES + 3, PAGE_LINES + 4], origin: 0 },
    ],
  ])
})

test('a file opens at the first of its newest lines', () => {
  expect(newestLine({ lines: [null, 1, 0, 0, 1], origins: [{ at: 20 }, { at: 10 }] })).toBe(2)
  expect(newestLine({ lines: [null, null], origins: [] })).toBe(0)
})

test('after a search the file opens at the newest line with that text, however old', () => {
  const blame = { lines: [0, null, 0, 1], origins: [{ at: 1 }, { at: 2 }] }
  const texts = ['a', 'Trim old', 'trim', 'b']
  expect(['trim', 'old', 'gone', undefined].map((sought) => openingLine(blame, texts, sought))).toEqual([2, 1, 3, 3])
})
