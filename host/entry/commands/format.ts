// What the commands' answers are made of. The shell logs an answer for good, so long lists are cut; `--json` has them whole.
import type { LeftPath, WirePath } from '../../../shared/files.ts'
import { explainLeft } from '../../../shared/reasons.ts'
import { excerpt } from '../../support/english.ts'

const MAX_ROWS = 50

/** Local time, as 2025-01-31 14:02. */
export const time = (at: number): string =>
  new Date(at).toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'short' })
export const quoted = (prompt: string | undefined): string => (prompt ? ` "${excerpt(prompt)}"` : '')
export const names = (paths: WirePath[]): string[] => paths.map(({ path }) => path)

export function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4)
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${'KMGT'[power - 1]}iB`
}

export function section(heading: string, rows: string[], total = rows.length): string[] {
  if (total === 0) return []
  const shown = rows.slice(0, MAX_ROWS)
  const more = total > shown.length ? [`… and ${total - shown.length} more`] : []
  return [`${heading} (${total}):`, ...[...shown, ...more].map((row) => `  ${row}`)]
}

/** Each path with why it stays, and below them each next step once. */
export function leftSection(heading: string, paths: LeftPath[], total?: number): string[] {
  // What the user can act on must not be cut off behind a long list of unprotected paths.
  const explained = paths
    .toSorted((a, b) => Number(!a.cause) - Number(!b.cause))
    .map((left) => [left.path, ...explainLeft(left)] as const)
  const rows = explained.map(([path, why]) => `${path} (${why.charAt(0).toLowerCase()}${why.slice(1)})`)
  const next = new Set(explained.slice(0, MAX_ROWS).map(([, why, next]) => `  ${why}: ${next}`))
  return [...section(heading, rows, total), ...next]
}
