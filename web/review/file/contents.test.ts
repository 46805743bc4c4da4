import { expect, test } from 'vitest'
import { ContentReader } from './reader.ts'
import { loadContents, viewsOf } from './contents.ts'
import { compareText } from '../diff/compare.ts'
import { listRemarks, summarise } from './describe.ts'
import { ABSENT, stored } from '../fixtures.ts'
import { Request } from '../../request.ts'

const { signal } = new AbortController()

/** A reader over content that is held in memory, and the requests that it has made. */
function memoryStore() {
  const blobs = new Map()
  const requests = []
  const call = async (_endpoint, { content, offset, length }) => {
    requests.push([offset, length])
    const bytes = blobs.get(content)
    if (!bytes) return { ok: false, refusal: { code: 'unknown-content', message: 'Gone.' } }
    return {
      ok: true,
      value: { base64: bytes.subarray(offset, offset + length).toString('base64'), size: bytes.length },
    }
  }
  const put = (data, mode = 0o644) => {
    const bytes = Buffer.from(data)
    blobs.set(bytes.toString('base64'), bytes)
    return { kind: 'file', content: bytes.toString('base64'), size: bytes.length, mode }
  }
  return { reader: new ContentReader({ call }, 's'), put, requests }
}

const { reader, put } = memoryStore()
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')
const link = (target) => ({ kind: 'link', target })

async function linesFor(before, after) {
  const sides = { before, after }
  const contents = await loadContents({ sides }, { reader, compare: compareText }, signal)
  return [...(contents.hunks?.length ? [] : [summarise(contents, sides)]), ...listRemarks(contents, sides)].join(' ')
}

test.each([
  [put('a'), put('a', 0o755), 'Only the permissions change: 644 → 755 (executable).'],
  [put('a', 0o755), put('b'), 'The permissions change too: 755 → 644 (no longer executable).'],
  [{ kind: 'directory', mode: 0o755 }, { kind: 'directory', mode: 0o700 }, 'Only the permissions change: 755 → 700.'],
  [put('a\r\nb\r\n'), put('a\nb\n'), 'Only the line endings change: CRLF → LF.'],
  [put('a\nb\n'), put('a\r\nc\n'), 'The line endings change too: LF → mixed.'],
  [put('a\n'), put('\ufeffa\n'), 'The encoding changes: UTF-8 → UTF-8 with BOM.'],
  [link('a'), link('b'), 'The symbolic link points somewhere else.'],
  [put('a'), link('b'), 'A file becomes a symbolic link.'],
  [link('a'), ABSENT, 'A symbolic link is deleted. What it points to is not touched.'],
  [ABSENT, put(''), 'An empty file is added.'],
  [{ kind: 'directory', mode: 0o755 }, ABSENT, 'An empty folder is deleted.'],
  [put('\0'.repeat(5000)), ABSENT, 'This is a binary file, so there are no lines to compare.'],
  [put('a'), put('a'), 'The contents are the same.'],
  [put('a'), { ...stored('unread'), size: 9e6 }, 'This file is too large to show. It is still restored in full.'],
])('a change that a diff does not show is put in words: %#', async (before, after, expected) => {
  expect(await linesFor(before, after)).toBe(expected)
})

test('UTF-16 is read although the engine calls it binary', async () => {
  expect(await linesFor(put(utf16('a')), put(utf16('b')))).toMatch(/^Read as UTF-16LE/)
  expect(await linesFor(put('a'), put(utf16('a')))).toBe(
    'The text is the same, but it is stored as different bytes. The encoding changes: UTF-8 → UTF-16LE.',
  )
})

test('no change of permissions is announced for a file that is restored in part', () => {
  const sides = { before: put('a'), after: put('b', 0o755) }
  const diff = compareText({ before: Buffer.from('a'), after: Buffer.from('b') })
  expect([listRemarks(diff, sides).length, listRemarks(diff, sides, true).length]).toEqual([1, 0])
})

test('content is fetched in pages, once', async () => {
  const { reader, put, requests } = memoryStore()
  const bytes = Buffer.alloc(2_500_000, Buffer.from([0, 255, 128, 10, 7]))
  const state = put(bytes)
  expect(bytes.equals(await reader.read(state, signal))).toBe(true)
  expect(bytes.equals(await reader.read(state, signal))).toBe(true)
  expect(requests).toHaveLength(3)
})

test('a refusal reaches the view, and a late reply does not', async () => {
  const request = new Request()
  const slow = Promise.withResolvers()
  const first = request.run(() => slow.promise)
  await request.run((signal) => reader.read(stored('missing'), signal))
  slow.resolve('late')
  await first
  expect(request.state.value).toMatchObject({ status: 'refused', refusal: { code: 'unknown-content' } })
})

test('images open as pictures and pages as source', () => {
  const sides = { before: stored('a'), after: stored('b') }
  expect(viewsOf('Logo.SVG', sides)).toEqual(['pictures', 'overlay', 'source'])
  expect(viewsOf('a.png', { ...sides, after: ABSENT })).toEqual(['pictures'])
  expect(viewsOf('index.html', sides)).toEqual(['source', 'pages'])
  expect(viewsOf('png', sides)).toEqual(['source'])
})
