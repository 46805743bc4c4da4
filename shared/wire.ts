// Generated from the engine's types by `npm run wire`. Change those, and not this file.
// Everywhere, `at` is in milliseconds since the epoch, and a `turn` that is a string is a turn's key.
import type { Subject } from './plan.ts'
import type { HostProblem } from './problem.ts'

/**
 * A tool that may write or, with `doubt`, a time when changes have an unknown author.
 */
export type Activity = {
  session: string
  turn?: string
  /**
   * What is running, for display.
   */
  label: string
  /**
   * Set if changes meanwhile cannot be put down to it.
   */
  doubt?: Doubt
  /**
   * The folders outside the workspace that it may change.
   */
  elsewhere?: Array<string>
}

/**
 * The value of the call with the same name.
 */
export type Answer =
  | { call: 'capture'; value: Point }
  | { call: 'holdRepository'; value: null }
  | { call: 'fail'; value: null }
  | { call: 'begin'; value: number }
  | { call: 'declare'; value: number | null }
  | { call: 'settle'; value: null }
  | { call: 'register'; value: null }
  | { call: 'number'; value: null }
  | { call: 'current'; value: string | null }
  | { call: 'timeline'; value: TimelineUpdate }
  | { call: 'outline'; value: Timeline }
  | { call: 'latestTurns'; value: Array<StartedTurn> }
  | { call: 'lostWork'; value: Array<LostWork> }
  | { call: 'revision'; value: string }
  | { call: 'watch'; value: StorePulse }
  | { call: 'followSaves'; value: number }
  | { call: 'compare'; value: Comparison }
  | { call: 'content'; value: ContentPage }
  | { call: 'fileHistory'; value: Array<TracedVersion> }
  | { call: 'blame'; value: Blame }
  | { call: 'find'; value: Array<Match> }
  | { call: 'points'; value: Array<FolderPoint> }
  | { call: 'checkout'; value: CheckedOut }
  | { call: 'export'; value: ExportedPoint }
  | { call: 'patch'; value: Patch }
  | { call: 'turnDiff'; value: TurnDiff }
  | { call: 'quotable'; value: Array<WirePath> }
  | { call: 'screen'; value: Array<Screened> }
  | { call: 'exportPatches'; value: ExportedPatches }
  | { call: 'drift'; value: Drift }
  | { call: 'resolve'; value: Meaning }
  | { call: 'plan'; value: Plan }
  | { call: 'carry'; value: Carried }
  | { call: 'pick'; value: Picked }
  | { call: 'looseEnds'; value: Array<LooseEnd> }
  | { call: 'storedPlan'; value: Plan }
  | { call: 'replan'; value: Replanned }
  | { call: 'prepare'; value: Prepared }
  | { call: 'write'; value: Report }
  | { call: 'abandon'; value: null }
  | { call: 'lease'; value: null }
  | { call: 'exportRepository'; value: Exported }
  | { call: 'relink'; value: Relinked }
  | { call: 'whereabouts'; value: Whereabouts }
  | { call: 'running'; value: Array<Running> }
  | { call: 'status'; value: Status }
  | { call: 'doctor'; value: Health }
  | { call: 'gc'; value: Removal }
  | { call: 'delete'; value: Removal }
  | { call: 'deleteStore'; value: Removal }
  | { call: 'evict'; value: Removal }
  | { call: 'hasPassed'; value: boolean }
  | { call: 'exclude'; value: null }
  | { call: 'lift'; value: Lifted }
  | { call: 'purge'; value: Removal }

export type Apply = {
  plan: string
  selection?: Selection
  resolutions?: Array<Resolution>
  /**
   * Let a redo overwrite its conflicts, and any restore overwrite another project.
   */
  force?: boolean
  /**
   * Background jobs do not refuse the restore.
   */
  leaveRunning?: boolean
  /**
   * Bring back the repository, if the plan offers that.
   */
  withRepository?: boolean
  /**
   * The fork or branch that the user goes on in, and whose redo comes back to the plan's session.
   */
  landing?: string
  /**
   * `landing` was made up for this request, so a repeat with another one is still a repeat.
   */
  fresh?: boolean
}

/**
 * Who made a change, as one session and its forks see it.
 */
export type Author =
  | { kind: 'tool'; session: string; turn?: string; label: string }
  | { kind: 'command'; session: string; turn?: string; label: string }
  | { kind: 'outside'; session?: string }
  | { kind: 'unknown'; doubt: Doubt }
  | { kind: 'restore' }

export type Blame = {
  /**
   * Where the file is, which is another path than was asked for if it has moved.
   */
  path: WirePath
  state: State
  /**
   * Oldest first.
   */
  origins: Array<LineOrigin>
  /**
   * For each line, an index into `origins`, or none if the line is older than the history.
   */
  lines: Array<number | null>
  /**
   * Two versions were too costly to compare, so the later one counts as having written all that differs.
   */
  rewritten?: true
}

