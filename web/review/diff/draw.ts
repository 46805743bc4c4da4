import { html, type Diff2HtmlConfig } from 'diff2html'
import { LineType, type DiffFile, type DiffLine } from 'diff2html/lib-esm/types'
import type { DiffStyle } from './layout.ts'

export interface Excerpt {
  lines: string[]
  number: number
  /** A remark to put under the last line. */
  remark?: string | undefined
}

export interface DrawRequest {
  style: DiffStyle
  pieces: { changed: boolean; before: Excerpt; after: Excerpt }[]
}

const TABLE = '<table class="d2h-diff-table" role="presentation">'

const CONFIG: Diff2HtmlConfig = {
  drawFileList: false,
  wrapLines: true,
  matching: 'lines',
  matchingMaxComparisons: 400,
  maxLineLengthHighlight: 2000,
  // The review has headers of its own, so only the tables are wanted.
  rawTemplates: {
    'generic-wrapper': '{{{content}}}',
    'generic-block-header': '',
    'side-by-side-wrapped-info': '',
    'side-by-side-wrapped-file-diff': `${TABLE}<colgroup><col><col><col><col></colgroup>{{{diffs.left}}}</table>`,
    'line-by-line-file-diff': `${TABLE}<colgroup><col><col></colgroup>{{{diffs}}}</table>`,
  },
}

function toLines({ changed, before, after }: DrawRequest['pieces'][number]): DiffLine[] {
  const content = ({ lines, remark }: Excerpt, prefix: string, n: number): { content: string; noNewline?: string } => ({
    content: prefix + lines[n],
    ...(remark && n === lines.length - 1 && { noNewline: `\\${remark}` }),
  })
  const old = before.lines.map((_, n): DiffLine => {
    const oldNumber = before.number + n
    return changed
      ? { type: LineType.DELETE, oldNumber, newNumber: undefined, ...content(before, '−', n) }
      : { type: LineType.CONTEXT, oldNumber, newNumber: after.number + n, ...content(before, ' ', n) }
  })
  const added = after.lines.map((_, n): DiffLine => ({
    type: LineType.INSERT,
    oldNumber: undefined,
    newNumber: after.number + n,
    ...content(after, '+', n),
  }))
  return [...old, ...added]
}

/** One HTML table for each piece, with similar lines paired and changed words marked. diff2html escapes the text. */
export function drawPieces({ style, pieces }: DrawRequest): string[] {
  const outputFormat = style === 'split' ? 'side-by-side' : 'line-by-line'
  return pieces.map((piece) => {
    const lines = toLines(piece)
    if (lines.length === 0) return ''
    const file: DiffFile = {
      oldName: '',
      newName: '',
      language: '',
      isCombined: false,
      isGitDiff: false,
      addedLines: 0,
      deletedLines: 0,
      blocks: [{ header: '', oldStartLine: piece.before.number, newStartLine: piece.after.number, lines }],
    }
    return html([file], { ...CONFIG, outputFormat })
  })
}
