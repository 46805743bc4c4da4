import { TOKENS, type Colours } from './colours.ts'
import type { Piece } from './layout.ts'

export interface SideColours {
  before?: Colours | undefined
  after?: Colours | undefined
}

/** Longer lines get no colours, because a minified line would become thousands of elements. */
const MAX_PAINTED_LENGTH = 500

export function paintLine(line: Element, colours: Colours | undefined, index: number): void {
  let offset = colours?.lineStarts[index]
  if (!colours || offset === undefined || line.textContent.length > MAX_PAINTED_LENGTH) return
  // Changed words are already wrapped in <ins> or <del>, so the colours go inside each run of text.
  const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT)
  const runs: Text[] = []
  while (walker.nextNode()) runs.push(walker.currentNode as Text)
  for (const run of runs) {
    const tokens = colours.tokens.subarray(offset, (offset += run.length))
    const spans = document.createDocumentFragment()
    for (let start = 0, end = 1; start < run.length; end++) {
      if (end < run.length && tokens[end] === tokens[start]) continue
      const token = TOKENS[tokens[start] ?? 0]
      const textContent = run.data.slice(start, end)
      const className = `token-${token}`
      spans.append(token ? Object.assign(document.createElement('span'), { className, textContent }) : textContent)
      start = end
    }
    run.replaceWith(spans)
  }
}

/** A line of code in a drawn table. An unchanged one counts as the old side's, in both columns. */
export interface DrawnLine {
  element: Element
  side: 'before' | 'after'
  index: number
}

/** The lines in the table that diff2html drew for a piece. */
export function drawnLines(table: Element, piece: Piece): DrawnLine[] {
  const lines: DrawnLine[] = []
  let [before, after] = [piece.before[0], piece.after[0]]
  for (const row of table.querySelectorAll('tr')) {
    const elements = row.querySelectorAll('.d2h-code-line-ctn')
    for (const element of elements) {
      const cell = element.closest('td')!
      if (piece.kind === 'same') lines.push({ element, side: 'before', index: before })
      else if (cell.classList.contains('d2h-del')) lines.push({ element, side: 'before', index: before++ })
      else if (cell.classList.contains('d2h-ins')) lines.push({ element, side: 'after', index: after++ })
    }
    if (piece.kind === 'same' && elements.length > 0) before++
  }
  return lines
}

const painted = new WeakSet<Element>()

/** Adds syntax colours. Each side's colours arrive separately, so lines that are coloured already are left alone. */
export function paint(lines: readonly DrawnLine[], colours: SideColours): void {
  for (const { element, side, index } of lines) {
    if (!colours[side] || painted.has(element)) continue
    painted.add(element)
    paintLine(element, colours[side], index)
  }
}