export type Call =
  | {
      capture: {
        session: string
        kind: PointKind
        turn?: string
        step?: number
        phase?: StepPhase
        name?: string
        /**
         * A fresh one if left out. Give a turn's point the turn's key.
         */
        id?: string
        parent?: string
        /**
         * The activities that end at this point.
         */
        closes?: Array<number>
        /**
         * Distrust the watcher.
         */
        walk?: boolean
        /**
         * Also records the point before this step, which has only read. `closes` then end there.
         */
        before?: number
      }
    }
  | { holdRepository: { point: string } }
  | { fail: { session: string; turn: string; message: Problem } }
  | { begin: Activity }
  | { declare: Declaration }
  | { settle: { declarations: Array<number> } }
  | { register: { sessions: Array<Lineage> } }
  | { number: { sessions: Array<NumberedSession> } }
  | { current: { set?: string } }
  | {
      timeline: {
        session: string
        parent?: string
        /**
         * The cursor of an earlier answer that had all turns.
         */
        after?: string
        /**
         * The keys of the only turns that are needed.
         */
        turns?: Array<string>
      }
    }
  | {
      outline: {
        session: string
        parent?: string
        /**
         * Every session of the store, and not only the related ones.
         */
        wholeWorkspace?: boolean
      }
    }
  | { latestTurns: { limit: number } }
  | { lostWork: { session: string; turns: Array<string> } }
  | { revision: Record<symbol, never> }
  | { watch: Record<symbol, never> }
  | {
      followSaves: {
        /**
         * How often it looks for changes, and so how long they must have settled.
         */
        tickMs: number
      }
    }
  | { compare: { session: string; paths?: Array<WirePath>; from?: string; to?: string } }
  | { content: { content: string; offset?: number; length?: number } }
  | { fileHistory: { path: string; pathBytes?: string } }
  | {
      blame: {
        session: string
        path: string
        pathBytes?: string
        at?: string
        /**
         * The point at which the file had this path. It is followed wherever it has moved since.
         */
        since?: string
      }
    }
  | { find: { text: string; limit: number } }
  | { points: Record<symbol, never> }
  | {
      checkout: {
        /**
         * The workspace now, if left out.
         */
        point?: string
        to: string
        after?: string
        variation?: Variation
        /**
         * Replaces the folder's packages, which an install has changed, with the workspace's.
         */
        renewsPackages?: boolean
      }
    }
  | { export: { point: string; to: string } }
  | {
      patch: {
        session: string
        from?: string
        to?: string
        paths?: Array<WirePath>
        /**
         * `paths` are those of a list on show. The user did not name them, so git-ignored ones stay out.
         */
        isList?: boolean
      }
    }
  | {
      turnDiff: {
        session: string
        turn: string
        /**
         * The files that get their room before the others.
         */
        first: Array<WirePath>
        maxBytes: number
      }
    }
  | { quotable: { paths: Array<WirePath> } }
  | { screen: { since?: string; lines: Array<string> } }
  | { exportPatches: { session: string; turns: Array<TitledTurn>; others?: Array<TitledTurn>; to: string } }
  | {
      drift: {
        session: string
        parent?: string
        /**
         * The latest turn that the conversation sees.
         */
        lastTurn?: string
      }
    }
  | { resolve: { session: string; log: TurnLog; target: string } }
  | { plan: EnginePlanRequest }
  | {
      carry: {
        from: string
        to: string
        selection: Selection
        resolutions: Array<Resolution>
        /**
         * As the last answer gave them.
         */
        unplaced: Array<Tick>
      }
    }
  | { pick: Flags }
  | { looseEnds: { restore: string } }
  | { storedPlan: { plan: string } }
  | { replan: { plan: string; selection?: Selection; resolutions?: Array<Resolution> } }
  | { prepare: Apply }
  | { write: { restore: string } }
  | { abandon: { restore: string } }
  | {
      lease: {
        lease: LeaseKind
        /**
         * What is running, for a `running` lease.
         */
        kind?: Running['kind']
        session: string
        label: string
        process: number
      }
    }
  | { exportRepository: { point: string; to: string } }
  | { relink: { from: string } }
  | {
      whereabouts: {
        /**
         * The point that a restore would go to.
         */
        target?: string
      }
    }
  | { running: Record<symbol, never> }
  | {
      status: {
        session?: string
        /**
         * With more points than this, the answer has `lacksShares`.
         */
        maxPoints?: number
      }
    }
  | { doctor: { verify?: boolean; repair?: boolean } }
  | {
      gc: {
        /**
         * Also remove the older half of the turns.
         */
        olderHalf?: boolean
        /**
         * In every workspace.
         */
        all?: boolean
        dryRun?: boolean
      }
    }
  | {
      delete: {
        session: string
        /**
         * Those that go with it.
         */
        others?: Array<string>
        dryRun?: boolean
      }
    }
  | {
      deleteStore: {
        /**
         * The name of its directory, or its workspace's path.
         */
        store: string
        dryRun?: boolean
      }
    }
  | { evict: Record<symbol, never> }
  | { hasPassed: { bytes: number } }
  | { exclude: { path: string; pathBytes?: string } }
  | { lift: { path: string; pathBytes?: string } }
  | { purge: { path: string; pathBytes?: string; dryRun?: boolean } }

/**
 * The choices that were made in one plan, in the indexes of another.
 */
export type Carried = {
  selection: Selection
  resolutions: Array<Resolution>
  /**
   * The choices about paths that the new plan lacks. A later plan may have those paths again.
   */
  unplaced: Array<Tick>
}

/**
 * What a reason alone does not say.
 */
export type Cause = 'open' | 'database' | 'repository' | 'move' | 'only-copy' | 'vanished'

export type ChangeKind = 'create' | 'modify' | 'delete'

export type CheckedOut = {
  /**
   * For the next checkout into the same folder.
   */
  token: string
  written: number
  /**
   * The folders of packages that the folder has copies of.
   */
  lent: Array<string>
  /**
   * The files that are today's, and not the point's.
   */
  carried: Array<string>
  /**
   * Equal for equal files.
   */
  contents: Hash
  /**
   * Equal for points with equal build output.
   */
  output: Hash
  /**
   * What would give the folder the point's packages, where those are not today's.
   */
  installs: Array<Install>
}

export type Comparison = {
  /**
   * A directory that was made or removed is listed only when nothing inside it is.
   */
  files: Array<FileChange>
  /**
   * The first 1,000 of the paths that differ, or may, and that one side does not hold.
   */
  left: Array<Left>
  leftCount: number
  whileJobs?: Array<WhileJob>
  /**
   * The files whose lines were too costly to compare. All of their lines count as changed.
   */
  rewritten?: Array<number>
}

/**
 * Why two changes to one path cannot both be had.
 */
export type Conflict = 'overlap' | 'binary' | 'edited-and-deleted' | 'kind' | 'changed-since'

export type ContentPage = {
  base64: string
  /**
   * Of the whole file.
   */
  size: number
}

export type Counts = { files: number; added: number; removed: number }

export type Coverage = {
  files: number
  bytes: number
  /**
   * The workspace is too large for full coverage.
   */
  reduced: boolean
  /**
   * Those that the user would not expect come first.
   */
  unprotected: Array<Unprotected>
  /**
   * How many there are, if the list was cut.
   */
  unprotectedCount: number
  /**
   * The workspace's folder is gone, so there is nothing to cover.
   */
  folderGone: boolean
  watch: Watching
}

/**
 * A path that a tool is about to change.
 */
export type Declaration = {
  session: string
  turn?: string
  label: string
  /**
   * The path, relative to the workspace or absolute.
   */
  path: string
}

/**
 * Why nobody can be named for a change.
 */
export type Doubt = 'background' | 'approval' | 'no-capture' | 'overlap' | 'unseen' | 'passive'

/**
 * How the files differ from what a session last saw, through restores or the turns of related sessions.
 */
export type Drift = {
  paths: Array<DriftedPath>
  restores: Array<Restore>
  /**
   * A restore that may have left the files in a mix of two states.
   */
  unfinished?: Restore
  taken?: Taken
}

export type DriftedPath = { change: ChangeKind } & WirePath

export type EarlierFile = {
  path: WirePath
  /**
   * The first line of each of the origin's runs, and the line of this file in whose place it came. Both count from 0.
   */
  places: Array<[number, number]>
}

