// The search for the change that made a command fail.
import type { Target } from './plan.ts'
import type { Refusal } from './refusal.ts'

/** A command that exits with this says that it cannot judge these files. */
export const SKIP_EXIT_CODE = 125
export const MAX_COMMAND_LENGTH = 16_384
export const DEFAULT_TIMEOUT_SECONDS = 300
export const MAX_TIMEOUT_SECONDS = 86_400

/** A state of the folder's files. */
export interface Moment {
  /** Whether this is before or after a turn or step, a point of no turn, or the workspace now. */
  side: 'before' | 'after' | 'point' | 'now'
  point?: string
  /** The conversation that has the turn, and its title if it is not the asking one. */
  session?: string
  title?: string
  turn?: number
  key?: string
  step?: number
  name?: string
  /** The point is of a save between turns. */
  isSave?: true
}

export type Verdict = 'pass' | 'fail' | 'skip'

/**
 * Why a verdict is not what the exit code suggests. `missing`: the code under test is not there. `others`: only other
 * tests fail. `different`: it fails before it gets to today's failures. `install`, `build`: that failed.
 */
export type Remark = 'missing' | 'others' | 'different' | 'timeout' | 'install' | 'build'

/** One run of the command. */
export interface Trial extends Moment {
  /** The verdict is missing while the command runs, and if the run was cancelled. */
  verdict?: Verdict
  remark?: Remark
  /** It ran the point's own tests, or after a fresh build. */
  variant?: 'own' | 'built'
  /** The exit code is null if a signal ended the command. */
  exitCode?: number | null
  /** The end of what the command printed. */
  output: string
  /** The sandbox refused a write by the command. */
  denied?: boolean
}

/** The first change after which the command fails. */
export interface Culprit {
  /** The turn is missing if the change is not the agent's, or if skipped points leave several turns in doubt. */
  turn?: number
  /** The conversation that has the turn, and its title if it is not the asking one. */
  session?: string
  title?: string
  key?: string
  /** The step is missing if the search could not narrow the turn down to one. */
  step?: number
  /** The id of the step's first tool call, by which the chat's row is known. */
  call?: string
  prompt?: string
  /** The last state that passes, and the first that fails. */
  good: Moment
  bad: Moment
  /** The first 50 paths that differ between `good` and `bad`. */
  files: string[]
  fileCount: number
  /** The turns that may have broken the command, if skipped points lie between `good` and `bad`. */
  suspects: number[]
  /** The change was to a test, and today's tests do not pass before it either. */
  withTest?: true
}

export interface Bisection extends Partial<Culprit> {
  id: string
  command: string
  /** The rest of the request. */
  choices: BisectChoices
  /**
   * `found` comes with the culprit's fields. `passes`: the command passes at the later end. `fails`: no point was found
   * that passes. `unrunnable`: the command, or a file that it names, was not found. `untestable`: it skipped all points
   * but at most one. `error` comes with a refusal.
   */
  outcome: 'running' | 'found' | 'passes' | 'fails' | 'unrunnable' | 'untestable' | 'cancelled' | 'error'
  /** The runs of the command, oldest first. */
  trials: Trial[]
  /** The folders of packages that were copied as they are now. */
  lent: string[]
  /** The first 50 files that were carried back: some point was tried with today's version in place of its own. */
  carried: string[]
  carriedCount: number
  /** Those of the carried files that the command or today's failure names, or that the tests were found to need. */
  decisive?: string[]
  /** With `fails`: the tests cannot run at this state, for lack of code in these files, and fail from then on. */
  horizon?: { moment: Moment; files: string[] }
  /** Points were tried with other packages than their own, which may explain the outcome. `install` runs `line`. */
  packages?: { files: string[]; line: string }
  /** The outcome is that of runs after this fresh build. */
  build?: string
  /** With `fails`: how many states the search gave up on. */
  untried?: number
  refusal?: Refusal
  /** The revision grows whenever anything else in the bisection changes. */
  revision: number
}

export interface BisectChoices {
  /** The earliest point to try. The default is the folder's first. */
  good?: Target
  /** What to carry back besides today's tests, as lines of a `.gitignore`. `!` leaves a path as the point has it. */
  carry?: string[]
  /** Carries nothing back. */
  ownTests?: boolean
  /** Installs a point's own packages in the copy, where its manifests or lock files differ. */
  install?: boolean
  /** The most seconds that one run may take. */
  timeout?: number
}

export interface BisectRequest extends BisectChoices {
  /** A line for dsh's shell. Exit 0 passes, 125 skips, and anything else fails. */
  command: string
}

/** A conversation has one bisection at a time, however it was started. It is kept until the next, or until dsh ends. */
export interface BisectEndpoints {
  /** Starts a search, and answers as soon as the search has begun. */
  bisect: { request: BisectRequest; value: Bisection }
  /** Gets the conversation's search. Given the `revision` of a running search, this is a long poll. */
  bisection: { request: { revision?: number }; value: Bisection | null }
  /** How the workspace's project runs its tests, if its files tell. */
  testCommand: { request: object; value: string | null }
  /** Cancels a running search, and answers when its scratch copy is gone. `forget` also drops the results. */
  endBisect: { request: { forget?: boolean }; value: Bisection | null }
}
