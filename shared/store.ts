import type { Unprotected, WirePath } from './files.ts'

export interface SessionUsage {
  session: string
  title?: string
  parent?: string
  points: number
  /** Stored bytes that no other conversation's points use. */
  bytes: number
  at: number
}

/** `diskBytes` is the sessions' `bytes` plus `sharedBytes` plus `otherBytes`. */
export interface Usage {
  dataDir: string
  workspace: string
  diskBytes: number
  sharedBytes: number
  /** Indexes, previews, the write-ahead log and free pages. */
  otherBytes: number
  /** What a plain copy of every point would take. */
  logicalBytes: number
  points: number
  sessions: SessionUsage[]
  /** Every workspace in the data directory, this one included. */
  workspaces: { path: string; diskBytes: number }[]
}

/** What a capture would cover right now. */
export interface Coverage {
  files: number
  bytes: number
  reduced: boolean
  /** The first 1,000 of `unprotectedCount`, with those that the user did not ask for first. */
  unprotected: Unprotected[]
  unprotectedCount: number
  /** How changes are found, and why if it is by walking. */
  watch: { watching: boolean; reason?: string }
}

export interface Status {
  usage: Usage
  coverage: Coverage
}

export interface Finding {
  level: 'ok' | 'warning' | 'damage'
  code: string
  message: string
  /** The points that it affects. */
  points?: string[]
}

export interface Health {
  damaged: boolean
  findings: Finding[]
}

/** What a clean-up, deletion or purge removed or, in a dry run, would remove. */
export interface Removal {
  bytes: number
  /** Points removed, or for a purge, points that held the path. */
  points: number
  /** Among them. */
  rescues: number
  named: string[]
  /** The conversation's points that stay because a fork uses them. */
  keptPoints: number
  /** Other paths whose content equals a purged one's, and so is still stored. */
  sameContent: WirePath[]
  /** Why it stopped after it may have changed the store. The counts are then of what is known to be gone. */
  unfinished?: string
}