export type EnginePlanRequest = {
  /**
   * The session whose authors and declared paths count, and that can redo the restore.
   */
  session: string
  kind: PlanKind
  /**
   * The point that a rewind or a switch goes to, or the key of the turn to revert or apply. For `nothing`, it is what
   * the fork will believe the files to be.
   */
  target?: string
  /**
   * Revert or apply only this step of the turn.
   */
  step?: number
  /**
   * Revert or apply only the steps before this one, which are all that a fork has of the turn.
   */
  cutAt?: number
  /**
   * In a rewind or a switch, merge the outside changes onto the files of the point. A call does by default.
   */
  keepMine?: boolean
  /**
   * Start git-ignored logs and build output unselected. By default, a plan that keeps outside changes does.
   */
  spareByProducts?: boolean
  /**
   * Only these files and folders, if there are any.
   */
  paths?: Array<WirePath>
  /**
   * Paths whose changes during commands are the user's own.
   */
  claim?: Array<WirePath>
  /**
   * The caller's own description, kept with the plan and its restore.
   */
  subject?: Subject
}

export type Exported = {
  /**
   * Absolute.
   */
  path: string
}

export type ExportedPatches = {
  path: string
  /**
   * The names of the patches, in the order to apply them. Those of a submodule are in a folder of its path.
   */
  files: Array<string>
  /**
   * How many files that changed during the turns are in no patch: git-ignored, excluded or not the agent's.
   */
  withheld: number
  /**
   * From how many files changes are left out, since they have been reverted.
   */
  reverted: number
  /**
   * The commit that the first turn started from, and that the patches apply to.
   */
  commit: string | null
  /**
   * The files in which a turn builds on work that is uncommitted or was to be left out. The patches include it.
   */
  carried: Array<string>
  /**
   * The folders of LFS objects. Each has to be copied into its repository's `.git` before the patches apply.
   */
  lfs: Array<string>
}

export type ExportedPoint = {
  path: string
  written: number
  /**
   * How many of those Git ignores. They may hold secrets.
   */
  ignored: number
  failed: Array<FailedPath>
  /**
   * How many paths the point lacks that the user would not expect it to.
   */
  unprotected: number
}

/**
 * A planned path that could not be written.
 */
export type FailedPath = {
  /**
   * Why not, in English.
   */
  error: string
  /**
   * Why not, as data. Earlier releases stored only `error`.
   */
  problem?: Problem
} & WirePath

export type Failure = { turn: string; message: Problem }

export type FileChange = {
  change: ChangeKind
  before: State
  after: State
  /**
   * No lines were counted: a side holds a NUL byte or is over 8 MiB.
   */
  binary: boolean
  added: number
  removed: number
  /**
   * Everyone who changed the path between the two sides, oldest first, each once.
   */
  authors: Array<Author>
  /**
   * Ignored by Git's rules, and not tracked.
   */
  gitIgnored: boolean
  /**
   * A rename is a delete and a create, each holding the other's index in the same list.
   */
  renamePair?: number
  /**
   * On the create of an edited rename, the lines added to and removed from the deleted file.
   */
  renameLines?: [number, number]
  /**
   * The older side never looked at this path, so it is the pre-image that was declared in this turn.
   */
  asOf?: string
} & WirePath

export type Finding = {
  level: Level
  /**
   * A stable name for programs to match on.
   */
  code: string
  /**
   * What it is, and the next step.
   */
  message: string
  problem: Problem
  points?: Array<string>
}

export type Flags = {
  /**
   * The plan that the command would apply now.
   */
  plan: string
  /**
   * A previewed plan, which is applied in its place if the command would still do all that it does.
   */
  expect?: string
  paths: Array<WirePath>
  takes: Array<Take>
}

export type FolderPoint = {
  /**
   * Equal for equal files.
   */
  contents: Hash
  /**
   * Never reused in its workspace.
   */
  id: string
  at: number
  /**
   * How many paths are left out that the user would not expect to be.
   */
  unprotected: number
  /**
   * The workspace was too large for full coverage.
   */
  reduced: boolean
  session: string
  kind: PointKind
  turn?: string
  step?: number
  phase?: StepPhase
  name?: string
}

/**
 * Why a restore into `folder` may be in the wrong place.
 */
export type FolderQuestion = { kind: 'gone'; folder: string } | { kind: 'twofold'; folder: string; other: string }

/**
 * What Git can leave unfinished.
 */
export type GitOperation = 'merge' | 'rebase' | 'am' | 'cherry-pick' | 'revert' | 'bisect'

/**
 * What restoring files under a HEAD that has moved will look like to Git. `from` is HEAD at the target, and `to` now.
 */
export type GitOutlook<Files> = {
  from: Head
  to: Head
  /**
   * A shell command that brings HEAD and the index back to the target. It changes no file and loses no commit.
   */
  realign?: string
  /**
   * How `git status` will list the files that are written.
   */
  modified: Files
  deleted: Files
  untracked: Files
}

/**
 * The BLAKE3 hash that names an object in the store.
 */
export type Hash = string

/**
 * What Git has checked out.
 */
export type Head = {
  state: HeadState
  /**
   * Missing when HEAD is detached, and at points of store format 1.
   */
  branch?: string
  /**
   * Missing on a branch that has no commit yet.
   */
  commit?: string
}

export type HeadMove = { from: Head; to: Head }

export type HeadState = 'known' | 'unknown' | 'none'

export type Health = { damaged: boolean; findings: Array<Finding> }

/**
 * Lines count from 0. Lines `before.0` up to `before.1` become lines `after.0` up to `after.1`.
 */
export type Hunk = {
  /**
   * The lines of the file on disk that go.
   */
  before: [number, number]
  /**
   * The lines of the planned file that take their place.
   */
  after: [number, number]
}

/**
 * The only hunks to apply, in order, of a path that is a file on both sides.
 */
export type Hunks = {
  /**
   * An index into the plan's files.
   */
  file: number
  /**
   * They must not overlap.
   */
  hunks: Array<Hunk>
}

export type Install = {
  /**
   * The manifests and lock files that differ.
   */
  files: Array<string>
  /**
   * Equal where those files are.
   */
  contents: Hash
  remedy: Remedy
}

export type KeptPath = { conflict?: Conflict } & WirePath

export type LargeFile = {
  /**
   * Of all its versions as stored, without what other paths hold too.
   */
  bytes: number
} & WirePath

export type LeaseKind = 'running' | 'session'

/**
 * A path that differs, or may, and that stays as it is.
 */
export type Left = { reason: Reason; cause?: Cause; by?: string } & WirePath

export type Level = 'ok' | 'warning' | 'damage'

export type Lifted = {
  /**
   * The ignore file or another purge keeps out what this one took, or some of it.
   */
  stillExcluded: boolean
}

export type LineOrigin = {
  author: Author
  at: number
  /**
   * The points on either side.
   */
  from: string
  to?: string
  /**
   * The file that the change started from, unless it made a new one.
   */
  before?: EarlierFile
  /**
   * The conversation that ran the turn.
   */
  session?: string
  turn?: string
  step?: number
}

/**
 * A session, the one that it was forked from, and the turns that it holds, inherited ones included.
 */
