import type { FileState } from '../../../shared/files.ts'
import { formatBytes } from '../../text/index.ts'
import type { Contents } from './contents.ts'
import type { TextDiff, TextSide } from '../diff/compare.ts'
import { MAX_LINE_LENGTH } from '../diff/layout.ts'
import { contentOf, type Sides } from '../entries.ts'
import { visibleName } from '../../paths.ts'
import { changeText as text } from '../text.ts'

const octal = (mode: number): string => (mode & 0o7777).toString(8).padStart(3, '0')

export function describeState(state: FileState): string {
  if (state.kind === 'file') return state.size === 0 ? text.emptyFile : formatBytes(state.size)
  return state.kind === 'link' ? text.linkTo(visibleName(state.target)) : text[state.kind]
}

function modeChange({ before, after }: Sides): string | undefined {
  if (before.kind !== after.kind || !('mode' in before && 'mode' in after) || before.mode === after.mode) return
  const change = `${octal(before.mode)} → ${octal(after.mode)}`
  if (after.kind !== 'file' || !((before.mode ^ after.mode) & 0o100)) return change
  return after.mode & 0o100 ? text.executable(change) : text.notExecutable(change)
}

/** The one line that stands in for a diff when there are no lines to show. */
export function summarise(contents: Contents, sides: Sides): string {
  const { before, after } = sides
  if (contents.kind === 'text') return contents.hidden > 0 ? text.onlyWhitespace : text.sameText
  if (contents.kind !== 'none' && contents.kind !== 'rendered') return text[contents.kind]
  if (before.kind === 'absent') return after.kind === 'absent' ? text.sameBytes : text.created[after.kind]
  if (after.kind === 'absent') return text.deleted[before.kind]
  if (before.kind !== after.kind) return text.becomes(text.kinds[before.kind], text.kinds[after.kind])
  if (before.kind === 'link' && after.kind === 'link' && before.target !== after.target) return text.retargeted
  const mode = modeChange(sides)
  return mode ? text.onlyMode(mode) : text.sameBytes
}

function encodingName({ encoding, bom }: TextSide): string {
  const name = encoding === 'other' ? text.notUtf8 : encoding.toUpperCase()
  return bom && encoding === 'utf-8' ? text.withBom(name) : name
}

function textRemarks({ before, after, ...diff }: TextDiff): string[] {
  const remarks: string[] = []
  if (before.endings && after.endings && (diff.onlyEndings || before.endings !== after.endings)) {
    const change = `${text.endings[before.endings]} → ${text.endings[after.endings]}`
    remarks.push(diff.onlyEndings ? text.onlyEndings(change) : text.endingsChange(change))
  }
  const encodings = [...new Set([before, after].filter(({ lines }) => lines.length > 0).map(encodingName))]
  if (encodings.length > 1) remarks.push(text.encodingChange(encodings.join(' → ')))
  else if (!diff.spliceable && encodings[0]) remarks.push(text.decodedFrom(encodings[0]))
  if (diff.rewritten) remarks.push(text.rewritten)
  if (diff.cut) remarks.push(text.cut(MAX_LINE_LENGTH))
  return remarks
}

/** What differs, or is held back, beyond what the diff or the summary shows. */
export function listRemarks(contents: Contents, sides: Sides, byHunk = false): string[] {
  if (contents.kind === 'none') return []
  const { before, after } = sides
  const remarks = contents.kind === 'text' ? textRemarks(contents) : []
  // A file that takes only some of its hunks keeps its permissions.
  const mode = !byHunk && modeChange(sides)
  if (mode) remarks.push(contentOf(before) === contentOf(after) ? text.onlyMode(mode) : text.modeChange(mode))
  if (before.kind !== after.kind && before.kind !== 'absent' && after.kind !== 'absent') {
    remarks.push(text.becomes(text.kinds[before.kind], text.kinds[after.kind]))
  }
  return remarks
}
