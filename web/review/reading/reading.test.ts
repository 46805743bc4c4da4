import { beforeEach, expect, test, vi } from 'vitest'
import { listEntries } from '../entries.ts'
import { chooseEncoding, encodingOf } from '../file/preferences.ts'
import { planned, stored } from '../fixtures.ts'
import { Comments } from './comments.ts'
import { patchAsText, patchName } from './patch.ts'
import { Viewed } from './viewed.ts'

const storage = new Map()
beforeEach(() => {
  storage.clear()
  vi.stubGlobal('localStorage', { getItem: (key) => storage.get(key) ?? null, setItem: storage.set.bind(storage) })
})

const change = (path, before, after, mode?) =>
  listEntries([planned(path, { before: stored(before), after: stored(after, mode) })])[0]

test('a tick survives a reload, and holds for that very change alone', () => {
  new Viewed().toggle(change('a', 'one', 'two'))
  const viewed = new Viewed()

  expect(viewed.has(change('a', 'one', 'two'))).toBe(true)
  const others = [change('a', 'one', 'three'), change('a', 'zero', 'two'), change('a', 'one', 'two', 0o755)]
  expect([...others, change('b', 'one', 'two')].filter((entry) => viewed.has(entry))).toEqual([])
  viewed.toggle(change('a', 'one', 'two'))
  expect(new Viewed().has(change('a', 'one', 'two'))).toBe(false)
})

test('two tabs keep one another’s ticks', () => {
  const entries = [change('a', '1', '2'), change('b', '1', '2')]
  ;[new Viewed(), new Viewed()].forEach((tab, n) => tab.toggle(entries[n]))
  expect(entries.map((entry) => new Viewed().has(entry))).toEqual([true, true])
})

test('ticks last for the page where storage is full or damaged', () => {
  localStorage.getItem = () => '{"not": "a list"}'
  localStorage.setItem = () => {
    throw new Error('Quota exceeded')
  }
  const [viewed, entries] = [new Viewed(), [change('a', '1', '2'), change('b', '1', '2')]]
  for (const entry of entries) viewed.toggle(entry)
  expect(entries.map((entry) => viewed.has(entry))).toEqual([true, true])
})

test('comments of several files and versions make one prompt, in order, quote only what may be, and are then gone', () => {
  const typed = new Comments('s')
  function comment(version, line, quote, note) {
    typed.open(version, line, quote)
    typed.write(
      typed.on(version).find((other) => other.line === line),
      note,
    )
  }
  const newer = { path: 'src/b.js', content: 'new', label: 'After turn 2' }
  comment(newer, 10, '  return 1', 'Why one?\nUse the limit. ')
  comment(newer, 5, 'blank', '  ')
  comment({ ...newer, content: 'old', label: 'Before turn 2' }, 9, 'check()', 'Bring this back.')
  comment({ ...newer, path: 'a.js' }, 1, 'let a', 'Use const.')
  typed.open(newer, 10, '  return 1')

  const comments = new Comments('s')
  expect(comments.on(newer).map(({ line }) => line)).toEqual([10])
  expect(new Comments('another').written.value).toEqual([])
  expect(comments.takePrompt(['src/b.js']).split('\n\n').slice(1)).toEqual([
    'a.js:1 (After turn 2)\nUse const.',
    'src/b.js:9 (Before turn 2)\n> check()\nBring this back.',
    'src/b.js:10 (After turn 2)\n> return 1\nWhy one?\nUse the limit.',
  ])
  expect(new Comments('s').written.value).toEqual([])
})

test('a patch is copied only if the clipboard would hold the same bytes', () => {
  expect(patchAsText({ bytes: Buffer.from('+你好\r\n') })).toBe('+你好\r\n')
  expect(patchAsText({ bytes: Buffer.from('2bc4e3bac30a', 'hex') })).toBeUndefined()
  expect(patchName({ before: '第 3 轮之前', after: 'After turn 3 · ../try' })).toBe(
    '第-3-轮之前_after-turn-3-try.patch',
  )
})

test('an encoding is that of one file', () => {
  chooseEncoding('s', { key: 'a.txt' }, 'GBK')
  expect(['a.txt', 'b.txt'].map((key) => encodingOf('s', { key }))).toEqual(['GBK', undefined])
})