export type Lineage = { session: string; parent?: string; turns?: Array<string> }

/**
 * The exact bytes of what a symbolic link points to.
 */
export type LinkTarget = { target: string; targetBytes?: string }

/**
 * A fact about the project that a restore of its files does not settle.
 */
export type LooseEnd =
  | {
      kind: 'packages'
      path: string
      tool: string
      files: Array<string>
      /**
       * Where packages were installed at the target. No point holds them, so they do not come back.
       */
      gone?: Array<string>
      remedy: Remedy
    }
  | {
      kind: 'git'
      path: string
      head?: HeadMove
      /**
       * Begun since the target.
       */
      unfinished: Array<GitOperation>
      /**
       * Open at the target, and not now. No command opens one again.
       */
      ended?: Array<GitOperation>
      /**
       * The files in which those left conflict markers.
       */
      marked?: Array<string>
      /**
       * The first few of the paths whose staging the agent changed.
       */
      staged: Array<string>
      stagedCount: number
      /**
       * The first few of the paths that the user has staged since. They stay staged, although their files go back.
       */
      staysStaged: Array<string>
      /**
       * It changes no file, and loses no commit and nothing that the user staged.
       */
      remedy?: Remedy
    }
  | {
      kind: 'work-tree'
      path: string
      /**
       * Its branch, if that was made since the target too.
       */
      branch?: string
      /**
       * Removes both. Git refuses that rather than lose changes or commits.
       */
      remedy: Remedy
    }
  | { kind: 'out-of-reach'; path: string }
  | { kind: 'ignore-rules'; path: string; hides: string; others: number }

export type LostWork = {
  turn: string
  /**
   * The first 100 of the files that held the work. Reverting the turn for these paths brings it back.
   */
  paths: Array<WirePath>
  files: number
}

export type Match = {
  kind: MatchKind
  at: number
  /**
   * The turn's key. It is missing if no agent is known to have made the change.
   */
  turn?: string
  /**
   * Who made the change. A command has none.
   */
  author?: Author
  /**
   * Set if the turn took the change back, so that only this step shows it.
   */
  step?: number
  /**
   * The point before the change.
   */
  from?: string
  path?: string
  /**
   * The part of the line or the command around the text.
   */
  excerpt?: string
  /**
   * The number of that line, from 1: after the change or, if it was removed, before.
   */
  line?: number
  isRemoved?: boolean
}

export type MatchKind = 'path' | 'text' | 'command'

export type Meaning = {
  /**
   * Every point that it can mean.
   */
  points: Array<Point>
  /**
   * The position that it reads as, whether or not the session has it.
   */
  position?: Position
  /**
   * Set if it is taken for a position in one of the session's turns: the other positions in that turn.
   */
  inTurn?: Array<string>
}

export type NotHeld =
  'off' | 'too-large' | 'changing' | 'damaged' | 'low-disk' | 'excluded' | 'purged' | 'elsewhere' | 'not-yet'

export type NumberedSession = { session: string; turns: Array<NumberedTurn> }

export type NumberedTurn = {
  number: number
  key: string
  /**
   * The session was forked before this step, and has only the half of the turn that led up to it.
   */
  cutAt?: number
}

/**
 * The outside changes between the point `from` and a turn.
 */
export type Outside = { files: number; from: string }

/**
 * A text in which both sides changed the same lines. All that does merge is merged in both of its versions.
 */
export type Overlap = {
  /**
   * An index into the plan's files.
   */
  file: number
  /**
   * With every contested region left as it is.
   */
  mine: State
  /**
   * With every contested region taken back.
   */
  theirs: State
  /**
   * Each region's lines: `before` in `mine`, and `after` in `theirs`.
   */
  regions: Array<Hunk>
}

export type Patch = {
  base64: string
  /**
   * A renamed file counts once.
   */
  files: number
  /**
   * How many files are left out for being git-ignored or excluded.
   */
  withheld: number
  /**
   * Some files are left out, since the patch would be over 16 MiB.
   */
  isCut: boolean
}

export type Phase = 'list' | 'capture' | 'restore'

export type Picked =
  | { kind: 'chosen'; selection: Selection }
  | { kind: 'unchanged'; path: WirePath }
  | { kind: 'other-target' }
  | { kind: 'stale'; changed: Array<WirePath> }

export type Plan = {
  /**
   * The same request on the same files gives the same id, until a restore comes between.
   */
  id: string
  kind: PlanKind
  session: string
  target?: string
  files: Array<PlannedFile>
  /**
   * The first 1,000 of the paths that differ, or may, and stay as they are.
   */
  left: Array<Left>
  leftCount: number
  units: Array<Unit>
  /**
   * Files that start unselected because they were moved in from a place that the point did not hold.
   */
  onlyCopies: Array<number>
  /**
   * Files that start unselected because they are git-ignored logs or build output that merely changed.
   */
  byProducts: Array<number>
  /**
   * Files that would lose a change of the user's if they were selected or, for a merge, written `exact`.
   */
  yours: Array<number>
  overlaps: Array<Overlap>
  whileJobs: Array<WhileJob>
  /**
   * The files whose lines were too costly to compare. All of their lines count as changed.
   */
  rewritten?: Array<number>
  /**
   * For a redo, the keys of the fork's turns whose work it takes off the disk.
   */
  laterTurns: Array<string>
  /**
   * What is at the workspace's path now is another project. Only `force` writes over it.
   */
  otherProject: boolean
  repository?: RepositoryOffer
  /**
   * Set when HEAD has moved, cannot be read, or has gone with its repository.
   */
  git?: GitOutlook<Array<number>>
  looseEnds?: Array<LooseEnd>
  reduced: boolean
  subject?: Subject
  /**
   * The restore that a redo, finish or roll-back is about.
   */
  restore?: Restore
  /**
   * What would refuse this plan right now.
   */
  running: Array<Running>
}

/**
 * Which planner made a plan.
 */
export type PlanKind = 'rewind' | 'switch' | 'revert' | 'apply' | 'redo' | 'finish' | 'roll-back' | 'nothing'

/**
 * `before` is the disk now, and `after` is what a restore writes if the file is selected.
 */
export type PlannedFile = {
  /**
   * Whether a restore with no selection writes it.
   */
  selected: boolean
  /**
   * Only changes that stay were made here. `after` is the point's side, for the user who wants it anyway.
   */
  kept?: true
  /**
   * `after` is a three-way merge, and this is the point's own side.
   */
  exact?: State
  /**
   * `before` is the user's side and `after` the point's.
   */
  conflict?: Conflict
  change: ChangeKind
  before: State
  after: State
  /**
   * No lines were counted: a side holds a NUL byte or is over 8 MiB.
   */
  binary: boolean
  added: number
  removed: number
  /**
   * Everyone who changed the path between the two sides, oldest first, each once.
   */
  authors: Array<Author>
  /**
   * Ignored by Git's rules, and not tracked.
   */
  gitIgnored: boolean
  /**
   * A rename is a delete and a create, each holding the other's index in the same list.
   */
  renamePair?: number
  /**
   * On the create of an edited rename, the lines added to and removed from the deleted file.
   */
  renameLines?: [number, number]
  /**
   * The older side never looked at this path, so it is the pre-image that was declared in this turn.
   */
  asOf?: string
} & WirePath

