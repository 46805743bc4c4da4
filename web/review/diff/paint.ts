import { TOKENS, type Colours } from './colours.ts'
import type { Piece } from './layout.ts'

export interface SideColours {
  before?: Colours | undefined
  after?: Colours | undefined
}

/** A minified line would become thousands of elements. */
const MAX_PAINTED_LENGTH = 500

function paintLine(line: Element, colours: Colours | undefined, index: number): void {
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

/** Adds syntax colours to the table that diff2html drew for a piece. */
export function paint(table: Element, piece: Piece, colours: SideColours): void {
  let [before, after] = [piece.before[0], piece.after[0]]
  for (const row of table.querySelectorAll('tr')) {
    for (const line of row.querySelectorAll('.d2h-code-line-ctn')) {
      const cell = line.closest('td')!
      if (piece.kind === 'same') paintLine(line, colours.before, before)
      else if (cell.classList.contains('d2h-del')) paintLine(line, colours.before, before++)
      else if (cell.classList.contains('d2h-ins')) paintLine(line, colours.after, after++)
    }
    if (piece.kind === 'same') before++
  }
}
