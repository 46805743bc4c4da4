// The commands' answers, as lines.
import type { Health, Removal, Status } from '../../../shared/store.ts'
import type { Mark, OffDisk, Timeline, Turn } from '../../../shared/timeline.ts'
import { count, describeSubject, excerpt, listed } from '../../support/english.ts'
import type { SessionRow } from '../../timeline/storage.ts'
import { describeHeadMove } from '../../support/git-english.ts'
import { leftSection, names, quoted, section, size, time } from './format.ts'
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
}: Turn): string {
  const unchanged = headMoves.length === 0 && 'no changes'
  const notes = [
    counts.files > 0 ? `${count(counts.files, 'file')} +${counts.added} -${counts.removed}` : unchanged,
    ...headMoves.map((move) => `Git moved ${describeHeadMove(move)}`),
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

export function status({ usage, coverage }: Status): string[] {
  const { watching, reason } = coverage.watch
  const held = usage.sessions.map(
    (row) => `${row.session}  ${count(row.points, 'point')}, ${size(row.bytes)} ${quoted(row.title)}`,
  )
  return [
    `Workspace: ${usage.workspace}`,
    `Covered: ${count(coverage.files, 'file')}, ${size(coverage.bytes)}${coverage.reduced ? ' (reduced coverage: the workspace is too large)' : ''}`,
    `Changes are found by ${watching ? 'watching' : 'walking'} the workspace${reason ? ` (${reason})` : ''}.`,
    `Store: ${size(usage.diskBytes)} in ${usage.dataDir}, for ${count(usage.points, 'point')} that would take ${size(usage.logicalBytes)} as copies`,
    ...section('Conversations', held),
    ...leftSection('Unprotected', coverage.unprotected, coverage.unprotectedCount),
  ]
}

export function health({ damaged, findings }: Health): string[] {
  return [
    damaged ? 'Problems were found.' : 'No damage was found.',
    ...findings.map(
      ({ level, message, points }) => `  ${level}: ${message}${points?.length ? ` Points: ${listed(points, 10)}` : ''}`,
    ),
  ]
}

export function removal(removed: Removal, verb: 'gc' | 'delete' | 'purge', dryRun = false): string[] {
  const { unfinished } = removed
  const stopped = unfinished === undefined ? [] : [`This did not finish, so run it again. ${unfinished}`]
  if (unfinished !== undefined && removed.points + removed.bytes === 0) return stopped
  if (verb === 'purge' && removed.points === 0) return ['No point holds that path. Check its spelling.']
  const points = `${count(removed.points, 'point')} (${count(removed.rescues, 'rescue')})`
  const what = {
    gc: 'unused data',
    delete: points,
    purge: `the path from ${points}`,
  }[verb]
  return [
    ...stopped,
    `${dryRun ? 'This would remove' : 'Removed'} ${what}, freeing ${size(removed.bytes)}.`,
    ...section('Named points among them', removed.named),
    ...(removed.keptPoints > 0 ? [`Kept for the forks that use them: ${count(removed.keptPoints, 'point')}.`] : []),
    ...section('The same content is still stored for', names(removed.sameContent)),
  ]
}
