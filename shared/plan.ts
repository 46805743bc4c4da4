import type { Comparison, FileChange, FileState, LeftPath, WirePath } from './files.ts'

export type Conflict = 'overlap' | 'binary' | 'edited-and-deleted' | 'kind' | 'changed-since'

/** `before` is the disk now, and `after` is what a restore writes if the file is selected. */
export interface PlannedFile extends FileChange {
  /** Whether a restore with no selection writes it. False for kept files, conflicts and the ignore file. */
  selected: boolean
  /** Only changes that stay were made here. `after` is the point's side, for the user who wants it anyway. */
  kept?: true
  /** `after` is a three-way merge, and this is the point's own side. */
  exact?: FileState
  /** `before` is the user's side and `after` the point's. Selecting the file takes the point's. */
  conflict?: Conflict
}

export type PlanKind = 'restore' | 'revert' | 'redo' | 'finish' | 'roll-back' | 'nothing'

/** Files that a restore takes all together or not at all. They share one `selected`. */
export interface Unit {
  kind: 'database' | 'move'
  /** Indexes into the plan's `files`. A database's main file comes first, if it changes. */
  files: number[]
}

export interface StoredPlan extends Comparison {
  /** The same request on the same files gives the same id. */
  id: string
  kind: PlanKind
  /** The point that the files go to. */
  target?: string
  files: PlannedFile[]
  /** No file is in two of them. */
  units: Unit[]
  /** Indexes of kept files that were moved in from where the point did not hold them. No point has a copy. */
  onlyCopies: number[]
  /** Indexes of the git-ignored logs and build output that `spareByProducts` left unselected. */
  byProducts: number[]
  /** Git's HEAD is not where it was at the target. */
  headMoved: boolean
  /** One side has reduced coverage, so changes may be missing. */
  reduced: boolean
}

/** Lines end at `\n` and count from 0. Lines `before[0]` up to `before[1]` become lines `after[0]` up to `after[1]`. */
export interface Hunk {
  before: [number, number]
  after: [number, number]
}

/**
 * Departures from a plan's defaults. Every number is an index into its `files`.
 * Naming one file of a unit names them all, and `exclude` wins.
 */
export interface Selection {
  include?: number[]
  exclude?: number[]
  /** Write the point's own side in place of the merge. */
  exact?: number[]
  /** Apply only these hunks, in order, of a file that is a regular file on both sides and no database. */
  hunks?: { file: number; hunks: Hunk[] }[]
}

/** A displayed turn number, or as typed: a turn, a step (`3.2`), a name, a point id or a unique prefix of one. */
export type Target = number | string

export type PlanRequest =
  | {
      kind: 'rewind'
      target: Target
      keepMine?: boolean
      /** Files whose changes during commands are the user's own. */
      claim?: WirePath[]
      /** Only these files and folders. */
      paths?: WirePath[]
      /** Plan no files. It works for a turn that has no point, too. */
      conversationOnly?: boolean
      /** Leave git-ignored logs and build output that merely changed unselected. */
      spareByProducts?: boolean
    }
  | { kind: 'revert'; turn: number; claim?: WirePath[]; paths?: WirePath[]; spareByProducts?: boolean }
  /** Go to the latest state of a related conversation. */
  | { kind: 'switch'; branch: string; keepMine?: boolean; claim?: WirePath[]; spareByProducts?: boolean }
  | { kind: 'redo' }
  | { kind: 'finish' }
  | { kind: 'roll-back' }

/** What a plan or restore is about, in the user's terms. */
export interface Subject {
  kind: PlanRequest['kind']
  /** The displayed number of the turn that is rewound or reverted, or that holds the step. */
  turn?: number
  step?: number
  phase?: 'before' | 'after'
  /** The start of that turn's prompt. */
  prompt?: string
  /** The kind of the target point. Only `turn` can fork. */
  point?: 'turn' | 'step' | 'end' | 'named' | 'rescue'
  /** A named point's name, or a branch's title. */
  name?: string
  /** The conversation that a switch or a redo leads to. */
  leadsTo?: string
}

export interface Running {
  kind: 'agent' | 'subagent' | 'job'
  session: string
  /** A conversation's title or a job's command. */
  label: string
  workspace: string
  /** The id of the dsh process, when it is another one. Such work cannot be stopped from here. */
  process?: number
}

/**
 * What a restore cannot take into account. `jobs`: this dsh does not show its background jobs. `directory`: the
 * conversation has moved to a directory outside its workspace.
 */
export type BlindSpot = 'jobs' | 'directory'

export interface Plan extends StoredPlan {
  subject: Subject
  blindSpots?: BlindSpot[]
  /** What would refuse this plan right now. */
  running: Running[]
}

/** Where the conversation goes. `here` is files only. Only a rewind reads it; other plans know their own. */
export type Destination = { kind: 'fork' } | { kind: 'into'; session: string } | { kind: 'here' }

export interface ApplyOptions {
  selection?: Selection
  /** Stop what is running first. */
  stop?: boolean
  /** Let a redo overwrite its conflicts. */
  force?: boolean
}

export interface FailedPath extends WirePath {
  error: string
}

/** The stored record of one restore. */
export interface Restore {
  id: string
  kind: PlanKind
  /** The conversation that it landed in, and that can redo it. */
  session: string
  /** The conversation that it left, when it left one. */
  source?: string
  target?: string
  rescue?: string
  /** `requested` and `writing` are under way, or were interrupted. */
  state: 'requested' | 'writing' | 'complete' | 'partial' | 'abandoned' | 'rolled-back'
  undone: boolean
  /** Milliseconds since the epoch, like every `at`. */
  at: number
  written: number
  deleted: number
  failed: FailedPath[]
  /** The first 10 of the `leftCount` paths that it left as they were, those with a cause first. */
  left: LeftPath[]
  leftCount: number
  subject?: Subject
}

export interface Report {
  restore: Restore
  outcome: 'complete' | 'partial'
  written: WirePath[]
  deleted: WirePath[]
  failed: FailedPath[]
  /** Outside changes, and changes by an unknown author, that were overwritten. The rescue holds them. */
  replaced: WirePath[]
  /** Kept files and conflicts that stayed as they were. */
  kept: (WirePath & { conflict?: Conflict })[]
  left: LeftPath[]
  /** The same request had already been carried out, and this is its result. */
  repeated: boolean
}

export interface Applied extends Report {
  blindSpots?: BlindSpot[]
  /** The conversation to show next: the fork, the branch, the source after a redo, or the same one. */
  session: string
  /** The whole rewound prompt, for the fork's composer. */
  prompt?: string
}
