// What a restore leaves unsettled, and the commands that settle it.
import type { Refusal } from './refusal.ts'
import type { LooseEnd as FoundByEngine, Remedy } from './wire.ts'

/** A background job that was stopped for the restore. Only the dsh that ran it knows of it. */
export interface StoppedJob {
  kind: 'job'
  /** The id that the job had. */
  id: string
  remedy: { kind: 'job'; line: string }
}

export type { Remedy }
export type LooseEnd = (FoundByEngine & { remedy?: Remedy }) | StoppedJob

/** Which remedies the user asks for. No other is run. */
export interface RemedyChoice {
  /** Reinstall the packages that no longer match. */
  install?: boolean
  /** Put Git's HEAD and index back, and end what it has left unfinished. No commit and no staged work is lost. */
  realign?: boolean
  /** The remedies with just these `line`s. One whose command has changed since it was shown is not run. */
  remedies?: string[]
}

export function isChosen({ kind, remedy }: LooseEnd, { install, realign, remedies = [] }: RemedyChoice): boolean {
  if (!remedy) return false
  return Boolean((kind === 'packages' && install) || (kind === 'git' && realign)) || remedies.includes(remedy.line)
}

/** What became of a remedy. It has no output, so dsh's log may hold it. */
export interface RemedyOutcome {
  line: string
  /** `outdated`: by its turn, the loose end was settled or needed another command. */
  state: 'waiting' | 'running' | 'done' | 'failed' | 'cancelled' | 'outdated'
  /** Of the command that failed. It is missing if that never started, or was killed. */
  exitCode?: number
  /** The sandbox refused a write. */
  denied?: boolean
}

export interface RemedyStep extends RemedyOutcome {
  kind: LooseEnd['kind']
  /** The end of what its latest attempt printed. */
  output: string
  /** Why it could not be started. */
  refusal?: Refusal
}

/** Remedies that were asked for together, and run one after another. */
export interface RemedyRun {
  id: string
  isRunning: boolean
  endedAt?: number
  steps: RemedyStep[]
}

export interface Remedied {
  remedied: RemedyOutcome[]
  /** What is still unsettled. */
  looseEnds: LooseEnd[]
}

export interface RemedyEndpoints {
  /**
   * What is still unsettled of the workspace's latest restore, if that was made in this family. Remedies that run are
   * shown in all of the workspace's conversations, since each has to wait for them.
   */
  looseEnds: {
    request: object
    value: { restore?: { id: string; at: number }; looseEnds: LooseEnd[]; run?: RemedyRun }
  }
  /** Starts the remedies with these lines. */
  remedy: { request: { remedies: string[] }; value: null }
  cancelRemedies: { request: object; value: null }
}