export type Point = {
  /**
   * Never reused in its workspace.
   */
  id: string
  at: number
  /**
   * How many paths are left out that the user would not expect to be.
   */
  unprotected: number
  /**
   * The workspace was too large for full coverage.
   */
  reduced: boolean
  session: string
  kind: PointKind
  turn?: string
  step?: number
  phase?: StepPhase
  name?: string
}

export type PointKind = 'turn' | 'step' | 'end' | 'named' | 'rescue' | 'save'

/**
 * `7`, `7.3`, `7.3+` or `7.end`. The start of a turn has no side.
 */
export type Position = { turn: number; step?: number; side?: PositionSide }

export type PositionSide = 'before' | 'after' | 'end'

/**
 * A journalled restore. Until this is dropped, no other restore and no new work starts in the workspace.
 */
export type Prepared = {
  restore: Restore
  /**
   * The first request's result, if this one is a repeat. Nothing is then to be applied.
   */
  report?: Report
}

/**
 * A refusal, a finding or a failure, with its facts.
 */
export type Problem =
  | { reason: 'bad-arguments'; facts: { text: string } }
  | { reason: 'call-malformed'; facts: { call: string; cause: string } }
  | { reason: 'bad-id'; facts: { of: string; limit: number; bytes: number } }
  | { reason: 'bad-declared-path' }
  | { reason: 'not-prepared'; facts: { restore: string } }
  | { reason: 'plan-of-other-point'; facts: { plan: string; point: string } }
  | { reason: 'file-not-in-plan'; facts: { index: number; total: number } }
  | { reason: 'hunks-of-database'; facts: { path: ShownPath } }
  | { reason: 'hunks-unusable'; facts: { path: ShownPath; cause: Problem } }
  | { reason: 'no-such-region'; facts: { path: ShownPath } }
  | { reason: 'repository-not-held' }
  | { reason: 'point-without-repository'; facts: { point: string } }
  | { reason: 'step-without-tool'; facts: { step: number } }
  | { reason: 'no-such-path'; facts: { path: ShownPath } }
  | { reason: 'not-text'; facts: { path: ShownPath } }
  | { reason: 'lines-kept-out'; facts: { path: ShownPath } }
  | { reason: 'lines-unprotected'; facts: { path: ShownPath } }
  | { reason: 'folder-not-empty'; facts: { path: ShownPath } }
  | { reason: 'folder-overlaps'; facts: { path: ShownPath } }
  | { reason: 'no-such-store'; facts: { path: ShownPath } }
  | { reason: 'nothing-to-relink'; facts: { path: ShownPath } }
  | { reason: 'purge-of-everything' }
  | { reason: 'pattern-unmatched'; facts: { pattern: string } }
  | { reason: 'bad-pattern'; facts: { pattern: string } }
  | { reason: 'nothing-purged'; facts: { path: ShownPath } }
  | { reason: 'not-purged'; facts: { path: ShownPath; known: Array<WirePath> } }
  | { reason: 'rule-cannot-spell' }
  | { reason: 'rule-outside-workspace' }
  | { reason: 'ignore-file-is-link' }
  | { reason: 'bad-workspace'; facts: { path: ShownPath; cause: Problem } }
  | { reason: 'bad-ignore-file'; facts: { path: ShownPath; cause: Problem } }
  | { reason: 'unknown-point'; facts: { point: string } }
  | { reason: 'plan-gone'; facts: { plan: string } }
  | { reason: 'unknown-content'; facts: { content: string } }
  | { reason: 'point-exists'; facts: { point: string } }
  | { reason: 'name-taken'; facts: { name: string } }
  | { reason: 'nothing-to-redo' }
  | { reason: 'nothing-to-recover' }
  | { reason: 'conversation-changed' }
  | { reason: 'files-changed'; facts: { paths: Array<WirePath> } }
  | { reason: 'other-project' }
  | { reason: 'changed-since-restore'; facts: { paths: Array<WirePath> } }
  | { reason: 'workspace-in-use'; facts: { running: Array<Running> } }
  | { reason: 'earlier-restore-unfinished'; facts: { restore: Restore } }
  | { reason: 'session-held'; facts: { session: string; process: number; label: string } }
  | { reason: 'low-disk'; facts: { free: number; minimum: number } }
  | { reason: 'store-damaged'; facts: { cause: Problem } }
  | { reason: 'store-too-new'; facts: { path: ShownPath; found: number; known: number } }
  | { reason: 'store-failed'; facts: { cause: Problem } }
  | { reason: 'cancelled' }
  | { reason: 'store-opened'; facts: { path: ShownPath; format: number; points: number } }
  | { reason: 'all-whole'; facts: { points: number } }
  | { reason: 'watcher-missed'; facts: { folders: Array<ShownPath>; total: number } }
  | { reason: 'database-damaged'; facts: { cause: Problem } }
  | { reason: 'listing-damaged' }
  | { reason: 'copy-damaged'; facts: { path: ShownPath } }
  | { reason: 'more-damaged'; facts: { total: number } }
  | { reason: 'repaired'; facts: { points: number; path: ShownPath } }
  | { reason: 'points-lost' }
  | { reason: 'copy-lost'; facts: { path: ShownPath } }
  | { reason: 'more-lost'; facts: { total: number } }
  | { reason: 'purges-lost' }
  | { reason: 'restores-lost' }
  | { reason: 'authors-lost' }
  | { reason: 'forks-lost' }
  | { reason: 'file-unusable'; facts: { path: ShownPath; cause: Problem } }
  | { reason: 'system'; facts: { kind: string; text: string } }
  | { reason: 'not-recorded'; facts: { cause: Problem } }
  | { reason: 'removal-unfinished'; facts: { cause: Problem } }
  | { reason: 'in-workspace'; facts: { path: ShownPath; cause: Problem } }
  | { reason: 'several'; facts: { causes: Array<Problem> } }
  | { reason: 'turn-lost' }
  | { reason: 'copy-unreadable'; facts: { path: ShownPath; cause: Problem } }
  | { reason: 'cannot-open'; facts: { path: ShownPath; cause: Problem } }
  | { reason: 'cannot-replace'; facts: { cause: Problem } }
  | { reason: 'object-corrupt'; facts: { id: string } }
  | { reason: 'object-missing'; facts: { id: string } }
  | { reason: 'tables-unreadable'; facts: { tables: Array<string> } }
  | { reason: 'copies-unreadable' }
  | { reason: 'repair-unfinished' }
  | { reason: 'tree-undecodable' }
  | { reason: 'journal-lost' }
  | { reason: 'store-empty' }
  | { reason: 'log-in-use' }
  | { reason: 'store-deleted' }
  | { reason: 'not-a-directory' }
  | { reason: 'part-of-store' }
  | { reason: 'ignore-file-too-large' }
  | { reason: 'not-utf8' }
  | { reason: 'bad-line'; facts: { line: number } }
  | { reason: 'not-two-files' }
  | { reason: 'too-large-for-hunks'; facts: { maximum: number } }
  | { reason: 'hunks-do-not-fit' }
  | { reason: 'only-in-cloud' }
  | { reason: 'replaced-by-link' }
  | { reason: 'directory-in-the-way' }
  | { reason: 'mode-changed' }
  | { reason: 'special-file' }
  | { reason: 'being-written' }
  | { reason: 'directory-not-made' }
  | { reason: 'changed-meanwhile' }
  | { reason: 'needs-developer-mode' }
  | { reason: 'database-part-failed'; facts: { cause: Problem } }
  | { reason: 'part-changed-meanwhile'; facts: { path: ShownPath } }
  | { reason: 'same-name'; facts: { path: ShownPath } }
  | { reason: 'untrusted-file-system' }
  | { reason: 'no-inotify'; facts: { cause: Problem } }
  | { reason: 'no-watches-left' }
  | { reason: 'events-come-late' }
  | { reason: 'workspace-gone' }
  | { reason: 'workspace-too-large' }
  | { reason: 'short-lived' }
  | string
  | HostProblem

