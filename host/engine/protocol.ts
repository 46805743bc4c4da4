// The engine's private calls. The host starts
//   filesnap [--data-dir D] [--max-file-bytes N] [--max-entries N] [--min-free-bytes N] [--max-store-bytes N]
//            [--own-data DIR]… serve
// and writes {"id":1,"args":["call","--cwd",<workspace>,<name>,<request as JSON>]}. Lines with that id follow: any
// number of `call.progress` (a `Progress`), then `call.done {value}` or `error` (a `Refusal`), then `exit`.
// {"cancel":1} stops a call. A cancelled capture leaves no point, and a restore that has begun to write goes on.
import type { Comparison, ContentPage, Doubt, WirePath } from '../../shared/files.ts'
import type { Report, Restore, Running, Selection, StoredPlan, Subject } from '../../shared/plan.ts'
import type { Health, Removal, Status } from '../../shared/store.ts'
import type { Counts, FileVersion, PointKind } from '../../shared/timeline.ts'

/** Where a point belongs. `turn` is a turn's key. */
export interface Place {
  session: string
  kind: PointKind
  turn?: string
  step?: number
  /** Of a step point: before or after that step's tools. */
  phase?: 'before' | 'after'
  name?: string
}

export interface OutlinedPoint extends Place {
  id: string
  at: number
  /** Paths left out that the user would not expect to be. */
  unprotected: number
  reduced: boolean
}

export interface StoredPoint extends OutlinedPoint {
  /** Paths that differ from the same turn's previous point. */
  changed: number
}

export interface StoredTurn {
  key: string
  /** From the turn's first point to its latest. */
  counts: Counts
  outside?: { files: number; from: string }
}

/** What the store holds of one conversation and those related to it by forks. Lists are oldest first. */
export interface Outline {
  workspace: string
  sessions: { session: string; parent?: string }[]
  points: OutlinedPoint[]
  failures: { turn: string; message: string }[]
  restores: Restore[]
  redo?: Restore
  unfinished?: Restore
  storeBytes: number
}

/** The outline with counts of what changed, which are slow to work out. */
export interface StoredTimeline extends Outline {
  points: StoredPoint[]
  turns: StoredTurn[]
}

/** A conversation's parent and the keys of the turns that it holds, inherited ones included. */
export interface SessionRecord {
  session: string
  parent?: string
  turns?: string[]
}

export type EnginePlanRequest = { session: string; subject?: Subject; paths?: WirePath[] } & (
  | { kind: 'restore'; target: string; keepMine?: boolean; claim?: WirePath[]; spareByProducts?: boolean }
  | { kind: 'revert'; turn: string; claim?: WirePath[]; spareByProducts?: boolean }
  /** No files. `target` is what the fork will believe the files to be, if that point exists. */
  | { kind: 'nothing'; target?: string }
  | { kind: 'redo' | 'finish' | 'roll-back' }
)

export type EnginePlan = StoredPlan & {
  session: string
  subject?: Subject
  /** The restore that a redo, finish or roll-back is about. */
  restore?: Restore
  /** The `running` leases, of any process, whose workspace holds a planned path. */
  running: Running[]
}

export interface Calls {
  /**
   * `id` defaults to a fresh one; give a turn's point the turn's key. `closes` ends those activities at this point.
   * `walk` distrusts the watcher. `parent` is the conversation that this one was forked from.
   */
  capture: {
    request: Place & { id?: string; parent?: string; closes?: number[]; walk?: boolean }
    value: StoredPoint
  }
  /** Records why a turn has no point, and removes the point if its capture won the race with a cancel. */
  fail: { request: { session: string; turn: string; message: string }; value: null }
  /**
   * Opens an activity at the latest point: a command or another tool that may write or, with `doubt`, a time when
   * changes have an unknown author. One that no capture closes makes changes unknown until the session's next turn.
   * With none open, undeclared changes are outside changes.
   */
  begin: { request: { session: string; turn?: string; label: string; doubt?: Doubt }; value: number }
  /** Records a path's pre-image. The id is null for a path that is never stored. */
  declare: { request: { session: string; turn?: string; label: string; path: string }; value: number | null }
  /** After the tool: records what it wrote, and withdraws a declaration whose path did not change. */
  settle: { request: { declarations: number[] }; value: null }
  /** Adds to what the store knows of forks. It never takes anything away. */
  register: { request: { sessions: SessionRecord[] }; value: null }
  /** The workspace's current headless conversation. */
  current: { request: { set?: string }; value: string | null }

