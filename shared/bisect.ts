// The search for the change that made a command fail.
import type { Target } from './plan.ts'
import type { Refusal } from './refusal.ts'

/** A command that exits with this says that it cannot judge these files. */
export const SKIP_EXIT_CODE = 125
export const MAX_COMMAND_LENGTH = 16_384

/** A state of the files in a conversation. */
export interface Moment {
  /** Before or after the turn or its step, at another point that was named as good, or the workspace now. */
  side: 'before' | 'after' | 'point' | 'now'
  point?: string
  turn?: number
  /** The turn's key. */
  key?: string
  step?: number
  /** Of a named point. */
  name?: string
}

export type Verdict = 'pass' | 'fail' | 'skip'

/** One run of the command. */
export interface Trial extends Moment {
  /** Missing while it runs, and if it was cancelled. */
  verdict?: Verdict
  /** Null if a signal ended it. */
  exitCode?: number | null
  /** The end of what it printed. */
  output: string
  /** The sandbox refused it a write. */
  denied?: boolean
}

/** The first change after which the command fails. */
export interface Culprit {
  /** Missing if the change is not the agent's, or if skipped points leave several turns in doubt. */
  turn?: number
  key?: string
  /** Missing if no single step can be told. */
  step?: number
  prompt?: string
  /** The last state that passes, and the first that fails. */
  good: Moment
  bad: Moment
  /** The first 50 paths that differ between them. */
  files: string[]
  fileCount: number
  /** The turns that may have done it, if skipped points lie between `good` and `bad`. */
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
  /** In the order in which they ran. */
  trials: Trial[]
  /** The dependency folders that the copy shares with the workspace, and that are therefore as they are now. */
  lent: string[]
  refusal?: Refusal
  /** Grows with every change of this value. */
  revision: number
}

export interface BisectRequest {
  /** A line for dsh's shell. Exit 0 passes, 125 skips, and anything else fails. */
  command: string
  /** Where it is known to pass. By default before the first turn. */
  good?: Target
}

/** A conversation has one bisection at a time, however it was started. It is kept until the next, or until dsh ends. */
export interface BisectEndpoints {
  /** Answers once it has begun. */
  bisect: { request: BisectRequest; value: Bisection }
  /** With the `revision` of a running one, a long poll. */
  bisection: { request: { revision?: number }; value: Bisection | null }
  /** Cancels it if it runs, and answers when its copy is gone. `forget` also drops its results. */
  endBisect: { request: { forget?: boolean }; value: Bisection | null }
}
