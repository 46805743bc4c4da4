import type { Hunk } from '../../../shared/plan.ts'

export type Range = [start: number, end: number]
export type DiffStyle = 'split' | 'unified'

/** A piece is a few dozen lines at most, drawn as one table. Its ranges index the two sides' lines. */
export interface Piece {
  kind: 'same' | 'change'
  key: string
  before: Range
  /** This range is empty in a `same` piece, which shows the lines of `before` on both sides. */
  after: Range
  /** Where the piece starts in the file that results from the chosen hunks. */
  resultStart: number
  /** The hunk's index, set only on its first piece. A hunk that is not chosen is made of `same` pieces. */
  hunk?: number
}

export interface Fold {
  kind: 'fold'
  key: string
  /** Gap `n` lies before hunk `n`, and the last one after every hunk. */
  gap: number
  hidden: number
}

export type Block = Piece | Fold

/** The unit of drawing: a page gets its content only while it is near the viewport. */
export interface Page {
  key: number
  blocks: Block[]
  rows: number
}

/** How many lines the user has opened at either end of a gap. */
export interface Opened {
  top: number
  bottom: number
}

export interface LayoutInput {
  hunks: readonly Hunk[]
  beforeLength: number
  /** About how many rows a line wraps to. */
  wrap: number
  style: DiffStyle
  /** The hunks to show as applied. */
  chosen: ReadonlySet<Hunk>
  opened: ReadonlyMap<number, Opened>
}

export const MAX_LINE_LENGTH = 5000
const CONTEXT = 3
/** Fewer lines than this are not folded, since the fold itself takes about as much room. */
const MIN_FOLD = 3
const PIECE_ROWS = 40
const PIECES_PER_PAGE = 3

export const length = ([start, end]: Range): number => end - start

function slices([start, end]: Range, size: number): Range[] {
  const count = Math.ceil((end - start) / size)
  return Array.from({ length: count }, (_, n) => [start + n * size, Math.min(start + (n + 1) * size, end)])
}

function hunkSlices(hunk: Hunk, style: DiffStyle, size: number): Hunk[] {
  const [removed, added] = [slices(hunk.before, size), slices(hunk.after, size)]
  const at = (line: number): Range => [line, line]
  const count = Math.max(removed.length, added.length)
  if (style === 'unified' && count > 1) {
    return [
      ...removed.map((before) => ({ before, after: at(hunk.after[0]) })),
      ...added.map((after) => ({ before: at(hunk.before[1]), after })),
    ]
  }
  return Array.from({ length: count }, (_, n) => ({
    before: removed[n] ?? at(hunk.before[1]),
    after: added[n] ?? at(hunk.after[1]),
  }))
}

function rowsOf(block: Block, style: DiffStyle): number {
  if (block.kind === 'fold') return 1
  const [removed, added] = [length(block.before), length(block.after)]
  return Math.max(1, style === 'split' ? Math.max(removed, added) : removed + added)
}

/** Arranges a diff as it looks with only the chosen hunks applied. */
export function layOut({ hunks, beforeLength, wrap, style, chosen, opened }: LayoutInput): Page[] {
  const size = Math.ceil(PIECE_ROWS / wrap)
  const pages: Page[] = []
  // A block's page depends only on its place in the two files, so a tick or an opened fold moves no other block.
  const add = (block: Block, beforeLine: number, afterLine: number): void => {
    const key = Math.floor((beforeLine + afterLine) / (size * PIECES_PER_PAGE))
    if (pages.at(-1)?.key !== key) pages.push({ key, blocks: [], rows: 0 })
    const page = pages.at(-1)!
    page.blocks.push(block)
    page.rows += rowsOf(block, style)
  }
  let resultShift = 0
  let afterShift = 0
  const same = (before: Range, key = `line-${before[0]}`): Piece => ({
    kind: 'same',
    key,
    before,
    after: [0, 0],
    resultStart: before[0] + resultShift,
  })
  const addSame = (range: Range): void => {
    for (const before of slices(range, size)) add(same(before), before[0], before[0] + afterShift)
  }

  const addGap = (gap: number, [start, end]: Range): void => {
    const top = start + (gap > 0 ? CONTEXT : 0) + (opened.get(gap)?.top ?? 0)
    const bottom = end - (gap < hunks.length ? CONTEXT : 0) - (opened.get(gap)?.bottom ?? 0)
    if (bottom - top < MIN_FOLD) return addSame([start, end])
    addSame([start, top])
    add({ kind: 'fold', key: `fold-${gap}`, gap, hidden: bottom - top }, top, top + afterShift)
    addSame([bottom, end])
  }

  const addHunk = (hunk: Hunk, index: number): void => {
    const first = { key: `hunk-${index}`, hunk: index }
    if (chosen.has(hunk)) {
      hunkSlices(hunk, style, size).forEach(({ before, after }, n) => {
        const resultStart = hunk.before[0] + resultShift + after[0] - hunk.after[0]
        const piece: Piece = { kind: 'change', key: `hunk-${index}-${n}`, before, after, resultStart }
        add(n === 0 ? { ...piece, ...first } : piece, before[0], after[0])
      })
      resultShift += length(hunk.after) - length(hunk.before)
    } else {
      const [head = hunk.before, ...rest] = slices(hunk.before, size)
      add({ ...same(head), ...first }, hunk.before[0], hunk.after[0])
      for (const before of rest) add(same(before), before[0], hunk.after[0])
    }
    afterShift = hunk.after[1] - hunk.before[1]
  }

  hunks.forEach((hunk, index) => {
    addGap(index, [hunks[index - 1]?.before[1] ?? 0, hunk.before[0]])
    addHunk(hunk, index)
  })
  addGap(hunks.length, [hunks.at(-1)?.before[1] ?? 0, beforeLength])
  return pages
}
