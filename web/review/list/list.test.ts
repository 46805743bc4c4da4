import { expect, test } from 'vitest'
import { linesOf, listEntries } from '../entries.ts'
import { ABSENT, BY_TOOL, byCommand, planned, planOf, renamed } from '../fixtures.ts'
import { SelectionModel } from '../selection.ts'
import { FileList, ListState } from './list.ts'
import { countsOf, withoutOthers } from './listed.ts'
import { isContainer } from './tree.ts'

const listOf = (...args) => new FileList(listEntries(...args), new ListState())
const outline = (list) =>
  list.rows.value.map(({ node, level, folder }) => {
    const name = node.kind === 'group' ? `[${node.group}]` : node.name || node.file.path.slice(folder.length)
    return '  '.repeat(level - 1) + name
  })

test('folders come first, numbers sort by value, and no row is spent on a folder with one thing in it', () => {
  const paths = ['z.md', 'src/a10.ts', 'src/a2.ts', 'src/deep/er/x.ts', 'src/deep/er/y.ts', '/etc/app/conf', 'a/b/c']
  expect(outline(listOf(paths.map((path) => planned(path))))).toEqual([
    'src',
    '  deep/er',
    '    x.ts',
    '    y.ts',
    '  a2.ts',
    '  a10.ts',
    '/etc/app/conf',
    'a/b/c',
    'z.md',
  ])
})

test('a plan has what goes back and what stays, and a tick moves a file but not the diff on show', () => {
  const files = [
    planned('edited'),
    planned('mine', { authors: [{ kind: 'outside' }], selected: false }),
    planned('dist/a', { gitIgnored: true }),
    planned('dist/b', { gitIgnored: true }),
    planned('more'),
  ]
  const selection = new SelectionModel(planOf(files))
  const entries = listEntries(files, [{ path: 'big.bin', reason: 'too-large' }], selection)
  const list = new FileList(entries, new ListState(), selection)
  expect(outline(list).join('')).toBe('[ticked]  dist  edited  more[unticked]  big.bin  mine')
  expect(list.shown(undefined).file.path).toBe('edited')

  selection.toggle([0])
  selection.toggle([1])

  expect(outline(list).join('')).toBe('[ticked]  dist  mine  more[unticked]  big.bin  edited')
  expect(list.shown(undefined).file.path).toBe('edited')
})

const UNKNOWN = { kind: 'unknown', doubt: 'background' }

test.each([
  ['agent', {}],
  ['command', { authors: [byCommand('npm test'), BY_TOOL] }],
  ['both', { authors: [BY_TOOL, { kind: 'outside' }] }],
  ['both-chats', { authors: [BY_TOOL, { kind: 'outside', session: 'other' }] }],
  ['both', { authors: [BY_TOOL, { kind: 'outside', session: 'other' }, { kind: 'outside' }] }],
  ['both-unknown', { authors: [BY_TOOL, UNKNOWN] }],
  ['outside', { authors: [{ kind: 'outside' }, { kind: 'restore' }] }],
  ['other-chat', { authors: [{ kind: 'outside', session: 'other' }] }],
  ['unknown', { authors: [UNKNOWN, { kind: 'outside' }] }],
  ['restore', { authors: [{ kind: 'restore' }] }],
  ['ignored', { gitIgnored: true }],
  ['conflict', { gitIgnored: true, conflict: 'overlap' }],
])('a row has the badge %s', (badge, fields) => {
  expect(listEntries([planned('file', fields)])).toMatchObject([{ badge }])
})

test('a rename is one entry that changes no lines and is found under either name', () => {
  const list = listOf([...renamed('old.ts', 'z/new.ts'), planned('a/first.ts')])
  const entry = list.shown({ path: 'old.ts' })
  expect(entry).toMatchObject({ status: 'rename', indexes: [1, 0], file: { path: 'z/new.ts' } })
  expect(linesOf(entry)).toEqual({ added: 0, removed: 0 })
  expect(list.groups.value[0]).toMatchObject({ size: 2, deletions: 0 })
  list.setFilter('old')
  expect(outline(list)).toEqual(['z/new.ts'])
})

test('halves of a rename that a restore treats differently stay apart', () => {
  const [from, to] = renamed('old.ts', 'new.ts')
  expect(entriesOfPlan([{ ...from, selected: false, kept: true }, to]).map(({ status }) => status)).toEqual([
    'delete',
    'create',
  ])
})

const entriesOfPlan = (files, fields) => listEntries(files, [], new SelectionModel(planOf(files, fields)))
const GONE = { change: 'delete', after: ABSENT }

