// Judges from a command's text what it may write. No system says which process wrote a file without special rights.
import { existsSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, dirname, join, resolve } from 'node:path'
import { expandHome, isOutside } from '../support/paths.ts'
import type { Reach } from './listeners.ts'
import { runnerOf } from './script-runner.ts'
import { simpleCommands } from './shell-line.ts'

const anyOf = (...patterns: string[]): RegExp => new RegExp(`^(${patterns.join('|')})( |$)`)

/** What stands before the program that does the work. */
const PREFIX = anyOf(
  '\\w+=\\S*|[!{}]|if|then|elif|else|fi|while|until|do|done',
  '(env|time|nice|nohup|command|exec|xargs|cross-env|c8|nyc|npx|bunx|uvx)( -\\S+| \\d+)*|timeout( -\\S+)* [\\d.]+[smh]?',
  '(npm|pnpm|yarn|bundle) (exec|dlx)( --)?|(uv|poetry|pipenv|pdm|hatch|coverage) run( -\\S+)*( -m)?|(python[\\d.]*|py)( -[uB])* -m',
)
const TEST = '(test|tests|t|e2e|spec|coverage)([:-]\\S+)?'
const LINT = '(check|lint|typecheck|type-check)([:-]\\S+)?'
const RUN_SCRIPT = '(npm|pnpm|yarn|bun)( -\\S+| (--prefix|--filter|-C|-w) \\S+)*( run)?'
const RUN_TASK = '(make|just|task|rake|mvnw?|gradlew?)( -\\S+)*'
const READING = anyOf(
  'cd|pushd|popd|pwd|export|set|unset|for|true|false|exit|test|\\[\\[?|echo|printf|sleep|wait|date|seq|which|type|printenv',
  'cat|head|tail|less|nl|ls|tree|stat|file|wc|du|df|[ef]?grep|rg|ag|find|fd|diff|cmp|cut|tr|sort|uniq|column|jq|sed|awk',
  'basename|dirname|realpath|readlink|ps|pgrep|lsof|uname|whoami|\\w+sum|xxd|od|tee|curl|(source|\\.) \\S*activate',
  'Get-\\w+|Select-\\w+|Start-Sleep|Write-(Host|Output)|Set-Location|Test-Path',
  'git( -C \\S+| --no-pager)* (status|diff|log|show|blame|grep|ls-files|rev-parse|describe|fetch|stash (list|show))',
  'gh (pr (view|checks|diff|list)|run (view|watch|list))|docker( compose)? (ps|logs)',
)
const TESTING = anyOf(
  'jest|vitest|mocha|ava|tap|pytest|unittest|tox|nox|rspec|phpunit|pest|ctest|bats|cypress run|node( -\\S+)* --test|test-script',
  `${RUN_SCRIPT} ${TEST}|(pnpm|yarn|bun)( run)? (jest|vitest|mocha)`,
  `${RUN_TASK} (${TEST}|check)(?=$| -| \\w+=)`,
  'cargo( \\+\\S+)? (test|nextest)|go test|(python[\\d.]* )?(\\S*/)?manage\\.py test',
  '(playwright|deno|dotnet|swift|mix|flutter|dart|rails|bazel|zig build|composer|php artisan) test',
)
const LINTING = anyOf(
  'eslint|oxlint|stylelint|mypy|pyright|flake8|pylint|rubocop|shellcheck|golangci-lint run|(ruff|biome) check',
  '(tsc|vue-tsc) (.* )?--noEmit|(prettier|black|(cargo|deno) fmt|ruff format) (.* )?--check',
  `${RUN_SCRIPT} ${LINT}|(pnpm|yarn|bun)( run)? eslint|${RUN_TASK} ${LINT}(?=$| -| \\w+=)`,
  'cargo( \\+\\S+)? (check|clippy|bench)|go vet',
)
const CHECKING = new RegExp(`${TESTING.source}|${LINTING.source}`)
const BUILDING = anyOf(
  `${RUN_SCRIPT} (build|compile)([:-]\\S+)?|${RUN_TASK}( all| build| clean)*$`,
  'tsc|cmake|ninja|gcc|g\\+\\+|cc|clang|javac|(cargo|go|dotnet|swift|vite) build',
)
const UPDATING = '(update|fix|write|bless|accept|regen|overwrite|record)'
/** A passive program that is told to change files after all. */
const TOLD_TO_WRITE = [
  new RegExp(
    `^(?!(echo|printf|[ef]?grep|rg|git) )(.* )?(--?(\\w+-)*${UPDATING}|(run|npm|pnpm|yarn|bun|make|just) \\w+[:-]\\S*${UPDATING})`,
    'i',
  ),
  /^(?!(git|diff|sort|uniq|set|ps|date) )(.* )?-u( |$)/,
  /^(sed (.* )?(-[a-zA-Z]*i|--in-place)|awk .*(inplace|>|system)|rubocop (.* )?(-a|-A|--auto))/,
  /^(find (.* )?-(delete|exec|ok|fprint)|fd (.* )?(-x|-X|--exec)|(sort|tree|curl) (.* )?(-[a-zA-Z]*[oO]|--output|--remote-name))/,
]
const UPDATING_VARIABLE = new RegExp(`^\\w*(${UPDATING}\\w*=|=\\w*${UPDATING})`, 'i')

