import { expect, test } from 'vitest'
import { compareNotebooks } from './cells.ts'

const code = (source, ...outputs) => ({ cell_type: 'code', source, outputs, metadata: {}, execution_count: 1 })
const shown = (data) => ({ output_type: 'display_data', data })
const file = (cells, metadata = {}) => Buffer.from(JSON.stringify({ cells, metadata, nbformat: 4 }, null, 1))
const compare = (before, after) => compareNotebooks({ before: file(before), after: file(after) })
const outline = ({ cells }) => cells.map(({ number, change }) => `${number} ${change}`)

test('one changed word is one cell, though every cell has run again', () => {
  const cells = (word, run) =>
    [code('a = 1'), code(['x = 1\n', `plot("${word}")`], shown({ 'image/png': `${word}\n` })), code('b = 2')].map(
      (cell) => ({ ...cell, execution_count: run }),
    )
  const diff = compare(cells('AAAA', 1), cells('BBBB', 2))
  expect(diff).toMatchObject({ unchanged: 2, touched: 2, metadata: undefined })
  expect(diff.cells).toMatchObject([
    {
      number: 2,
      source: { hunks: [{ before: [1, 2], after: [1, 2] }] },
      outputs: { differ: true, after: [{ image: 'data:image/png;base64,BBBB' }] },
    },
  ])
})

test('cells are matched by their id, their text or their words', () => {
  const [keep, gone] = [code('keep'), code('import os')]
  expect(
    outline(compare([keep, gone, code('total = sum(rows)')], [keep, code('print(1)'), code('total = max(rows)')])),
  ).toEqual(['2 added', '2 removed', '3 changed'])
  expect(outline(compare([{ ...gone, id: 'a' }], [keep, { ...code('other'), id: 'a' }]))).toEqual([
    '1 added',
    '2 changed',
  ])
  expect(outline(compareNotebooks({ before: Buffer.from(''), after: file([keep]) }))).toEqual(['1 added'])
})

test('outputs are only ever text or images', () => {
  const outputs = [
    shown({ 'text/html': ['<script>', 'alert(1)</script>'] }),
    shown({ 'image/svg+xml': '<svg/>' }),
    shown({ 'application/json': { a: 1 } }),
    { output_type: 'error', ename: 'E', evalue: '', traceback: ['\u001b[0;31mE\u001b[0m', 'line 1'] },
    { output_type: 'stream', text: ['a\n', 'b'] },
  ]
  expect(compare([code('x')], [code('x', ...outputs)]).cells[0].outputs.after).toEqual([
    { text: '<script>alert(1)</script>' },
    { image: 'data:image/svg+xml,%3Csvg%2F%3E' },
    { text: '{\n "a": 1\n}' },
    { text: 'E\nline 1' },
    { text: 'a\nb' },
  ])
})

test('a byte order mark and CRLF do no harm, and changed metadata shows', () => {
  const after = Buffer.from(`\ufeff${file([code('x')], { kernel: 'r' })}`.replaceAll('\n', '\r\n'))
  const { cells, metadata } = compareNotebooks({ before: file([code('x')]), after })
  expect([cells, metadata.after.lines]).toEqual([[], ['{', ' "kernel": "r"', '}']])
})

test.each([
  '<<<<<<< HEAD',
  'null',
  '{"worksheets":[]}',
  '{"cells":[1]}',
  '{"cells":[{"cell_type":"code","outputs":[7]}]}',
])('%s is left to the plain diff', (broken) =>
  expect(compareNotebooks({ before: file([code('x')]), after: Buffer.from(broken) })).toBeUndefined(),
)
