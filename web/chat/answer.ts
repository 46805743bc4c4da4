// A typed command's answer is plain text in dsh's log. This finds its lists, its commands and its patch.

const SHOWN_ROWS = 12
const SHOWN_PATCH_LINES = 40
/** Hiding fewer lines than this would save no room, because the button that shows them takes as much. */
const MIN_HIDDEN = 4

export interface AnswerLine {
  /** The line's indent in characters. Rows of a list are indented, and sentences are not. */
  indent: number
  pieces: { words: string; isCode: boolean }[]
  /** The line is a row of a table, whose cells line up only in a font of fixed width. */
  isTabular?: boolean
  /** The kind of line, if the line is part of a patch. */
  diff?: 'added' | 'removed' | 'context'
}

export interface Fold {
  hidden: number
}

export const isFold = (line: AnswerLine | Fold): line is Fold => 'hidden' in line

const FILE_NAME = /^(--- "?a\/|\+\+\+ "?b\/|(---|\+\+\+) \/dev\/null$)/

function readPatchLine(line: string): AnswerLine {
  const sign = FILE_NAME.test(line) ? '' : line[0]
  const diff = sign === '+' ? 'added' : sign === '-' ? 'removed' : 'context'
  return { indent: 0, pieces: [{ words: line, isCode: false }], diff }
}

function readLine(line: string): AnswerLine {
  const words = line.trimStart()
  const indent = line.length - words.length
  // Rows and JSON hold prompts, code and file names, whose backticks are their own.
  const pieces = indent > 0 || words.startsWith('{') ? [words] : words.split(/`([^`]+)`/)
  const isTabular = indent > 0 && words.includes(' │ ')
  return { indent, isTabular, pieces: pieces.map((piece, index) => ({ words: piece, isCode: index % 2 === 1 })) }
}

export const readAnswer = (answer: string): AnswerLine[] =>
  answer.split('\n').map(answer.startsWith('diff --git ') ? readPatchLine : readLine)

/** Cuts long lists short, and never a sentence: the headline and the next step always show. */
export function foldLists(lines: AnswerLine[]): (AnswerLine | Fold)[] {
  const runs: AnswerLine[][] = []
  const isRow = (line: AnswerLine | undefined): boolean => Boolean(line?.indent || line?.diff)
  for (const line of lines) {
    const run = runs.at(-1)
    if (run && isRow(line) && isRow(run[0])) run.push(line)
    else runs.push([line])
  }
  return runs.flatMap((run) => {
    const shown = run[0]?.diff ? SHOWN_PATCH_LINES : SHOWN_ROWS
    // The end of a list has the latest turns, or what to do about its rows.
    const tail = shown / 3
    const hidden = run.length - shown
    return hidden < MIN_HIDDEN ? run : [...run.slice(0, shown - tail), { hidden }, ...run.slice(-tail)]
  })
}
