// How a run of tests that the agent made ended.
import { stripVTControlCharacters } from 'node:util'
import type { TestRun } from '../../shared/timeline.ts'
import type { ShellResult } from './shell-results.ts'
import { testCommandOf } from './test-command.ts'

/** The summaries that runners end with, which survive a `| tail`. */
const SAYS_FAILED =
  /\b[1-9]\d* (failed|failing|failures?)\b|^[#ℹ] fail [1-9]|^=.* [1-9]\d* errors?\b|^(--- )?FAIL(ED)?\b/m
const SAYS_PASSED = /\b[1-9]\d* (passed|passing)\b|\b0 failures\b|^[#ℹ] fail 0$|^OK\b|^ok\s+\S+\s+([\d.]+s|\(cached\))/m

function outcomeIn(output: string): TestRun['outcome'] {
  const text = stripVTControlCharacters(output)
  if (SAYS_FAILED.test(text)) return 'failed'
  return SAYS_PASSED.test(text) ? 'passed' : 'unknown'
}

/** Undefined if the command ran no tests, or only started them. */
export function testRunOf(result: ShellResult, workspace: string): Omit<TestRun, 'step'> | undefined {
  const { command, workdir, isBackground, output, failure, isError } = result
  const test = isError || isBackground ? undefined : testCommandOf(command, workspace, workdir)
  if (!test) return undefined
  const outcome = !test.decidesExit ? outcomeIn(output) : failure ? 'failed' : 'passed'
  return { command: test.command, outcome }
}
