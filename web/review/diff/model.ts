import { signal } from '@preact/signals'
import type { TextDiff, TextSide } from './compare.ts'
import type { Excerpt, DrawRequest } from './draw.ts'
import type { Fold, Opened, Piece, Range } from './layout.ts'
import type { SideColours } from './paint.ts'
import type { ColourRequest } from './syntax.ts'
import type { Colours } from './colours.ts'

export const EXPAND_LINES = 20
/** Longer files get no colours, because highlight.js would need several seconds. */
const MAX_COLOURED_LINES = 50_000

/** One diff as the reader has it: the folds that they opened and the change that they are at. */
export class DiffModel {
  readonly opened = signal<ReadonlyMap<number, Opened>>(new Map())
  readonly colours = signal<SideColours>({})
  /** The change that the reader is at. It is `pending` until the view has scrolled there. */
  readonly cursor = signal<{ hunk: number; pending: boolean } | undefined>(undefined)

  constructor(readonly diff: TextDiff) {}

  expand({ gap, hidden }: Fold, end: keyof Opened | 'all'): void {
    const opened = { top: 0, bottom: 0, ...this.opened.value.get(gap) }
    if (end === 'all') opened.top += hidden
    else opened[end] += EXPAND_LINES
    this.opened.value = new Map(this.opened.value).set(gap, opened)
  }

  /**
   * Moves to the next or previous change from a position, which may lie between two. Returns false if there is none.
   */
  step(from: number, step: 1 | -1): boolean {
    const hunk = step > 0 ? Math.floor(from) + 1 : Math.ceil(from) - 1
    if (!this.diff.hunks[hunk]) return false
    this.cursor.value = { hunk, pending: true }
    return true
  }

  /** Colours are an extra: if they fail, the diff stays plain. */
  async colour(path: string, colourLines: (request: ColourRequest) => Promise<Colours | undefined>): Promise<void> {
    for (const side of ['before', 'after'] as const) {
      const { lines } = this.diff[side]
      if (lines.length === 0 || lines.length > MAX_COLOURED_LINES) continue
      const colours = await colourLines({ path, lines }).catch(() => undefined)
      if (!colours) return
      this.colours.value = { ...this.colours.peek(), [side]: colours }
    }
  }

  excerpts(piece: Piece, noNewline: string): DrawRequest['pieces'][number] {
    const { before, after } = this.diff
    const changed = piece.kind === 'change'
    const endsDiffer = before.unterminated !== after.unterminated && before.lines.length > 0 && after.lines.length > 0
    const excerpt = (side: TextSide, [start, end]: Range, first: number): Excerpt => ({
      lines: side.lines.slice(start, end),
      number: first + 1,
      remark: changed && endsDiffer && side.unterminated && end === side.lines.length ? noNewline : undefined,
    })
    return {
      changed,
      before: excerpt(before, piece.before, piece.before[0]),
      after: excerpt(after, piece.after, piece.resultStart),
    }
  }
}
