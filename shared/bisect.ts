// The search for the change that made a command fail.
import type { Target } from './plan.ts'
import type { Refusal } from './refusal.ts'

/** A command that exits with this says that it cannot judge these files. */
export const SKIP_EXIT_CODE = 125
export const MAX_COMMAND_LENGTH = 16_384

/** A state of the files in a conversation. */
export interface Moment {
  /** Whether this is before or after a turn or step, a point that the user named as good, or the workspace now. */
  side: 'before' | 'after' | 'point' | 'now'
  point?: string
  turn?: number
  key?: string
  step?: number
  name?: string
}

export type Verdict = 'pass' | 'fail' | 'skip'

/** One run of the command. */
export interface Trial extends Moment {
  /** The verdict is missing while the command runs, and if the run was cancelled. */
  verdict?: Verdict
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
  key?: string
  /** The step is missing if the search could not narrow the turn down to one. */
  step?: number
  prompt?: string
  /** The last state that passes, and the first that fails. */
  good: Moment
  bad: Moment
  /** The first 50 paths that differ between `good` and `bad`. */
  files: string[]
  fileCount: number
  /** The turns that may have broken the command, if skipped points lie between `good` and `bad`. */
  suspects: number[]
}

export interface Bisection extends Partial<Culprit> {
  id: string
  command: string
  /**
   * `found` comes with the culprit's fields. `passes`: the command passes at the later end. `fails`: it fails at both.
   * `untestable`: it skipped all points but at most one. `error` comes with a refusal.
   */
  outcome: 'running' | 'found' | 'passes' | 'fails' | 'untestable' | 'cancelled' | 'error'
  /** The runs of the command, oldest first. */
  trials: Trial[]
  /** The dependency folders that the copy shares with the workspace, and that are therefore as they are now. */
  lent: string[]
  refusal?: Refusal
  /** The revision grows whenever anything else in the bisection changes. */
  revision: number
}

export interface BisectRequest {
  /** A line for dsh's shell. Exit 0 passes, 125 skips, and anything else fails. */
  command: string
  /** A point where the command is known to pass. The default is the point before the first turn. */
  good?: Target
}

/** A conversation has one bisection at a time, however it was started. It is kept until the next, or until dsh ends. */
export interface BisectEndpoints {
  /** Starts a search, and answers as soon as the search has begun. */
  bisect: { request: BisectRequest; value: Bisection }
  /** Gets the conversation's search. Given the `revision` of a running search, this is a long poll. */
  bisection: { request: { revision?: number }; value: Bisection | null }
  /** Cancels a running search, and answers when its scratch copy is gone. `forget` also drops the results. */
  endBisect: { request: { forget?: boolean }; value: Bisection | null }
}