export type Progress = {
  phase: Phase
  done: number
  /**
   * 0 while it is not known.
   */
  total: number
}

/**
 * Why a point does not hold a path. Trees store the position of each variant, so add new ones at the end.
 */
export type Reason =
  | 'too-large'
  | 'unreadable'
  | 'changing'
  | 'budget'
  | 'reduced'
  | 'dependency'
  | 'excluded'
  | 'purged'
  | 'special'
  | 'own-data'
  | 'version-control'
  | 'unvisited'
  | 'blocked'

export type Relinked = {
  /**
   * The first 1,000 paths that the folder excludes and its points hold. Only a purge takes them out.
   */
  excluded: Array<WirePath>
}

/**
 * The commands that settle a loose end. The engine never runs them.
 */
export type Remedy = {
  kind: RemedyKind
  /**
   * Where they run: `.` for the workspace, a path in it, or an absolute path.
   */
  folder: string
  /**
   * Each is a program and its arguments. They run in order, until one fails.
   */
  commands: Array<Array<string>>
  /**
   * The same as one line for a shell in the workspace.
   */
  line: string
}

export type RemedyKind = 'install' | 'git'

/**
 * What a clean-up, deletion or purge removed or, in a dry run, would remove.
 */
export type Removal = {
  bytes: number
  /**
   * Points removed or, for a purge, points that held the path.
   */
  points: number
  /**
   * Among them.
   */
  rescues: number
  named: Array<string>
  /**
   * The session's points that stay because a fork uses them.
   */
  keptPoints: number
  /**
   * Other paths whose content equals a purged one's, and so is still stored.
   */
  sameContent: Array<WirePath>
  /**
   * For a purge, the first of the paths that matched. With none it did nothing.
   */
  paths?: Array<WirePath>
  pathCount?: number
  /**
   * The size of the damaged files that repairs had kept, which go too.
   */
  damagedCopyBytes?: number
  /**
   * For a purge, the points that lose their copy of the repository, since it holds the path.
   */
  repositoryCopies?: number
  /**
   * The last copy of a deleted repository goes with the points.
   */
  lastRepository?: boolean
  /**
   * What stopped it after it had changed the store. Running it again finishes it.
   */
  unfinished?: Problem
}

export type Replanned = {
  plan: Plan
  selection: Selection
  resolutions: Array<Resolution>
  /**
   * The files that the user has to look at again. With none, the plan does nothing that they have not agreed to.
   */
  news: Array<number>
  /**
   * The keys of the turns that have begun in related sessions since the old plan.
   */
  newTurns: Array<string>
  restoredSince: boolean
}

/**
 * What a restore did, path by path.
 */
export type Report = {
  restore: Restore
  /**
   * `Complete` or `Partial`.
   */
  outcome: 'complete' | 'partial'
  written: Array<WirePath>
  deleted: Array<WirePath>
  failed: Array<FailedPath>
  /**
   * Outside changes, and changes by an unknown author, that were overwritten. The rescue holds them.
   */
  replaced: Array<WirePath>
  /**
   * Kept files and conflicts that stayed as they were.
   */
  kept: Array<KeptPath>
  left: Array<Left>
  repeated: boolean
  /**
   * For each listed part of a database, the main file or directory of that database.
   */
  databases?: Record<string, string>
}

/**
 * The repository is gone, and this point's copy of it can come back.
 */
export type RepositoryOffer = {
  point: string
  at: number
  /**
   * Another is in its place, which would be kept whole in `.git/replaced`.
   */
  replaces?: boolean
}

export type RepositoryStatus = {
  held: boolean
  /**
   * The size of the copy before compression.
   */
  bytes: number
  limit: number
  reason?: NotHeld
  /**
   * The repository has been deleted, so the held copy may be the only one.
   */
  gone?: boolean
}

/**
 * Selects a file that has an `Overlap`, and writes its `mine` with some regions from its `theirs`.
 */
export type Resolution = {
  file: number
  /**
   * Indexes into its regions.
   */
  take: Array<number>
}

/**
 * The stored record of one restore.
 */
export type Restore = {
  /**
   * Never reused.
   */
  id: string
  /**
   * Which planner made its plan.
   */
  kind: PlanKind
  /**
   * The session that it landed in, and that can redo it.
   */
  session: string
  /**
   * The session that it left, when it left one.
   */
  source?: string
  /**
   * The point that the files went to.
   */
  target?: string
  /**
   * The point of the files as they were just before.
   */
  rescue?: string
  /**
   * How far it got.
   */
  state: RestoreState
  /**
   * A redo has taken it back.
   */
  undone: boolean
  /**
   * Milliseconds since the epoch.
   */
  at: number
  /**
   * How many paths it made or replaced. A database counts as one.
   */
  written: number
  /**
   * How many it removed.
   */
  deleted: number
  /**
   * Those that it could not write.
   */
  failed: Array<FailedPath>
  /**
   * The caller's own description, kept as it was given.
   */
  subject?: Subject
  /**
   * The first few of the paths that it had to leave.
   */
  left: Array<Left>
  leftCount: number
  /**
   * The first few of the paths that were gone, and that it could not bring back.
   */
  gone?: Array<Left>
  goneCount?: number
  /**
   * The first few of the files in which it replaced an outside change.
   */
  replaced: Array<WirePath>
  replacedCount: number
  replacedWhose?: Whose
  keptCount: number
  /**
   * The first few of the conflicts that it left as they were, with the work that it was to take back.
   */
  conflicted?: Array<WirePath>
  conflictedCount?: number
  /**
   * The databases that went back although the agent's job had written to them since. The rescue has those rows.
   */
  newerRows?: Array<WirePath>
  /**
   * The user chose only some paths, files or hunks.
   */
  isPartial: boolean
  /**
   * It was to bring back the repository too.
   */
  withRepository: boolean
  /**
   * Another was in that one's place, and is kept in `.git/replaced`.
   */
  replacedRepository?: boolean
  git?: GitOutlook<number>
  looseEnds?: Array<LooseEnd>
}

