import type { WirePath } from './files.ts'
import type { Refreshed, Restore, Running } from './plan.ts'
import type { Facts, Problem } from './problem.ts'

/** Failures that have no fields of their own. */
export type PlainCode =
  | 'bad-request'
  | 'unknown-session'
  | 'unknown-point'
  | 'unknown-plan'
  | 'unknown-content'
  | 'point-exists'
  | 'name-taken'
  | 'cannot-fork'
  | 'bad-destination'
  | 'nothing-to-redo'
  | 'nothing-to-recover'
  | 'session-held'
  | 'bad-workspace'
  | 'bad-ignore-file'
  | 'low-disk'
  | 'store-damaged'
  | 'store-too-new'
  | 'store-failed'
  | 'io'
  | 'cancelled'
  | 'timeout'
  | 'engine-missing'
  | 'engine-failed'
  | 'unsupported'
  /** A bug in the plugin. */
  | 'internal'

/** Nothing changed. `message` is English, and names the cause and the next step. */
export type Refusal = {
  message: string
  /** The exact cause, as `purge-of-everything`. A `code` may cover several, and later versions add more. */
  reason?: string
  /** With `reason`, all that is needed to word the refusal in another language. */
  facts?: Facts
} & (
  | { code: PlainCode }
  | { code: 'unknown-target' | 'relative-target' | 'ambiguous-target'; target: string; valid: string[] }
  | { code: 'no-point'; turn: number; cause?: string }
  | { code: 'plan-stale'; changed: WirePath[]; refreshed?: Refreshed }
  | { code: 'conflict'; paths: WirePath[] }
  | { code: 'busy'; running: Running[] }
  | { code: 'unfinished-restore'; restore: Restore }
)

export type Result<Value> = { ok: true; value: Value } | { ok: false; refusal: Refusal }

export const problemOf = ({ reason, facts, message }: Refusal): Problem => (reason ? { reason, facts } : message)
