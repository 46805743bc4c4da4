// What blame, export and a patch answer, as lines.
import type { BlamedFile, ExportedPatches, ExportedPoint, Origin, Patch } from '../../../shared/answers.ts'
import { count, describeChange, excerpt } from '../../support/english.ts'
import { quoted, section } from './format.ts'

const MAX_PATCH_LINES = 400

function describeOrigin(origin: Origin | undefined): string {
  if (!origin) return 'older than the history'
  const { turn, author } = origin
  if (turn) return describeChange({ turn: turn.turn, step: turn.step, of: turn.title })
  return {
    tool: 'a conversation that is gone',
    command: 'a conversation that is gone',
    outside: 'not the agent',
    unknown: 'author unknown',
    restore: 'a restore',
  }[author.kind]
}

export function blame({ path, lines, origins }: BlamedFile): string[] {
  if (lines.length === 0) return [`${path} is empty.`]
  const starts = lines.filter(({ origin }, index) => index === 0 || origin !== lines[index - 1]?.origin)
  const runs = starts.map(({ line, text, origin = -1 }, index) => {
    const last = (starts[index + 1]?.line ?? lines.length + 1) - 1
    const range = last > line ? `${line}-${last}` : String(line)
    return `${range.padEnd(9)}  ${describeOrigin(origins[origin])}  ${excerpt(text)}`.trimEnd()
  })
  const reasons = origins.flatMap((origin) => {
    const { prompt, words } = origin.turn ?? {}
    const said = words ? `  Agent: "${excerpt(words, 160)}"` : ''
    return origin.turn ? `${describeOrigin(origin)} ${quoted(prompt)}${said}` : []
  })
  return [...section(`Runs of lines in ${path}`, runs), ...section('Why', [...new Set(reasons)])]
}

export const exported = ({ path, written, failed, unprotected }: ExportedPoint): string[] => [
  `${failed.length > 0 ? 'Only partly done: wrote' : 'Wrote'} ${count(written, 'file')} to ${path}.`,
  ...section(
    'Failed',
    failed.map(({ path, error }) => `${path}: ${error}`),
  ),
  ...(unprotected > 0 ? [`The point lacks ${count(unprotected, 'unprotected path')}; see \`/rewind status\`.`] : []),
]

export function patches({ path, files }: ExportedPatches): string[] {
  if (files.length === 0) return ['No patch was written: these turns changed nothing that Git would track.']
  return [...section(`Patches in ${path}`, files), 'Pass them to `git am --3way` in this order.']
}

export function patch({ files, isCut }: Patch, bytes: Buffer, headless: boolean): string[] {
  const cut = isCut ? ['The patch would be over 16 MiB, so files are missing. Narrow it with --path.'] : []
  if (files === 0) return isCut ? cut : ['No file differs.']
  const lines = bytes.toString('utf8').replace(/\n$/, '').split('\n')
  if (headless || lines.length <= MAX_PATCH_LINES) return [...lines, ...cut]
  const more = `… and ${count(lines.length - MAX_PATCH_LINES, 'more line')}. The Timeline downloads a whole patch.`
  return [...lines.slice(0, MAX_PATCH_LINES), more]
}