/**
 * How far a restore got.
 */
export type RestoreState = 'requested' | 'writing' | 'complete' | 'partial' | 'abandoned' | 'rolled-back'

/**
 * An agent, subagent or job that may write in its workspace.
 */
export type Running = {
  kind: 'agent' | 'subagent' | 'job'
  session: string
  /**
   * A conversation's title or a job's command.
   */
  label: string
  process: number
  /**
   * For display. The engine fills it in.
   */
  workspace: string
}

export type Screened = 'clear' | 'names-private-file' | 'secret'

/**
 * Departures from a plan's defaults. Every number is an index into its `files`.
 */
export type Selection = {
  /**
   * Write these, and the rest of their units.
   */
  include?: Array<number>
  /**
   * Leave these, and the rest of their units. This wins over `include`.
   */
  exclude?: Array<number>
  /**
   * Write the point's own side in place of the merge.
   */
  exact?: Array<number>
  /**
   * Write only parts of these. A database has no hunks.
   */
  hunks?: Array<Hunks>
}

export type SessionUsage = {
  session: string
  parent?: string
  /**
   * How many it has made.
   */
  points: number
  /**
   * Stored bytes that no other session uses, and so what deleting it would free.
   */
  bytes: number
  /**
   * Of its latest point.
   */
  at: number
}

/**
 * A path for a reader. Bytes that are not UTF-8 are replaced.
 */
export type ShownPath = string

export type StartedTurn = {
  key: string
  session: string
  /**
   * The id of that session's latest point.
   */
  latestPoint: string
}

/**
 * What is known to be at a path. An unknown path has no `State`, so it can never take part in a plan.
 */
export type State =
  | { kind: 'absent' }
  | {
      kind: 'file'
      /**
       * Equal hashes mean equal bytes.
       */
      content: Hash
      size: number
      mode: number
    }
  | ({ kind: 'link' } & LinkTarget)
  | { kind: 'directory'; mode: number }

export type Status = {
  usage: Usage
  /**
   * The store's bytes were not divided among sessions and files, so all that tells of their shares is empty.
   */
  lacksShares?: boolean
  coverage: Coverage
  /**
   * Damage that has been met, and that no check has found mended since.
   */
  damage?: Problem
  /**
   * For each session that shares points, the others that use them.
   */
  coHolders: { [key in string]: Array<string> }
  largest: Array<LargeFile>
  /**
   * The paths and patterns that are kept out since they were purged.
   */
  purged: Array<WirePath>
  /**
   * `.filesnapignore` is missing, and its last rules are still in force.
   */
  rulesOutlastFile: boolean
  /**
   * The largest of the files that are over `max_file_bytes`, with their sizes on disk.
   */
  oversized: Array<LargeFile>
  repository?: RepositoryStatus
  maxFileBytes: number
  maxStoreBytes?: number
}

export type StepPhase = 'before' | 'after'

/**
 * All that tells an open timeline to read again.
 */
export type StorePulse = { revision: string; running: Array<Running> }

/**
 * A `--take` flag. Of several that cover a file, the last one decides.
 */
export type Take = { side: TakenSide; path: WirePath }

/**
 * Work of the session that an unrelated conversation's restore replaced.
 */
export type Taken = {
  /**
   * The session that the restore landed in.
   */
  by: string
  /**
   * The restore's rescue, which holds the work.
   */
  point: string
  paths: Array<WirePath>
}

export type TakenSide = 'mine' | 'point'

/**
 * What the user chose for one path, apart from any plan's indexes.
 */
export type Tick = {
  path: WirePath
  /**
   * A digest of what the plan offered for the path. The choice fits another plan only if that offers the same.
   */
  offer: string
  ticked: boolean
  exact: boolean
  hunks?: Array<Hunk>
  take?: Array<number>
}

/**
 * Everything about one session and those related to it by forks. Lists are oldest first.
 */
export type Timeline = {
  workspace: string
  sessions: Array<Lineage>
  points: Array<TimelinePoint>
  turns: Array<Turn>
  /**
   * The turns that forks have cut short, as those forks have them. An update has them all.
   */
  halves: Array<Turn>
  failures: Array<Failure>
  /**
   * The restores that landed in one of the sessions.
   */
  restores: Array<Restore>
  /**
   * What a redo in this session would take back.
   */
  redo?: Restore
  /**
   * The workspace's restore that can be finished or rolled back.
   */
  unfinished?: Restore
  storeBytes: number
  /**
   * How many of the paths that the latest point could not hold are still out of reach. An outline does not count them.
   */
  unprotected: number
}

export type TimelinePoint = {
  /**
   * How many paths differ from the same turn's previous point.
   */
  changed: number
  /**
   * Set if Git's HEAD is not where it was at the point before.
   */
  headMove?: HeadMove
  /**
   * Never reused in its workspace.
   */
  id: string
  at: number
  /**
   * How many paths are left out that the user would not expect to be.
   */
  unprotected: number
  /**
   * The workspace was too large for full coverage.
   */
  reduced: boolean
  session: string
  kind: PointKind
  turn?: string
  step?: number
  phase?: StepPhase
  name?: string
}

export type TimelineUpdate = {
  /**
   * Asks for what has changed since this answer.
   */
  cursor: string
  /**
   * `points` and `turns` hold only the latest, which replace or follow the known ones.
   */
  partial?: boolean
  /**
   * Damage was met in the store, by this read or an earlier one, and no repair has followed.
   */
  isDamaged: boolean
  workspace: string
  sessions: Array<Lineage>
  points: Array<TimelinePoint>
  turns: Array<Turn>
  /**
   * The turns that forks have cut short, as those forks have them. An update has them all.
   */
  halves: Array<Turn>
  failures: Array<Failure>
  /**
   * The restores that landed in one of the sessions.
   */
  restores: Array<Restore>
  /**
   * What a redo in this session would take back.
   */
  redo?: Restore
  /**
   * The workspace's restore that can be finished or rolled back.
   */
  unfinished?: Restore
  storeBytes: number
  /**
   * How many of the paths that the latest point could not hold are still out of reach. An outline does not count them.
   */
  unprotected: number
}