  /** The reads below never wait for a capture, except `compare` with a live side. */
  timeline: { request: { session: string; parent?: string }; value: StoredTimeline }
  outline: { request: { session: string; parent?: string }; value: Outline }
  /** Changes whenever any process changes this workspace's points or restores. */
  revision: { request: object; value: string }
  compare: { request: { session: string; from?: string; to?: string }; value: Comparison }
  content: { request: { content: string; offset?: number; length?: number }; value: ContentPage }
  fileHistory: { request: { session: string } & WirePath; value: FileVersion[] }
  search: { request: { session: string; text: string }; value: string[] }
  /**
   * What to tell the model: paths that restores or related conversations left different from the end of `lastTurn`,
   * the latest turn that the conversation sees. Ask before the new turn's capture is started.
   */
  drift: {
    request: { session: string; parent?: string; lastTurn?: string }
    value: {
      paths: (WirePath & { change: 'create' | 'modify' | 'delete' })[]
      restores: Restore[]
      unfinished?: Restore
    }
  }

  /** Refuses with `nothing-to-redo`, `nothing-to-recover` or `unknown-point`. */
  plan: { request: EnginePlanRequest; value: EnginePlan }
  storedPlan: { request: { plan: string }; value: EnginePlan }
  /**
   * Holds (see `HeldCall`). Waits for other restores, holds the workspace, checks the plan and journals the request.
   * `landing` is the conversation that the record goes under, if not the plan's own; `fresh` says that its id was
   * chosen for this request, so that a repeat with another id is still a repeat. A repeat gives the first `report`.
   * Refuses with `busy`, `plan-stale`, `conflict`, `unfinished-restore`, `store-damaged` or `unknown-plan`.
   */
  prepare: {
    request: { plan: string; selection?: Selection; force?: boolean; landing?: string; fresh?: boolean }
    value: { restore: Restore; report?: Report }
  }
  /** While `prepare` holds: captures the rescue, writes and records. A refusal abandons the restore. */
  apply: { request: { restore: string }; value: Report }
  /** While `prepare` holds: gives up a restore that has written nothing, as when the fork failed. */
  abandon: { request: { restore: string }; value: null }
  /**
   * Holds. `running` waits for any restore that overlaps the workspace, and then refuses restores of paths in it.
   * `session` is exclusive across processes, and refuses with `session-held`, naming the holder. `process` is dsh's id.
   */
  lease: {
    request: { process: number } & (
      | { lease: 'running'; kind: Running['kind']; session: string; label: string }
      | { lease: 'session'; session: string; label: string }
    )
    value: null
  }
  /** The `running` leases, of any process, that overlap this workspace. Each has its `process`. */
  running: { request: object; value: Running[] }

  status: { request: { session?: string }; value: Status }
  doctor: { request: { verify?: boolean }; value: Health }
  gc: { request: { dryRun?: boolean }; value: Removal }
  /** `register` every fork first, here and before `evict`. */
  delete: { request: { session: string; dryRun?: boolean }; value: Removal }
  /** Removes the oldest turns until the store is within `--max-store-bytes`. */
  evict: { request: object; value: Removal }
  purge: { request: WirePath & { dryRun?: boolean }; value: Removal }
}

/** These answer with `call.held {value}`, and keep their OS lock until they are cancelled or the engine ends. */
export type HeldCall = 'prepare' | 'lease'
