import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { TOKENS } from './colours.ts'
import { compareText } from './compare.ts'
import { drawPieces } from './draw.ts'
import { LEGACY_ENCODINGS } from './encoding.ts'
import { layOut } from './layout.ts'
import { DiffModel } from './model.ts'
import { colourLines } from './syntax.ts'

const compare = (before, after, options) =>
  compareText({ before: Buffer.from(before), after: Buffer.from(after), ...options })
const numbered = (count) => Array.from({ length: count }, (_, n) => `line ${n + 1}\n`).join('')

const rawLines = (bytes) => bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? []

/** What the wire contract says that a restore writes. */
function splice(before, after, hunks) {
  const lines = rawLines(before)
  for (const hunk of hunks.toReversed()) {
    lines.splice(hunk.before[0], hunk.before[1] - hunk.before[0], ...rawLines(after).slice(...hunk.after))
  }
  return Buffer.from(lines.join(''), 'latin1')
}

const blocksOf = (model, { chosen = model.diff.hunks, style = 'split' } = {}) =>
  layOut({
    hunks: model.diff.hunks,
    beforeLength: model.diff.before.lines.length,
    wrap: model.diff.wrap,
    style,
    chosen: new Set(chosen),
    opened: model.opened.value,
  }).flatMap(({ blocks }) => blocks)

const awkwardBytes = fc
  .array(
    fc.constantFrom('a', 'b', '\n', '\n', '\r\n', '\r', '\xef\xbb\xbf', '\x81', '\x80', '\xe4\xb8\xad', '0', '\x8f'),
    {
      size: 'medium',
    },
  )
  .map((parts) => Buffer.from(parts.join(''), 'latin1'))

test('hunks are ranges of the raw bytes, and together they make the other side exactly', async () => {
  const encodings = fc.constantFrom(
    undefined,
    ...LEGACY_ENCODINGS.filter((name) => name.startsWith('Windows')),
    'GB18030',
  )
  await fc.assert(
    fc.property(awkwardBytes, awkwardBytes, encodings, (before, after, encoding) => {
      const diff = compare(before, after, { encoding })
      expect(splice(before, after, diff.hunks)).toEqual(after)
      expect(diff.before.lines).toHaveLength(rawLines(before).length)
      expect(diff.after.lines).toHaveLength(rawLines(after).length)
    }),
    { seed: 1, numRuns: 500 },
  )
})

test('the right-hand side on show is the file that the chosen hunks write, line for line', async () => {
  const run = fc.tuple(fc.integer({ min: 0, max: 5 }), fc.constantFrom(1, 2, 9, 50))
  const file = fc.array(run).map((runs) => Buffer.from(runs.map(([id, count]) => `${id}\n`.repeat(count)).join('')))
  const style = fc.constantFrom('split', 'unified')
  await fc.assert(
    fc.property(file, file, fc.nat(), style, (before, after, ticks, style) => {
      const model = new DiffModel(compare(before, after))
      const chosen = model.diff.hunks.filter((_, n) => (ticks >> n) & 1)
      for (const block of blocksOf(model, { chosen, style })) if (block.kind === 'fold') model.expand(block, 'all')

      const shown = []
      for (const piece of blocksOf(model, { chosen, style })) {
        const excerpts = model.excerpts(piece, '')
        const { lines } = excerpts.changed ? excerpts.after : excerpts.before
        if (lines.length > 0) expect(excerpts.after.number).toBe(shown.length + 1)
        shown.push(...lines.map((line) => `${line}\n`))
      }
      expect(shown.join('')).toBe(splice(before, after, chosen).toString())
    }),
    { seed: 1, numRuns: 200 },
  )
})

test('a diff that runs out of time counts as rewritten, in one hunk that is still exact', () => {
  const lines = rawLines(Buffer.from(numbered(5000)))
  const [before, after] = [lines, lines.toReversed()].map((middle) => Buffer.from(`head\n${middle.join('')}tail`))
  const diff = compare(before, after, { timeoutMs: 1 })
  expect(diff).toMatchObject({ rewritten: true, hunks: [{ before: [1, 5001], after: [1, 5001] }] })
  expect(splice(before, after, diff.hunks).equals(after)).toBe(true)
})

test('carriage returns show only where they can be the difference', () => {
  expect(compare('a\r\nb\r\n', 'a\r\nc\r\n').after.lines).toEqual(['a', 'c'])
  expect(compare('a\r\n', 'a\n')).toMatchObject({
    before: { lines: ['a␍'] },
    after: { lines: ['a'] },
    onlyEndings: true,
  })
})