export function reachOf(line: string, workspace: string, workdir = '.'): Reach {
  let directory = resolve(workspace, expandHome(workdir))
  // A substitution in quotes is not split into its commands.
  let isPassive = !/`|"[^"\n]*\$\(/.test(line)
  let onlyReads = true
  const elsewhere = new Set<string>()

  for (const { words, writes } of simpleCommands(line)) {
    const locate = (word: string): string => resolve(directory, expandHome(word))
    const program = withoutPrefixes(words)
    const [name, ...operands] = program.split(' ')
    const written = [...writes, ...(name === 'tee' ? operands.filter((word) => !word.startsWith('-')) : [])]
    const isWriter = !onlyLooks(program) || words.some((word) => UPDATING_VARIABLE.test(word))
    if (isWriter || written.some((file) => !isOutside(workspace, locate(file)))) isPassive = false
    onlyReads &&= program === '' || READING.test(program)

    const paths = [...written, ...(isWriter ? words.slice(1).filter((word) => !word.startsWith('-')) : [])]
    const folders = paths.map(locate).flatMap((path) => (isOutside(workspace, path) ? projectOf(path) : []))
    if (isWriter && isOutside(workspace, directory))
      folders.push(projectOf(directory) ?? (isScratch(directory) ? undefined : directory))
    for (const folder of folders) if (folder) elsewhere.add(folder)
    if (/^(cd|pushd)$/.test(words[0] ?? '')) directory = locate(words[1] ?? '~')
  }
  return { isPassive, onlyReads: isPassive && onlyReads, elsewhere: [...elsewhere] }
}

/** What one simple command is for. A runner that is told to update its snapshots tests nothing. */
export function purposeOf(words: string[]): 'test' | 'build' | undefined {
  const program = withoutPrefixes(words)
  if (READING.test(program) || / (--version|--help|--collect-only)( |$)/.test(program)) return undefined
  const updates = words.some((word) => UPDATING_VARIABLE.test(word))
  if (TESTING.test(program) || TESTING.test(runnerOf(program)))
    return onlyLooks(program) && !updates ? 'test' : undefined
  return BUILDING.test(program) && !LINTING.test(program) ? 'build' : undefined
}

function withoutPrefixes(words: string[]): string {
  let rest = words.map((word) => word.replace(/\s/g, '_')).join(' ')
  for (;;) {
    rest = rest.replace(/^[^\s=]+(?= |$)/, (program) => basename(program).replace(/\.(exe|cmd)$/, ''))
    if (!PREFIX.test(rest)) return rest
    rest = rest.replace(PREFIX, '')
  }
}

function onlyLooks(program: string): boolean {
  // A project's `sort.py` is not `sort`, so a script is known only as a test or a check.
  const isKnown = READING.test(program) || CHECKING.test(program)
  const judged = isKnown ? program : runnerOf(program)
  return (
    program === '' || ((isKnown || CHECKING.test(judged)) && !TOLD_TO_WRITE.some((pattern) => pattern.test(judged)))
  )
}

const isScratch = (path: string): boolean => [tmpdir(), '/tmp'].some((scratch) => !isOutside(scratch, path))

/** The top of the Git work tree that a path is in. Most other words that look like outside paths are no one's work. */
function projectOf(path: string): string | undefined {
  if (existsSync(join(path, '.git'))) return path
  return dirname(path) === path ? undefined : projectOf(dirname(path))
}
