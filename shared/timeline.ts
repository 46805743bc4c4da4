import type { Delta } from './delta.ts'
import type { HeadMove, Restore, Running } from './plan.ts'
import type { Problem } from './problem.ts'
import type { Counts, LostWork, Progress, TracedVersion, WirePath } from './wire.ts'

export type { Counts, PointKind, Progress } from './wire.ts'

export interface FileVersion extends TracedVersion {
  /** The turn of the change, if it is not one of the asking conversation's. */
  elsewhere?: { turn: number; prompt: string; title?: string }
}

export interface Step {
  step: number
  /** The step's tool calls, such as `edit src/a.ts` or `bash npm test`. */
  tools: string[]
  /** The same calls as the chat shows them, if the model described any: `Run the tests`. */
  descriptions?: string[]
  /** The calls' ids, by which the chat's rows are known. */
  calls?: string[]
  /** The ids of the points before and after the step's tools. */
  before?: string
  after?: string
  files: number
}

/** A message that the user sent into a turn, after its prompt. */
export interface Steering {
  /** The message's id. */
  id: string
  /** The step that it came before. That step may have run no tools. */
  step: number
  text: string
}

/** A run of tests by the agent. */
export interface TestRun {
  step: number
  command: string
  /** `unknown`: the exit code was another command's, and the output has no summary. */
  outcome: 'passed' | 'failed' | 'unknown'
}

/** What the next attempt is told. */
export interface Lesson {
  note?: string | undefined
  account?: string | undefined
}

export interface Turn {
  /** dsh's own number for the turn. The numbers may have gaps. */
  turn: number
  /** The id of the first message that entered the turn. Forks share it, and it is the id of the turn's point. */
  key: string
  /** The first 200 characters of the prompt. */
  prompt: string
  /** `automatic`: a finished job or subagent started the turn. */
  origin: 'user' | 'automatic'
  at: number
  running: boolean
  /** `missing`: no capture was tried, or its point has been deleted. */
  state: 'complete' | 'unprotected' | 'capturing' | 'failed' | 'missing'
  failure?: Problem
  unprotected: number
  reduced: boolean
  /** The id of the point before the turn, if there is one. */
  point?: string
  /** The id of the turn's latest point. */
  end?: string
  counts: Counts
  /** Some of the turn's changes were not captured or cannot be read, so `counts` may be too low. */
  unreadable?: boolean
  /** How many of the files in `counts` Git ignores. */
  ignoredFiles?: number
  /** The folders outside the workspace that the turn's commands worked in. `counts` lacks what they changed there. */
  elsewhere?: string[]
  /** Work of the user's that the turn deleted or undid, that Git does not have, and that has not come back. */
  lost?: Omit<LostWork, 'turn'>
  /** How many files only others changed while the turn ran. `counts` leaves them out. */
  othersFiles?: number
  /** Outside changes since the turn before. Compare `from` with `point` to see them. */
  outside?: { files: number; from: string }
  /** Commits and switches of Git's branch during the turn, oldest first. */
  headMoves?: HeadMove[]
  /** How HEAD moved between the turn before and this one. */
  headMoveBefore?: HeadMove
  /** The models that its requests went to, whatever the picker says now. */
  models?: string[]
  lastTest?: TestRun
  /** The note for the next attempt that the turn began with. */
  note?: string
  /** The turn began with an account of a dropped attempt. */
  hasAccount?: true
  steps: Step[]
  /** The conversation was forked before this step. All else here is of the half of the turn that led up to it. */
  cutAt?: number
  /** Each text is cut as the prompt is. */
  steering?: Steering[]
}

export interface Mark {
  point: string
  kind: 'named' | 'rescue'
  session: string
  at: number
  name?: string
  /** The restore that this rescue came before. */
  restore?: Restore
}

/** One conversation among those related by forks. */
export interface Branch {
  session: string
  title: string
  parent?: string
  /** How many turns the branch inherited whole from its parent. They are left out of `turns`. */
  inherited: number
  turns: Turn[]
  /** The id of the point with the branch's latest files. A switch to the branch restores this point. */
  end?: string
  /**
   * No fork links the branch to this conversation, so the user cannot switch to it. Only the whole workspace's timeline
   * has such branches.
   */
  unrelated?: boolean
}

/** The files on disk are a related conversation's. A `switch` to this conversation itself brings its own back. */
export interface OffDisk {
  /** The conversation whose files are on disk. */
  holder: string
  /** How many of this conversation's turns have had their changes taken off the disk. It may be none. */
  turns: number
  /** How many paths differ from what this conversation shows. 0 if it has no turns, and so shows none. */
  files: number
  /** The point with this conversation's latest files. */
  point: string
  /** Set if the holder is unrelated, and its restore took these files. An exact rewind of them to `point` undoes that. */
  paths?: WirePath[]
}

/** The small, fast-changing part of a timeline. */
export interface TimelineRevision {
  /** The revision changes whenever the timeline may have changed. */
  revision: string
  progress?: Progress
}

export interface Timeline extends TimelineRevision {
  session: string
  workspace: string
  /** Set if the folder is no longer at the path that the conversation works in. */
  hasMoved?: true
  /** This workspace has no points, and another workspace's folder is gone. */
  mayHaveMovedHere?: true
  /** This conversation's turns, including the inherited ones. */
  turns: Turn[]
  /**
   * Set only in the first answer to a page that opens a long conversation: how many turns come before `turns`. That
   * answer has no marks, no branches and nothing about restores.
   */
  earlierTurns?: number
  /** The named points and rescues of every branch, oldest first. */
  marks: Mark[]
  /** Every related conversation, this one included, parents first. */
  branches: Branch[]
  /** What will go to the model with this fork's next prompt. */
  waiting?: Lesson
  /** What Redo would take back. */
  redo?: Restore
  /** A restore in this workspace that was interrupted or partly failed, and can be finished or rolled back. */
  unfinished?: Restore
  /** dsh's Branch button made this fork, which has not run yet. The files on disk are still those of a later turn. */
  notRewound?: { point: string }
  offDisk?: OffDisk
  running: Running[]
  /**
   * The edition changes when a purge or a repair alters what points hold. Content that was read earlier is then stale.
   */
  edition?: string
  storeBytes: number
  /** Damage has been met in the store, and not yet repaired. */
  isDamaged?: true
  /** How many paths are unprotected at the latest point. */
  unprotected: number
}

/** What has changed since the timeline that a cursor names. */
export interface TimelineUpdate {
  cursor: string
  /** The changes. If the host no longer knows the earlier timeline, this delta replaces it whole. */
  delta?: Delta
}

/** The `filesnap` session projection. */
export interface TurnsProjection {
  turns: { turn: number; key: string }[]
}
