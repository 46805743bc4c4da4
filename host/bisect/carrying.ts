// Which of today's files are carried back to each point, as lines of a `.gitignore`.
import { posix } from 'node:path'
import type { FileChange } from '../../shared/files.ts'
import { simpleCommands } from '../dsh/shell-line.ts'

const TEST_FOLDERS = ['test', 'tests', 'spec', '__tests__']
const SUPPORT = [
  ...TEST_FOLDERS.flatMap((folder) =>
    ['fixture*', 'support', '*helper*', 'util*'].map((name) => `**/${folder}/${name}`),
  ),
  'conftest.py',
  'testdata/',
  '__snapshots__/',
  '__mocks__/',
  '__fixtures__/',
  'pytest.ini',
  '.mocharc*',
  'jest.config.*',
  'vitest.config.*',
]
const TESTS = [
  ...TEST_FOLDERS.map((folder) => `${folder}/`),
  '*.test.*',
  '*.spec.*',
  '*_test.*',
  '*_spec.rb',
  'test_*.py',
  'tests.py',
  'test.*js',
  'test.ts',
  'test-*.*js',
]
/** A script that was written to show the fault. */
const CHECK_SCRIPT = /^[\w./-]*(repro|check|verify|smoke|test|bug)[\w.-]*\.([cm]?[jt]s|py|sh|rb|php)$/i

export const exactly = (path: string): string => `/${path.replace(/^\.\//, '').replace(/[\\*?[\]]/g, '\\$&')}`

export function allTests(command: string): string[] {
  const scripts = simpleCommands(command).flatMap(({ words }) => words.filter((word) => CHECK_SCRIPT.test(word)))
  return [...TESTS, ...SUPPORT, ...scripts.map(exactly)]
}

export const namedIn = (text: string, paths: Iterable<string>): string[] =>
  [...paths].filter((path) => text.includes(path.split('/').slice(-2).join('/')))

export interface Needed {
  files: string[]
  /** The old and the new path of each file that was moved. */
  moves: [string, string][]
}

/** Which of the changes that let the tests run brought what they had complained of. */
export function neededOf(all: FileChange[], carried: string[], complaints: string[]): Needed {
  const changes = all.filter(({ path }) => !carried.includes(path))
  const created = changes.filter(({ change }) => change === 'create')
  const named = created.filter(({ path }) => complaints.some((line) => line.includes(posix.parse(path).name)))
  const needed = [named, created].find(({ length }) => length > 0) ?? changes
  const files = needed.filter(({ renamePair }) => renamePair === undefined).map(({ path }) => path)
  // Tests stop at the first file that they miss, so all that moved with it count too.
  const moved = files.length < needed.length ? created.filter(({ renamePair }) => renamePair !== undefined) : []
  return { files, moves: moved.map(({ path, renamePair }) => [all[renamePair!]!.path, path]) }
}

/** One test of newer code can stop a whole suite from loading. These rules leave all but the failing files behind. */
export function failingTests(carried: Iterable<string>, places: string): string[] | undefined {
  const failing = namedIn(places, carried)
  return failing.length > 0 ? [...SUPPORT, ...failing.map(exactly)] : undefined
}
