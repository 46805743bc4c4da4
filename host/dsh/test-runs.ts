// How a run of tests that the agent made ended.
import type { TestRun } from '../../shared/timeline.ts'
import type { ShellResult } from './shell-results.ts'
import { testCommandOfTool } from './test-command.ts'
import { runsInBackground } from './tools.ts'

/** Undefined if the command ran no tests, or only started them. */
export function testRunOf(result: ShellResult, workspace: string): Omit<TestRun, 'step'> | undefined {
  const { tool, args, failure, isError } = result
  const test = isError || runsInBackground(args) ? undefined : testCommandOfTool(tool, args, workspace)
  if (!test) return undefined
  const outcome = !test.decidesExit ? 'unknown' : failure ? 'failed' : 'passed'
  return { command: test.command, outcome }
}
