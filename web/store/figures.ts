import type { Unprotected, UnprotectedReason } from '../../shared/files.ts'
import type { SessionUsage, Usage } from '../../shared/store.ts'

/** A share of the workspace's disk use. The shares add up to all of it. */
export type Share =
  { kind: 'session'; bytes: number; session: SessionUsage } | { kind: 'shared' | 'other'; bytes: number }

/** Lists the open conversation's share first, and then the others by size. */
export function sharesOf({ sessions, sharedBytes, otherBytes }: Usage, current: string): Share[] {
  const isCurrent = ({ session }: SessionUsage): number => Number(session === current)
  return [
    ...sessions
      .toSorted((a, b) => isCurrent(b) - isCurrent(a) || b.bytes - a.bytes)
      .map((session): Share => ({ kind: 'session', bytes: session.bytes, session })),
    ...(sharedBytes > 0 ? [{ kind: 'shared', bytes: sharedBytes } as const] : []),
    { kind: 'other', bytes: otherBytes },
  ]
}

/** The conversations whose latest point is from before this day, such as `2026-01-31`, by the local clock. */
export function olderThan(sessions: readonly SessionUsage[], day: string): string[] {
  const start = new Date(`${day}T00:00`).getTime()
  return sessions.filter(({ at }) => at < start).map(({ session }) => session)
}

/** These reasons are by design or at the user's wish, and so are no cause for concern. */
const EXPECTED = new Set<UnprotectedReason>(['dependency', 'excluded', 'purged', 'own-data', 'version-control'])

export interface ReasonGroup {
  reason: UnprotectedReason
  expected: boolean
  paths: Unprotected[]
}

/** Groups paths by reason, with the groups that need attention first. */
export function groupByReason(paths: readonly Unprotected[]): ReasonGroup[] {
  return [...Map.groupBy(paths, ({ reason }) => reason)]
    .map(([reason, paths]) => ({ reason, expected: EXPECTED.has(reason), paths }))
    .sort((a, b) => Number(a.expected) - Number(b.expected))
}