export type TitledTurn = { key: string; subject: string }

/**
 * One change to a file. A move is one change, from its state at the old path to its state at the new.
 */
export type TracedVersion = {
  /**
   * Where the file was after the change.
   */
  path: WirePath
  movedFrom?: WirePath
  before: State
  after: State
  author: Author
  at: number
  /**
   * The point before it.
   */
  from: string
  /**
   * The point after it, which is missing until a capture has followed.
   */
  to?: string
  /**
   * The command of the background job that was running, if nothing else was.
   */
  job?: string
  /**
   * The conversation that ran the turn.
   */
  session?: string
  turn?: string
  step?: number
}

export type Turn = {
  key: string
  /**
   * For half a turn: the first step that it lacks.
   */
  cutAt?: number
  /**
   * From the turn's first point to its latest.
   */
  counts: Counts
  /**
   * How many of those files Git ignores.
   */
  ignoredFiles: number
  /**
   * The folders outside the workspace that its commands may have changed.
   */
  elsewhere: Array<string>
  /**
   * It destroyed work of the user's. The call `lostWork` says whether that has come back.
   */
  hadLosses?: boolean
  /**
   * How many files only others changed during the turn. They are not in `counts`.
   */
  othersFiles: number
  outside?: Outside
  /**
   * Some of what it changed cannot be read, or could not be then, so the counts may be too low.
   */
  unreadable?: boolean
}

export type TurnDiff = {
  text: string
  /**
   * The files that the turn also changed.
   */
  omitted: Array<WirePath>
}

/**
 * What dsh knows of a conversation, which may be newer than what the store has been told.
 */
export type TurnLog = {
  parent?: string
  turns: Array<NumberedTurn>
  /**
   * Whether the last turn has yet to end.
   */
  isRunning: boolean
}

/**
 * Paths that make sense only together. Selecting one selects all, and leaving one out leaves out all.
 */
export type Unit = {
  kind: UnitKind
  /**
   * For display: the main file or the directory of a database.
   */
  path?: string
  /**
   * Indexes into the plan's files.
   */
  files: Array<number>
  /**
   * The database goes back although the agent's background job has written to it since.
   */
  hasNewerRows?: boolean
}

export type UnitKind = 'database' | 'move'

export type Unprotected = { reason: Exclude<Reason, 'blocked'> } & WirePath

/**
 * `disk_bytes` is the sessions' `bytes` plus `shared_bytes` plus `other_bytes`.
 */
export type Usage = {
  /**
   * For display, like `workspace`.
   */
  dataDir: string
  workspace: string
  diskBytes: number
  /**
   * Stored bytes that several sessions use.
   */
  sharedBytes: number
  /**
   * Indexes, previews, the write-ahead log and free pages.
   */
  otherBytes: number
  points: number
  /**
   * Each session that has made or inherited points, the most recent last.
   */
  sessions: Array<SessionUsage>
  /**
   * Every workspace in the data directory, this one included.
   */
  workspaces: Array<WorkspaceUsage>
}

/**
 * How the folder differs from the point. "Today" is the first checkout into the folder.
 */
export type Variation = {
  /**
   * The paths that are as they are today, in the syntax of `.gitignore`. The last rule that matches decides.
   */
  carry: Array<string>
  /**
   * Where a later path of a file is free, it leads to the file, so that today's tests find it. The oldest move is
   * first, as its two paths.
   */
  moves: Array<[string, string]>
  /**
   * Build output that Git ignores is left out.
   */
  isClean: boolean
}

export type Watching = {
  watching: boolean
  /**
   * Why every capture walks the workspace.
   */
  reason?: Problem
}

export type Whereabouts = {
  /**
   * Where the folder is, if not at the path that the conversation works in.
   */
  movedTo?: string
  question?: FolderQuestion
  /**
   * The store has no points, and another's folder is gone, which this one may be.
   */
  mayHaveMovedHere: boolean
}

/**
 * The files that changed while only this background job ran. Their author is unknown.
 */
export type WhileJob = {
  /**
   * The job's command.
   */
  label: string
  /**
   * Indexes into the list of files.
   */
  files: Array<number>
}

/**
 * Whose outside changes they are.
 */
export type Whose = 'yours' | 'other-chat' | 'both'

export type WirePath = {
  /**
   * Relative to the workspace with `/`, or absolute outside it.
   */
  path: string
  /**
   * The exact bytes in base64, when `path` is not UTF-8 and so is only fit for display.
   */
  pathBytes?: string
}

export type WorkspaceUsage = {
  path: string
  diskBytes: number
  /**
   * The name of its store's directory.
   */
  store: string
  /**
   * Its folder is not at that path, where another store's may be.
   */
  missing: boolean
}

export const REASONS: Record<Reason, [why: string, next: string]> = {
  'too-large': ['Too large', 'Raise maxFileBytes to cover it. /rewind status gives the lines to paste.'],
  unreadable: ['Could not be read', 'Check its permissions, or download it if it is only in the cloud.'],
  changing: ['Was still being written', 'It is captured once the program writing it stops.'],
  budget: [
    'Git-ignored, and rebuilt too often or over the budget',
    'To hold a rebuilt file, add its path after a ! to .filesnapignore. To make room, list build output there.',
  ],
  reduced: ['The workspace is too large', 'Raise maxEntries, or list large folders in .filesnapignore.'],
  dependency: ['Dependencies or cache', 'Reinstall or rebuild it after a rewind.'],
  excluded: ['Excluded by .filesnapignore', 'Remove its rule to cover it.'],
  purged: ['Purged from the store', 'Its earlier contents cannot be brought back.'],
  special: ['Socket, pipe or device', 'It has no contents to keep.'],
  'own-data': ['The store or the dsh home', 'A rewind never changes it.'],
  'version-control': ['Version control', 'A rewind never changes it.'],
  unvisited: ['Not looked at', 'The capture did not reach this path.'],
  blocked: ['Something that stays is in its way', 'Move that out of the way and rewind again.'],
}

export const CAUSES: Record<Cause, [why: string, next: string]> = {
  open: ['Open in {by|another program}', 'Stop that program, then restore the files again.'],
  database: ['Part of a database of which {by|another part} stays', 'A database goes back whole or not at all.'],
  repository: [
    'A repository that was cloned or moved to {by|this path} since',
    'It stays whole, with its commits. Move or delete it yourself if you want to.',
  ],
  move: ['Half of a move, and {by|its other half} stays', 'A move goes back whole or not at all.'],
  'only-copy': [
    'Moved here, and the point has no copy of it',
    'Move it back yourself, or choose it by name to have it removed.',
  ],
  vanished: ['Gone, and cannot be brought back', 'If it was moved, check that it is not among the files to delete.'],
}
