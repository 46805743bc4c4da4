// Which of today's files are carried back to each point, as lines of a `.gitignore`.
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

const exactly = (path: string): string => `/${path.replace(/^\.\//, '').replace(/[\\*?[\]]/g, '\\$&')}`

export function allTests(command: string): string[] {
  const scripts = simpleCommands(command).flatMap(({ words }) => words.filter((word) => CHECK_SCRIPT.test(word)))
  return [...TESTS, ...SUPPORT, ...scripts.map(exactly)]
}

/** One test of newer code can stop a whole suite from loading. These rules leave all but the failing files behind. */
export function failingTests(carried: Iterable<string>, places: string): string[] | undefined {
  const isNamed = (path: string): boolean => places.includes(path.split('/').slice(-2).join('/'))
  const failing = [...carried].filter(isNamed)
  return failing.length > 0 ? [...SUPPORT, ...failing.map(exactly)] : undefined
}