test('characters that hide or reorder code are spelled out', () => {
  expect(compare('', 'a\u202eb\u200b\x1b\tc').after.lines).toEqual(['a‹U+202E›b‹U+200B›␛\tc'])
})

test('text that is not UTF-8 is read in the chosen encoding, and differs even where it cannot be read', () => {
  const [before, after] = [Buffer.from('c4e3', 'hex'), Buffer.from('c4e4', 'hex')]
  expect(compare(before, after)).toMatchObject({ hunks: [{ before: [0, 1] }], before: { encoding: 'other' } })
  expect(compare(before, after, { encoding: 'GB18030' }).before.lines).toEqual(['你'])
})

test('unchanged lines are folded around three of context, and open from either end', () => {
  const model = new DiffModel(compare(numbered(200), numbered(200).replace('line 100\n', 'changed\n')))
  const folds = () => blocksOf(model).filter(({ kind }) => kind === 'fold')
  expect(folds().map(({ hidden }) => hidden)).toEqual([96, 97])
  model.expand(folds()[0], 'bottom')
  model.expand(folds()[1], 'all')
  expect(folds().map(({ hidden }) => hidden)).toEqual([76])
})

test('very long lines are cut, say so, and are drawn a few at a time', () => {
  const model = new DiffModel(compare('', `${'x'.repeat(9000)}\n`.repeat(10)))
  expect(model.diff.cut).toBe(true)
  expect(blocksOf(model)).toHaveLength(10)
})

test('stepping stops at either end, and starts from between two changes', () => {
  const model = new DiffModel(compare('a\nb\nc\n', 'x\nb\ny\n'))
  expect([model.step(0, -1), model.step(1, 1)]).toEqual([false, false])
  model.step(0.5, 1)
  expect(model.cursor.value.hunk).toBe(1)
  model.step(0.5, -1)
  expect(model.cursor.value.hunk).toBe(0)
})

test.each(['split', 'unified'])('a %s table escapes markup, marks words and notes a missing newline', (style) => {
  const model = new DiffModel(compare('<img src=a> one\n', '<img src=a> two'))
  const [html] = drawPieces({ style, pieces: blocksOf(model).map((piece) => model.excerpts(piece, 'No newline')) })
  expect(html).toContain('&lt;img src=a&gt; <del>one</del>')
  expect(html).toContain('&lt;img src=a&gt; <ins>two</ins>')
  expect(html.match(/No newline/g)).toHaveLength(1)
})

test('syntax colours line up with the text, also inside a long comment and after escaped characters', () => {
  const { tokens, lineStarts } = colourLines({ path: 'src/a.ts', lines: ['/* <&', 'const */', 'a < "😀" && 12'] })
  const at = (line, column) => TOKENS[tokens[lineStarts[line] + column]]
  expect([at(1, 0), at(2, 0), at(2, 4), at(2, 12)]).toEqual(['comment', '', 'string', 'constant'])
  expect(colourLines({ path: 'notes.unheard-of', lines: ['a'] })).toBeUndefined()
})

test('hidden whitespace leaves the real changes, among lines that are indented as they now are', () => {
  const diff = compare('a()\r\nb()\r\nc()\r\n', 'if (x) {\n  a()\n  B()\n\tc( )', { hideWhitespace: true })

  expect(diff).toMatchObject({ hidden: 2, before: { lines: ['  a()', 'b()', '\tc( )'] } })
  expect(diff.hunks).toEqual([
    { before: [0, 0], after: [0, 1] },
    { before: [1, 2], after: [2, 3] },
  ])
  // The second byte of "à" is a no-break space in Latin-1.
  expect(compare(Buffer.from('c3a0', 'hex'), Buffer.from('c3', 'hex'), { hideWhitespace: true }).hidden).toBe(0)
})

test('a diff either counts hidden lines, or has the very hunks that a restore writes', () => {
  const spaced = fc.array(fc.constantFrom('a', 'b', ' ', '\t', '\n', '\n', '\r\n')).map((parts) => parts.join(''))
  fc.assert(
    fc.property(spaced, spaced, (before, after) => {
      const diff = compare(before, after, { hideWhitespace: true })
      const written = splice(Buffer.from(before), Buffer.from(after), diff.hunks).toString()
      if (diff.hidden === 0) expect([written, diff.hunks]).toEqual([after, compare(before, after).hunks])
      else expect(written.replace(/\s/g, '')).toBe(after.replace(/\s/g, ''))
    }),
  )
})
