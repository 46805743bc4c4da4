// Reads what a run printed: which tests failed, and whether the command or the code under test was there at all.

export interface TestOutput {
  /** The names of the failed tests. It is empty for a runner that is not known. */
  failed: string[]
  /** How many tests ran, if the runner got as far as saying so. */
  total?: number
  /** The lines that say that a module or a file could not be loaded. */
  unloaded: string[]
  /** The lines that say that a name is not defined. */
  undefinedNames: string[]
  /** The lines that give the place of a failure. */
  places: string
}

interface Runner {
  failure: RegExp
  /** The numbers in its matches add up to the total. */
  summary: RegExp
}

const RUNNERS: Record<string, Runner> = {
  node: {
    failure: /^\s*(?:not ok \d+ - (?!.*# TODO)(.+)|✖ (.+) \([\d.]+ms\))$/gm,
    summary: /(?<=^[#ℹ] tests )\d+$/gm,
  },
  pytest: {
    failure: /^(?:FAILED|ERROR) (\S+\.py\b.*?)(?: - .*)?$/gm,
    summary: /\d+(?= (passed|failed|skipped|errors?|xfailed|xpassed)\b[\w, ]* in [\d.]+s)/g,
  },
  unittest: { failure: /^(?:FAIL|ERROR): (\S+ \(.+)$/gm, summary: /(?<=^Ran )\d+(?= tests?)/gm },
  vitest: { failure: /^ FAIL {2}(.+)$/gm, summary: /(?<=^ +Tests .*\()\d+(?=\)$)/gm },
  jest: { failure: /^ {2}● (?!Console$)(.+)$/gm, summary: /(?<=^Tests: .*)\b\d+(?= total)/gm },
  // A title runs over a line for each suite, and ends with a colon.
  mocha: {
    failure: /(?<=\n\n|failing\n) {2}\d+\) ((?:.*\n {5,}){0,12}?.*):$/gm,
    summary: /(?<=^ {2})\d+(?= (passing|failing|pending)\b)/gm,
  },
  cargo: { failure: /^(?:test (.+) \.\.\.|(\S+) ---) FAILED$/gm, summary: /(?<=^running )\d+(?= tests?$)/gm },
  // Go counts nothing, and a panic keeps the other tests from running.
  go: { failure: /^\s*--- FAIL: (\S+)|^FAIL\t(\S+ \[\w+ failed\])$/gm, summary: /^FAIL$(?<!^panic: [^]*)/gm },
}

const UNLOADED =
  /Cannot find (module|package)|does not provide an export|Named export .* not found|Failed to (resolve|load) (import|url)|ModuleNotFoundError|ImportError: |LoadError|No such file or directory|Could not read package\.json|Missing script|No rule to make target|unresolved import|failed to resolve: |cannot find `|is not in (std|GOROOT)|no required module provides|cannot find (function|symbol|type|value)|no method named|: undefined: |undefined reference|command not found|: not found$/i
const UNDEFINED = /is not a (function|constructor)|module .* has no attribute|undefined method|uninitialized constant/
const PLACE = /\.\w+(:\d|::|", line \d)|^ ?FAIL /
const NOT_FOUND =
  /Missing script|No module named (pytest|unittest|tox|nox)\b|file or directory not found|No test files found|No tests found|No rule to make target|could not determine executable|Unknown command|Command ".*" not found|is not recognized as|unrecognized arguments|bad option|can't open file|^Could not find '|^ {2}requireStack: \[\]|-c: line \d+: (syntax error|unexpected EOF)/m

export function readOutput(printed: string): TestOutput {
  // A minified line in a stack trace would make the patterns slow.
  const lines = printed.split(/\r?\n/).map((line) => line.slice(0, 500))
  const text = lines.join('\n')
  const runners = Object.values(RUNNERS)
  const runner =
    runners.find(({ failure }) => text.search(failure) >= 0) ?? runners.find(({ summary }) => text.search(summary) >= 0)
  const names = runner ? [...text.matchAll(runner.failure)] : []
  const counts = runner && text.match(runner.summary)
  const matching = (pattern: RegExp): string[] => lines.filter((line) => pattern.test(line)).map((line) => line.trim())
  return {
    failed: [...new Set(names.map(([, ...groups]) => groups.join('').replace(/\s+/g, ' ')))],
    total: counts?.reduce((sum, count) => sum + (Number(count) || 0), 0),
    unloaded: matching(UNLOADED),
    undefinedNames: matching(UNDEFINED),
    places: matching(PLACE).join('\n'),
  }
}

/** Whether the shell or the runner did not know the command, an option or a file that it names. */
export const isUnknownCommand = (exitCode: number | null, printed: string): boolean =>
  exitCode === 126 || exitCode === 127 || NOT_FOUND.test(printed)
