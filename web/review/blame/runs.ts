import type { Range } from '../diff/layout.ts'

/** Neighbouring lines with one origin. */
export interface Run {
  lines: Range
  /** An index into the blame's origins, or null for lines that are older than the history. */
  origin: number | null
}

/** A file is drawn in pages of this many lines, as a diff is. */
export const PAGE_LINES = 100

/** Cuts a file into pages, and each page into runs. */
export function pagesOfRuns(origins: readonly (number | null)[]): Run[][] {
  const pages: Run[][] = []
  origins.forEach((origin, line) => {
    if (line % PAGE_LINES === 0) pages.push([])
    const page = pages.at(-1)!
    const run = page.at(-1)
    if (run?.origin === origin) run.lines[1]++
    else page.push({ lines: [line, line + 1], origin })
  })
  return pages
}

/** The line to open at: the newest that has the text which a search has found, or else the newest of all. */
export function openingLine(blame: Parameters<typeof newestLine>[0], texts: readonly string[], sought = ''): number {
  const hits = sought ? texts.flatMap((text, line) => (text.toLowerCase().includes(sought) ? line : [])) : []
  return hits[newestLine({ ...blame, lines: hits.map((line) => blame.lines[line] ?? null) })] ?? newestLine(blame)
}

/** The first of the most recently written lines. The user is likeliest to ask about those. */
export function newestLine({ lines, origins }: { lines: (number | null)[]; origins: { at: number }[] }): number {
  const timeOf = (line: number): number => origins[lines[line] ?? -1]?.at ?? 0
  return lines.reduce<number>((newest, _, line) => (timeOf(line) > timeOf(newest) ? line : newest), 0)
}
