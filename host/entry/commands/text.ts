// The commands' answers, as lines.
import type { Mark, OffDisk, Timeline, Turn } from '../../../shared/timeline.ts'
import { count, describeSubject, excerpt } from '../../support/english.ts'
import type { SessionRow } from '../../timeline/storage.ts'
import { describeHeadMove } from '../../support/git-english.ts'
import { quoted, section, time } from './format.ts'
import { unfinished } from './restore-text.ts'

export const help = (usage: string[]): string[] => [
  ...usage,
  'A target is a turn (2), a step (3.2 before it, 3.2+ after it), the end of a turn (3.end), a name or a point id.',
  'Add --json to any command for the answer as data.',
]

function turnLine({
  turn,
  at,
  prompt,
  origin,
  counts,
  state,
  failure,
  unprotected,
  running,
  headMoves = [],
  unreadable,
}: Turn): string {
  const unchanged = headMoves.length === 0 && !unreadable && 'no changes'
  const notes = [
    counts.files > 0 ? `${count(counts.files, 'file')} +${counts.added} -${counts.removed}` : unchanged,
    ...headMoves.map((move) => `Git moved ${describeHeadMove(move)}`),
    unreadable && 'some changes cannot be read',
    origin === 'automatic' && 'automatic',
    running && 'running',
    {
      complete: '',
      unprotected: `${unprotected} unprotected`,
      capturing: 'capturing',
      failed: `no point: ${failure}`,
      missing: 'no point',
    }[state],
  ]
  return `${String(turn).padStart(3)}  ${time(at)} ${quoted(prompt)}  (${notes.filter(Boolean).join(', ')})`
}

const markLine = ({ point, name, at, restore }: Mark): string =>
  name ? `${name}  ${time(at)}  ${point}` : `${point}  ${time(at)}  before ${describeSubject(restore?.subject)}`

function offDiskLine({ holder, turns, point }: OffDisk): string {
  const without = turns > 0 ? `, without the work of ${count(turns, 'turn')} of this conversation` : ''
  return `The files on disk are those of ${holder}${without}. \`/rewind ${point} --files\` brings this one's back.`
}

export function points(timeline: Timeline, all = false): string[] {
  const { session, turns, marks, redo } = timeline
  const steps = ({ turn, steps }: Turn): string[] =>
    steps.flatMap(({ step, tools, before, files }) =>
      all && before ? `       ${turn}.${step}  ${excerpt(tools.join(', '), 80)}  (${count(files, 'file')})` : [],
    )
  const ofKind = (kind: Mark['kind']): string[] =>
    all
      ? marks
          .filter((mark) => mark.kind === kind)
          .map(markLine)
          .reverse()
      : []
  return [
    turns.length > 0 ? `Turns of ${session}:` : `${session} has no turns yet.`,
    ...turns.flatMap((turn) => [turnLine(turn), ...steps(turn)]),
    ...section('Named points', ofKind('named')),
    ...section('Rescues', ofKind('rescue')),
    ...(turns.length > 0
      ? ['`/rewind <turn>` goes back to before that turn, and `/rewind diff <turn>` shows what would change.']
      : []),
    ...(redo ? [`\`/redo\` takes back ${describeSubject(redo.subject)}.`] : []),
    ...(timeline.offDisk ? [offDiskLine(timeline.offDisk)] : []),
    ...unfinished(timeline.unfinished),
  ]
}

export const mark = ({ name = '' }: Mark): string[] => [
  `Captured the point "${name}". \`/rewind ${/^[\w.-]+$/.test(name) ? name : JSON.stringify(name)}\` restores its files.`,
]

export const exported = ({ path }: { path: string }): string[] => [
  `Wrote that point's Git repository to ${path}. This fetches its branches as recovered/<name>:`,
  `  git fetch '${path.replaceAll("'", `'\\''`)}' 'refs/heads/*:refs/remotes/recovered/*'`,
]

export const relinked = (from: string): string[] => [
  `This folder now has the history of ${from}. Rewinding one of its conversations forks into this folder.`,
]

export function sessions(rows: SessionRow[]): string[] {
  const tree = (row: SessionRow, depth: number): string[] => [
    `${row.current ? '*' : ' '} ${'  '.repeat(depth)}${row.session}  ${time(row.at)}  ${count(row.turns, 'turn')} ${quoted(row.title)}`,
    ...rows.filter(({ parent }) => parent === row.session).flatMap((fork) => tree(fork, depth + 1)),
  ]
  const roots = rows.filter(({ parent }) => !rows.some(({ session }) => session === parent))
  if (roots.length === 0) return ['This workspace has no conversations yet.']
  return [
    'Conversations, with their forks indented and the current one starred:',
    ...roots.flatMap((row) => tree(row, 0)),
  ]
}
