// What blame, export and a patch answer, as lines.
import type { BlamedFile, BlamedLine, ExportedPatches, ExportedPoint, Origin, Patch } from '../../../shared/history.ts'
import { count, excerpt, inQuotes, labelled } from '../../../shared/text/format.ts'
import { describeChange } from '../../../shared/text/subjects.ts'
import { failedSection, section, table, titleColumn } from './format.ts'
import { words } from './words/history.ts'

const MAX_PATCH_LINES = 400

export type ShownBlame = Omit<BlamedFile, 'lines'> & { lines: (Omit<BlamedLine, 'text'> & { text?: string })[] }

function describeOrigin(origin: Origin | undefined): string {
  if (!origin) return words.older
  const { turn, author } = origin
  if (turn) return describeChange({ turn: turn.turn, step: turn.step, of: turn.title })
  return author.kind === 'tool' || author.kind === 'command' ? words.conversationGone : words[author.kind]
}

export function blame({ path, lines, origins, rewritten }: ShownBlame): string[] {
  if (lines.length === 0) return [words.empty(path)]
  const starts = lines.filter(({ origin }, index) => index === 0 || origin !== lines[index - 1]?.origin)
  const runs = starts.map(({ line, text = '', origin = -1 }, index) => {
    const last = (starts[index + 1]?.line ?? lines.length + 1) - 1
    const range = last > line ? `${line}-${last}` : String(line)
    return [range, describeOrigin(origins[origin]), excerpt(text)]
  })
  const reasons = origins.flatMap((origin) => {
    const { turn } = origin
    const said = turn?.words ? `  ${labelled(words.agent, inQuotes(excerpt(turn.words, 160)))}` : ''
    return turn ? describeOrigin(origin) + titleColumn(turn.prompt) + said : []
  })
  return [
    ...section(words.runs(path), table(runs)),
    ...(rewritten ? [words.rewritten] : []),
    ...section(words.why, [...new Set(reasons)]),
  ]
}

export const exported = ({ path, written, ignored, failed, unprotected }: ExportedPoint): string[] => [
  (failed.length > 0 ? words.wroteSome : words.wrote)(count(written, 'file'), path),
  ...(ignored > 0 ? [words.ignored(ignored)] : []),
  ...failedSection(failed),
  ...(unprotected > 0 ? [words.lacks(count(unprotected, 'unprotected path'))] : []),
]

export const patches = ({ path, files, withheld, reverted, commit, carried, lfs }: ExportedPatches): string[] => [
  ...(files.length === 0 ? [words.noPatch] : [...section(words.patches(path), files), words.howToApply]),
  ...(commit && files.length > 0 ? [words.applyTo(commit.slice(0, 12))] : []),
  ...(files.some((name) => name.includes('/')) ? [words.inSubmodules] : []),
  ...lfs.map(words.copyLfs),
  ...section(words.carried, carried),
  ...(reverted > 0 ? [words.revertedSince(count(reverted, 'file'))] : []),
  ...(withheld > 0 ? [words.notExported(count(withheld, 'file'))] : []),
]

const missingFromPatch = ({ withheld, isCut }: Omit<Patch, 'base64'>): string[] => [
  ...(withheld > 0 ? [words.withheld(count(withheld, 'file'))] : []),
  ...(isCut ? [words.cut] : []),
]

export function patch(value: Omit<Patch, 'base64'>, bytes: Buffer | undefined, headless: boolean): string[] {
  const missing = missingFromPatch(value)
  if (value.files === 0) return missing.length > 0 ? missing : [words.noDifference]
  if (!bytes) return [words.patchOf(count(value.files, 'file')), ...missing]
  const lines = bytes.toString('utf8').replace(/\n$/, '').split('\n')
  if (headless || lines.length <= MAX_PATCH_LINES) return [...lines, ...missing]
  return [
    ...lines.slice(0, MAX_PATCH_LINES),
    words.moreLines(count(lines.length - MAX_PATCH_LINES, 'more line')),
    ...missing,
  ]
}
