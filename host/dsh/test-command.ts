// Finds the run of tests in a line that the agent gave its shell.
import { relative, resolve } from 'node:path'
import { expandHome, isOutside } from '../support/paths.ts'
import { toShellLine } from '../support/shell-words.ts'
import { purposeOf } from './command-reach.ts'
import { type SimpleCommand, simpleCommands } from './shell-line.ts'

interface TestCommand {
  /** Runs the same tests from the top of the workspace, with their build and environment, and exits as they do. */
  command: string
  /** The line's own exit code was the tests'. It is not after `| tail` or `; echo done`. */
  decidesExit: boolean
}

const HERE_DOCUMENT = /<<-?\s*(['"]?)(\w+)\1([^\n]*)\n(?:.*?\n)??\s*\2(?=\n|$)/gs
const SETS_ENVIRONMENT = /^(export \w+=|(source|\.) \S)/

/** The last run of tests in the line, unless it is outside the workspace. */
export function testCommandOf(line: string, workspace: string, workdir = '.'): TestCommand | undefined {
  const commands = simpleCommands(line.replace(HERE_DOCUMENT, '$3'))
  const last = commands.findLastIndex(({ words }) => purposeOf(words) === 'test')
  if (last < 0) return undefined

  const parts: string[] = []
  let [entered, directory] = [workspace, resolve(workspace, expandHome(workdir))]
  for (const [index, { words, typed }] of commands.slice(0, last + 1).entries()) {
    if (/^(cd|pushd)$/.test(words[0] ?? '')) directory = resolve(directory, expandHome(words[1] ?? '~'))
    if (index < last && purposeOf(words) !== 'build' && !SETS_ENVIRONMENT.test(words.join(' '))) continue
    if (isOutside(workspace, directory)) return undefined
    if (directory !== entered) parts.push(toShellLine(['cd', relative(entered, directory)]))
    entered = directory
    parts.push(typed.join(' '))
  }
  return { command: parts.join(' && '), decidesExit: decidesExit(commands, last) }
}

function decidesExit(commands: SimpleCommand[], test: number): boolean {
  const failsWithPipe = commands.slice(0, test).some(({ words }) => words[0] === 'set' && words.includes('pipefail'))
  return commands.slice(test + 1).every(({ joint }) => joint.includes('&&') || (failsWithPipe && joint === '|'))
}
