import type { Calls } from '../engine/protocol.ts'

/** What the user saves until the next capture counts as before the step, so a step that lasts does not wait longer. */
export const LATEST_START_MS = 500

/** An edit to one of these changes what a scan holds, which no pre-image can take back. */
export const changesCoverage = (path: string): boolean => /\.(git|filesnap)ignore$/i.test(path)

/** A step whose tools have begun without a capture. The next one finds its point, by taking their declared edits back. */
export type StepStart = NonNullable<Calls['capture']['request']['before']>
