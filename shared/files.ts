/** Workspace-relative with `/`, or absolute outside the workspace. */
export interface WirePath {
  path: string
  /** The exact bytes in base64, when `path` is not UTF-8 and so is only fit for display. */
  pathBytes?: string
}

export type FileState =
  | { kind: 'absent' }
  /** `content` is an opaque id. Equal ids mean equal bytes. */
  | { kind: 'file'; content: string; size: number; mode: number }
  | { kind: 'link'; target: string }
  | { kind: 'directory'; mode: number }

export type Doubt = 'background' | 'approval' | 'no-capture' | 'overlap' | 'unseen'

/** Who made a change, as one conversation and its forks see it. `turn` is a turn's key. */
export type Author =
  | { kind: 'tool'; session: string; turn?: string; label: string }
  /** Inferred: the change happened while the command `label` ran. */
  | { kind: 'command'; session: string; turn?: string; label: string }
  /** `session` is set when another conversation made it. */
  | { kind: 'outside'; session?: string }
  | { kind: 'unknown'; doubt: Doubt }
  | { kind: 'restore' }

/** One path going from `before` to `after`. A directory is listed only when nothing inside it is. */
export interface FileChange extends WirePath {
  change: 'create' | 'modify' | 'delete'
  before: FileState
  after: FileState
  /** No lines were counted: a side holds a NUL byte or is over 8 MiB. */
  binary: boolean
  added: number
  removed: number
  /** Everyone who changed the path between the two sides, oldest first, each once. */
  authors: Author[]
  gitIgnored: boolean
  /** A rename is a delete and a create, each holding the other's index in the same list. */
  renamePair?: number
  /** On the create of an edited rename, the lines that differ from the deleted file. */
  renameLines?: [added: number, removed: number]
  /** The older point never looked at this path, so its side is the pre-image declared in the turn with this key. */
  asOf?: string
}

export type UnprotectedReason =
  | 'too-large'
  | 'unreadable'
  /** It was still being written after several reads. */
  | 'changing'
  /** Git-ignored, and past the budget that such files share. */
  | 'budget'
  /** The workspace is too large for full coverage. */
  | 'reduced'
  | 'dependency'
  | 'excluded'
  | 'purged'
  | 'special'
  /** The store or the dsh home. */
  | 'own-data'
  | 'version-control'
  | 'unvisited'

export interface Unprotected extends WirePath {
  reason: UnprotectedReason
}

export type LeftCause =
  /** Another program has it open for writing, or has its database open. `by` names the program, where known. */
  | 'open'
  /** It is part of a database of which another part, `by`, stays. */
  | 'database'
  /** A nested repository or work tree that was cloned or moved since. At its old place, `by` is the new one. */
  | 'repository'
  /** It is half of a move whose other half, `by`, stays. */
  | 'move'
  /** It was moved in from where the point did not hold it, and was not selected. */
  | 'only-copy'
  /** The point did not hold it and it is gone now, so it may have moved to a path that the plan deletes. */
  | 'vanished'

/** A path that differs, or may, and that a restore leaves as it is. */
export interface LeftPath extends WirePath {
  /** `blocked` without a `cause`: something that stays is in its way. */
  reason: UnprotectedReason | 'blocked'
  cause?: LeftCause
  by?: string
}

export interface Comparison {
  files: FileChange[]
  /** The first 1,000 of `leftCount`. */
  left: LeftPath[]
  leftCount: number
}

/** One page of a file's bytes. */
export interface ContentPage {
  base64: string
  /** Of the whole file. */
  size: number
}

/** Whether keeping outside changes keeps this author's. */
export const isNotOurs = ({ kind }: Author): boolean => kind === 'outside' || kind === 'unknown'
