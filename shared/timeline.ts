import type { Delta } from './delta.ts'
import type { HeadMove, Restore, Running } from './plan.ts'
import type { Counts, Progress } from './wire.ts'

export type { Counts, TracedVersion as FileVersion, PointKind, Progress } from './wire.ts'

export interface Step {
  step: number
  /** For example `edit src/a.ts` or `bash npm test`. */
  tools: string[]
  /** The ids of the points on either side of its tools. */
  before?: string
  after?: string
  files: number
}

export interface Turn {
  /** The harness's own number. There may be gaps. */
  turn: number
  /** The id of the first message that entered the turn. Forks share it, and it is the id of the turn's point. */
  key: string
  /** The first 200 characters. */
  prompt: string
  /** The id of the turn's last assistant message with text, which the shell's answer actions belong to. */
  answer?: string
  /** `automatic`: a finished job or subagent started the turn. */
  origin: 'user' | 'automatic'
  at: number
  running: boolean
  /** `missing`: no capture was tried, or its point has been deleted. */
  state: 'complete' | 'unprotected' | 'capturing' | 'failed' | 'missing'
  /** Why the capture failed. */
  failure?: string
  unprotected: number
  reduced: boolean
  /** The id of the point before the turn, if there is one. */
  point?: string
  /** The id of the turn's latest point. */
  end?: string
  counts: Counts
  /** Some of what it changed was not captured or cannot be read, as after damage, so `counts` may be too low. */
  unreadable?: boolean
  /** Files that only others changed while it ran. `counts` leaves them out. */
  othersFiles?: number
  /** Outside changes since the turn before. Compare `from` with `point` to see them. */
  outside?: { files: number; from: string }
  /** Commits and switches of Git's branch during the turn, oldest first. */
  headMoves?: HeadMove[]
  /** How HEAD moved between the turn before and this one. */
  headMoveBefore?: HeadMove
  steps: Step[]
}

/** A named point or a rescue. */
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
  /** How many of its turns came from the parent. They are left out of `turns`. */
  inherited: number
  turns: Turn[]
  /** The id of the point that holds its files as it last had them, which is what a switch writes. */
  end?: string
  /** Only in the whole workspace's timeline: no fork links it to this conversation, so there is no switching to it. */
  unrelated?: boolean
}

/** The files on disk are a related conversation's. A `switch` to this conversation itself brings its own back. */
export interface OffDisk {
  /** The conversation whose files they are. */
  holder: string
  /** How many of this conversation's turns have had their changes taken off the disk. It may be none. */
  turns: number
  /** How many paths differ from what this conversation shows. 0 if it has no turns, and so shows none. */
  files: number
  /** The point that holds its files as it last had them. */
  point: string
}

/** The small, fast-changing part of a timeline. */
export interface TimelineRevision {
  /** Changes whenever the timeline may have. */
  revision: string
  progress?: Progress
}

export interface Timeline extends TimelineRevision {
  session: string
  workspace: string
  /** Set if the folder is no longer at the path that the conversation works in. */
  hasMoved?: true
  /** The workspace has no points, and the folder of another is gone. */
  mayHaveMovedHere?: true
  /** Of this conversation, the inherited ones included. */
  turns: Turn[]
  /** Of every branch, oldest first. */
  marks: Mark[]
  /** Every related conversation, this one included, parents first. */
  branches: Branch[]
  /** What Redo would take back. */
  redo?: Restore
  /** A restore in this workspace that was interrupted or partly failed, and can be finished or rolled back. */
  unfinished?: Restore
  /** The shell's Branch made this fork, it has not run, and the files are still those of a later turn. */
  notRewound?: { point: string }
  offDisk?: OffDisk
  running: Running[]
  /** Changes when a purge or a repair has changed what points hold, so that what was read of them is stale. */
  edition?: string
  storeBytes: number
  /** At the latest point. */
  unprotected: number
}

/** What has changed since the timeline that a cursor names. */
export interface TimelineUpdate {
  /** Names the timeline that it leads to. */
  cursor: string
  /** If the host no longer knows the earlier one, this is the whole timeline as a new value. */
  delta?: Delta
}

/** The `filesnap` session projection. */
export interface TurnsProjection {
  turns: { turn: number; key: string }[]
}
