import { diffArrays } from 'diff'
import type { Hunk } from '../../../shared/plan.ts'
import { visibleCharacter } from '../../paths.ts'
import { utf16Of } from './encoding.ts'
import { MAX_LINE_LENGTH } from './layout.ts'

export type LineEndings = 'LF' | 'CRLF' | 'mixed'

export interface TextSide {
  /** The lines as they are shown: without terminators, and with invisible characters spelled out. */
  lines: string[]
  /** `other`: neither valid UTF-8 nor marked as UTF-16. */
  encoding: 'utf-8' | 'utf-16le' | 'utf-16be' | 'other'
  bom: boolean
  endings: LineEndings | undefined
  /** The last line has no line feed. */
  unterminated: boolean
}

export interface TextDiff {
  kind: 'text'
  before: TextSide
  after: TextSide
  hunks: Hunk[]
  /**
   * How many lines differ only in whitespace and are in no hunk. If any do, the hunks must not be applied one by one.
   */
  hidden: number
  /** The hunks are ranges of the raw lines, so the engine can apply some of them. */
  spliceable: boolean
  onlyEndings: boolean
  /** About how many rows an average line wraps to. In a minified file this is large. */
  wrap: number
  /** The search for a small diff ran out of time, and one hunk spans every change. */
  rewritten: boolean
  /** Some changed line is shown only up to `MAX_LINE_LENGTH`. */
  cut: boolean
}

export interface CompareRequest {
  before: Uint8Array
  after: Uint8Array
  /** The encoding that the user chose for a side that is not UTF-8. */
  encoding?: string | undefined
  /** The time limit for all diff searches together. Past it, the text counts as rewritten. */
  timeoutMs?: number
  /** Treats lines as equal if they differ only in spaces, tabs and line endings. */
  hideWhitespace?: boolean | undefined
  /** The hunks to show, if they are known already. */
  hunks?: Hunk[] | undefined
}

export type CompareResult = TextDiff | { kind: 'binary' } | { kind: 'too-many-lines' }

/** Beyond this many lines, the diff would be taller than browsers let an element be. */
const MAX_LINES = 400_000
const BUDGET_MS = 3000
const ROW_LENGTH = 80
const INVISIBLE = /(?!\t)[\p{Cc}\p{Bidi_Control}\u200b\ufeff]/gu

const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? []

function decode(bytes: Uint8Array, fallback = 'utf-8'): { text: string; encoding: TextSide['encoding'] } {
  const read = (label: string, fatal = false): string =>
    new TextDecoder(label, { fatal, ignoreBOM: true }).decode(bytes)
  const utf16 = utf16Of(bytes)
  if (utf16) return { text: read(utf16), encoding: utf16 }
  try {
    return { text: read('utf-8', true), encoding: 'utf-8' }
  } catch {
    return { text: read(fallback), encoding: 'other' }
  }
}

/**
 * Splits bytes into lines that are equal exactly when their bytes are. This decoding gives each byte its own character.
 */
const rawLines = (bytes: Uint8Array): string[] => splitLines(new TextDecoder('latin1').decode(bytes))

function endingsOf(text: string): LineEndings | undefined {
  const crlf = text.includes('\r\n')
  const lf = /(?<!\r)\n/.test(text)
  return crlf && lf ? 'mixed' : crlf ? 'CRLF' : lf ? 'LF' : undefined
}

/** The numbers of the lines that the other side has too. */
function commonLines(lines: string[], other: string[]): number[] {
  const present = new Set(other)
  return [...lines.keys()].filter((line) => present.has(lines[line]!))
}

function findHunks(before: string[], after: string[], deadline: number): Hunk[] | undefined {
  // The diff search takes time in the square of the changes. Lines that only one side has are certainly changes, so the
  // search skips them.
  const [old, next] = [commonLines(before, after), commonLines(after, before)]
  const parts = diffArrays(
    old.map((line) => before[line]!),
    next.map((line) => after[line]!),
    { timeout: Math.max(0, deadline - Date.now()) },
  )
  if (!parts) return undefined

  const hunks: Hunk[] = []
  let [beforeStart, afterStart] = [0, 0]
  const match = (beforeLine: number, afterLine: number): void => {
    if (beforeLine > beforeStart || afterLine > afterStart) {
      hunks.push({ before: [beforeStart, beforeLine], after: [afterStart, afterLine] })
    }
    beforeStart = beforeLine + 1
    afterStart = afterLine + 1
  }
  let [inOld, inNext] = [0, 0]
  for (const { added, removed, count } of parts) {
    if (!added && !removed) for (let n = 0; n < count; n++) match(old[inOld + n]!, next[inNext + n]!)
    if (!added) inOld += count
    if (!removed) inNext += count
  }
  match(before.length, after.length)
  return hunks
}

function spanningHunk(before: string[], after: string[]): Hunk {
  const shortest = Math.min(before.length, after.length)
  let [head, tail] = [0, 0]
  while (head < shortest && before[head] === after[head]) head++
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++
  return { before: [head, before.length - tail], after: [head, after.length - tail] }
}

