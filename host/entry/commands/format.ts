// What the commands' answers are made of. The shell logs an answer for good, so long lists are cut; `--json` has them whole.
import type { LeftPath, WirePath } from '../../../shared/files.ts'
import type { FailedPath } from '../../../shared/plan.ts'
import { explainLeft } from '../../../shared/reasons.ts'
import { aside, excerpt, inQuotes, labelled, size } from '../../../shared/text/format.ts'
import { defineText } from '../../../shared/text/locale.ts'
import { describeProblem } from '../../../shared/text/wording.ts'

const MAX_ROWS = 50

const words = defineText({
  en: {
    heading: (heading: string, total: number) => `${heading} (${total}):`,
    more: (rows: number) => `… and ${rows} more`,
    prompt: (prompt: string) => ` "${prompt}"`,
    notes: (notes: string[]) => `(${notes.join(', ')})`,
    comma: ', ',
    failed: 'Failed',
  },
  zh: {
    heading: (heading, total) => `${heading}（${total}）：`,
    more: (rows) => `…另有 ${rows} 项`,
    prompt: (prompt) => `（“${prompt}”）`,
    notes: (notes) => `（${notes.join('，')}）`,
    comma: '，',
    failed: '失败',
  },
})

/** Local time, as 2025-01-31 14:02. */
export const time = (at: number): string =>
  new Date(at).toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'short' })
/** A prompt, to follow its turn in a sentence. */
export const quoted = (prompt: string | undefined): string => (prompt ? words.prompt(excerpt(prompt)) : '')
/** A prompt or a title, as a column of a row. */
export const titleColumn = (title: string | undefined): string => (title ? `  ${inQuotes(excerpt(title))}` : ' ')
export const names = (paths: WirePath[]): string[] => paths.map(({ path }) => path)
/** Those that apply, in brackets at the end of a row. */
export const notes = (all: (string | false | undefined)[]): string => words.notes(all.flatMap((note) => note || []))
export const amountAndSize = (amount: string, bytes: number): string => amount + words.comma + size(bytes)

/** A Chinese character or mark takes two cells of a terminal. */
const widthOf = (text: string): number => text.length + (text.match(/[\u2e80-\u9fff\uff01-\uff60]/g)?.length ?? 0)

/** Rows with their cells in line. The bar between cells is what the page knows a table by. */
export function table(rows: string[][]): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    Math.max(...rows.slice(0, MAX_ROWS).map((row) => widthOf(row[column] ?? ''))),
  )
  const pad = (cell: string, column: number): string => cell + ' '.repeat(Math.max(0, widths[column]! - widthOf(cell)))
  return rows.map((row) =>
    row
      .map(pad)
      .join(' │ ')
      .replace(/[ │]+$/, ''),
  )
}

export function section(heading: string, rows: string[], total = rows.length): string[] {
  if (total === 0) return []
  const shown = rows.slice(0, MAX_ROWS)
  const more = total > shown.length ? [words.more(total - shown.length)] : []
  return [words.heading(heading, total), ...[...shown, ...more].map((row) => `  ${row}`)]
}

export const failedSection = (failed: FailedPath[]): string[] =>
  section(
    words.failed,
    failed.slice(0, MAX_ROWS).map(({ path, error, problem }) => labelled(path, describeProblem(problem ?? error))),
    failed.length,
  )

/** Each path with why it stays, and below them each next step once. */
export function leftSection(heading: string, paths: LeftPath[], total?: number): string[] {
  // What the user can act on must not be cut off behind a long list of unprotected paths.
  const explained = paths
    .toSorted((a, b) => Number(!a.cause) - Number(!b.cause))
    .map((left) => [left.path, ...explainLeft(left)] as const)
  const rows = explained.map(([path, why]) => path + aside(why.charAt(0).toLowerCase() + why.slice(1)))
  const next = new Set(explained.slice(0, MAX_ROWS).map(([, why, next]) => `  ${labelled(why, next)}`))
  return [...section(heading, rows, total), ...next]
}