test.each([
  [[planned('a/dev.db', GONE), planned('a/dev.db-wal', GONE)], 'a/dev.db', 'delete'],
  [[planned('dev.db-shm', GONE), planned('dev.db-wal', GONE)], 'dev.db', 'modify'],
  [[planned('pg/base/1', GONE), planned('pg/pg_wal/2')], 'pg', 'modify'],
  [[planned('pg/base/1', GONE), planned('pg/pg_wal/2', GONE)], 'pg', 'delete'],
  [renamed('data/old.db', 'data/new.db'), 'data/new.db', 'create'],
])('a database is one entry that is found by any of its files: %#', (files, path, status) => {
  const entries = entriesOfPlan(files, { units: [{ kind: 'database', path, files: [0, 1] }] })
  expect(entries).toMatchObject([{ file: { path }, status, indexes: [0, 1] }])
  const list = new FileList([...listEntries([planned('0')]), ...entries], new ListState())
  expect(files.map((file) => list.shown(file))).toEqual([entries[0], entries[0]])
})

test('a database that is left is one entry too, and what is gone is not said to be left', () => {
  const left = [
    { path: 'dev.db', reason: 'blocked', cause: 'open' },
    { path: 'dev.db-wal', reason: 'blocked', cause: 'database', by: 'dev.db' },
    { path: 'key', reason: 'excluded', cause: 'vanished' },
  ]
  expect(outline(listOf([], left))).toEqual(['[left]', '  dev.db', '[vanished]', '  key'])
})

test('a move out of a git-ignored folder is one entry in sight, and an only copy has its own badge', () => {
  const [from, to] = renamed('src/a.js', 'dist/a.js')
  const files = [from, { ...to, gitIgnored: true }, planned('a.pdf', { ...GONE, selected: false, kept: true })]
  expect(entriesOfPlan(files, { units: [{ kind: 'move', files: [0, 1] }], onlyCopies: [2] })).toMatchObject([
    { status: 'rename', indexes: [1, 0], badge: 'agent' },
    { indexes: [2], badge: 'only-copy' },
  ])
})

test('the filter takes words in any order, case and Unicode form, and sees into folded containers', () => {
  const list = listOf([planned('docs/Cafe\u0301.md', { gitIgnored: true }), planned('docs/tea.md'), planned('café.ts')])
  list.setFilter('CAFÉ')
  expect(outline(list)).toEqual(['café.ts', '[ignored]', '  docs/Cafe\u0301.md'])
  list.setFilter('tea docs/')
  expect(list.groups.value.map(({ indexes }) => indexes)).toEqual([[1]])
})

test('stepping follows the order on screen and opens what is folded', () => {
  const list = listOf([
    planned('b'),
    planned('tmp/x', { gitIgnored: true, change: 'delete', after: ABSENT }),
    planned('a'),
  ])
  const first = list.shown({ path: 'not in the list' })
  expect(first.file.path).toBe('a')
  expect(list.neighbour(first, -1)).toBeUndefined()
  const last = list.neighbour(list.neighbour(first, 1), 1)
  expect(list.neighbour(last, 1)).toBeUndefined()
  expect(list.rows.value.at(-1).node).toMatchObject({ kind: 'group', deletions: 1 })
  list.reveal(last)
  expect(list.rows.value.at(-1).node).toBe(last)
})

test('names that display alike but differ in bytes are told apart', () => {
  const files = ['/w==', '/g=='].map((pathBytes) => planned('\ufffd', { pathBytes }))
  const list = listOf(files)
  expect(new Set(list.rows.value.filter(({ node }) => !isContainer(node)).map(({ node }) => node.key)).size).toBe(2)
  expect(list.shown(files[1]).indexes).toEqual([1])
})

test('with nothing to choose, the files are one tree, a move is one row, and others’ files are counted apart', () => {
  const [from, to] = renamed('src/old.ts', 'src/new.ts')
  const files = [
    { ...from, authors: [byCommand('mv')] },
    { ...to, renameLines: [1, 1] },
    planned('src/mine.ts', { authors: [{ kind: 'outside' }] }),
    planned('both.ts', { authors: [BY_TOOL, { kind: 'outside' }] }),
    planned('app.log', { gitIgnored: true }),
  ]

  expect(outline(new FileList(listEntries(files), new ListState()))).toEqual([
    'src',
    '  mine.ts',
    '  new.ts',
    'both.ts',
    '[ignored]',
  ])
  expect(countsOf(files)).toEqual({ files: 4, added: 7, removed: 4 })
  expect(countsOf(withoutOthers(files))).toEqual({ files: 3, added: 5, removed: 3 })
})