interface Blurred {
  hunks: Hunk[]
  /** The numbers, on either side, of the lines that differ only in whitespace. */
  pairs: [before: number, after: number][]
}

/** The diff that ignores whitespace. Returns undefined if that would hide nothing, or takes too long to find. */
function withoutWhitespace(before: string[], after: string[], deadline: number): Blurred | undefined {
  // Not `\s`: in raw lines that also matches a byte inside a multi-byte character.
  const strip = (lines: string[]): string[] => lines.map((line) => line.replace(/[ \t\r\n]/g, ''))
  const hunks = findHunks(strip(before), strip(after), deadline)
  if (!hunks) return undefined
  const pairs: Blurred['pairs'] = []
  for (let gap = 0; gap <= hunks.length; gap++) {
    let [old, next] = [hunks[gap - 1]?.before[1] ?? 0, hunks[gap - 1]?.after[1] ?? 0]
    for (const end = hunks[gap]?.before[0] ?? before.length; old < end; old++, next++) {
      if (before[old] !== after[next]) pairs.push([old, next])
    }
  }
  return pairs.length > 0 ? { hunks, pairs } : undefined
}

function displayLines(text: string, show: { carriageReturns: boolean; bom: boolean }): string[] {
  return splitLines(text).map((raw, index) => {
    let line = raw.replace(show.carriageReturns ? /\n$/ : /\r?\n$/, '')
    if (index === 0) line = line.replace(/^\ufeff/, show.bom ? '‹BOM›' : '')
    if (line.length > MAX_LINE_LENGTH) line = `${line.slice(0, MAX_LINE_LENGTH)}…`
    return line.replace(INVISIBLE, visibleCharacter)
  })
}

function wrapOf({ lines }: TextSide): number {
  const characters = lines.reduce((sum, line) => sum + line.length, 0)
  return Math.max(1, Math.round(characters / Math.max(1, lines.length) / ROW_LENGTH))
}

/**
 * Diffs two files by line. Line endings and byte order marks count, so every change that is not hidden is in a hunk.
 */
export function compareText(request: CompareRequest): CompareResult {
  const { before, after, encoding, timeoutMs = BUDGET_MS } = request
  const [old, next] = [decode(before, encoding), decode(after, encoding)]
  if (old.text.includes('\0') || next.text.includes('\0')) return { kind: 'binary' }

  // In UTF-16 a line does not end at the byte that the engine splits on.
  const spliceable = !utf16Of(before) && !utf16Of(after)
  const oldLines = spliceable ? rawLines(before) : splitLines(old.text.replace(/^\ufeff/, ''))
  const nextLines = spliceable ? rawLines(after) : splitLines(next.text.replace(/^\ufeff/, ''))
  if (oldLines.length + nextLines.length > MAX_LINES) return { kind: 'too-many-lines' }
  const deadline = Date.now() + timeoutMs
  const blurred = request.hideWhitespace ? withoutWhitespace(oldLines, nextLines, deadline) : undefined
  const found = request.hunks ?? blurred?.hunks ?? findHunks(oldLines, nextLines, deadline)
  const hunks = found ?? [spanningHunk(oldLines, nextLines)]

  // Line endings and byte order marks are spelled out only when they may be what differs.
  const hasBom = (text: string): boolean => text.startsWith('\ufeff')
  const show = {
    carriageReturns: !blurred && endingsOf(`${old.text} ${next.text}`) === 'mixed',
    bom: spliceable && before.length > 0 && after.length > 0 && hasBom(old.text) !== hasBom(next.text),
  }
  const side = ({ text, encoding }: typeof old): TextSide => ({
    lines: displayLines(text, show),
    encoding,
    bom: hasBom(text),
    endings: endingsOf(text),
    unterminated: text !== '' && !text.endsWith('\n'),
  })
  const sides = { before: side(old), after: side(next) }
  // Unchanged lines are drawn from the old side, but must be indented like the changed ones around them.
  for (const [oldLine, nextLine] of blurred?.pairs ?? []) sides.before.lines[oldLine] = sides.after.lines[nextLine]!
  const isCut = (hunk: Hunk, name: 'before' | 'after'): boolean =>
    sides[name].lines.slice(...hunk[name]).some((line) => line.length > MAX_LINE_LENGTH && line.endsWith('…'))
  const withLf = (lines: string[]): string => lines.join('').replaceAll('\r\n', '\n')
  return {
    kind: 'text',
    ...sides,
    hunks,
    hidden: blurred?.pairs.length ?? 0,
    spliceable,
    onlyEndings: (hunks.length > 0 || !!blurred) && withLf(oldLines) === withLf(nextLines),
    wrap: Math.max(wrapOf(sides.before), wrapOf(sides.after)),
    rewritten: !found,
    cut: hunks.some((hunk) => isCut(hunk, 'before') || isCut(hunk, 'after')),
  }
}
