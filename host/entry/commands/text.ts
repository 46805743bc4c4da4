// The commands' answers, as lines. The shell logs an answer for good, so long lists are cut; `--json` has them whole.
import type { Author, Comparison, FileChange, LeftPath, WirePath } from '../../../shared/files.ts'
import type { Applied, BlindSpot, Plan, PlannedFile, Restore, Subject } from '../../../shared/plan.ts'
import { ENGLISH_CONFLICTS, explainLeft } from '../../../shared/reasons.ts'
import type { Health, Removal, Status } from '../../../shared/store.ts'
import type { Mark, Timeline, Turn } from '../../../shared/timeline.ts'
import {
  count,
  describeRunning,
  describeSubject,
  describeTarget,
  excerpt,
  listed,
  RECOVER,
} from '../../support/english.ts'
import type { SessionRow } from '../../timeline/storage.ts'

const MAX_ROWS = 50

const BLIND_SPOTS: Record<BlindSpot, string> = {
  jobs: 'This dsh does not show its background jobs, so one may still be writing here. Check that none is running.',
  directory: 'This conversation has worked outside its workspace. What its commands changed there is not restored.',
}

/** Local time, as 2025-01-31 14:02. */
const time = (at: number): string => new Date(at).toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'short' })
const quoted = (prompt: string | undefined): string => (prompt ? ` "${excerpt(prompt)}"` : '')
const names = (paths: WirePath[]): string[] => paths.map(({ path }) => path)

function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4)
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${'KMGT'[power - 1]}iB`
}

function section(heading: string, rows: string[], total = rows.length): string[] {
  if (total === 0) return []
  const shown = rows.slice(0, MAX_ROWS)
  const more = total > shown.length ? [`… and ${total - shown.length} more`] : []
  return [`${heading} (${total}):`, ...[...shown, ...more].map((row) => `  ${row}`)]
}

/** Each path with why it stays, and below them each next step once. */
function leftSection(heading: string, paths: LeftPath[], total?: number): string[] {
  // What the user can act on must not be cut off behind a long list of unprotected paths.
  const explained = paths
    .toSorted((a, b) => Number(!a.cause) - Number(!b.cause))
    .map((left) => [left.path, ...explainLeft(left)] as const)
  const rows = explained.map(([path, why]) => `${path} (${why.charAt(0).toLowerCase()}${why.slice(1)})`)
  const next = new Set(explained.slice(0, MAX_ROWS).map(([, why, next]) => `  ${why}: ${next}`))
  return [...section(heading, rows, total), ...next]
}

export const help = (usage: string[]): string[] => [
  ...usage,
  'A target is a turn (2), a step (3.2 before it, 3.2+ after it), the end of a turn (3.end), a name or a point id.',
  'Add --json to any command for the answer as data.',
]

export function unfinished(restore: Restore | undefined): string[] {
  if (!restore) return []
  return [
    `A restore did not finish (${describeSubject(restore.subject)}), so the files may be a mix of two states. Run ${RECOVER}.`,
  ]
}

function turnLine({ turn, at, prompt, origin, counts, state, failure, unprotected, running }: Turn): string {
  const notes = [
    counts.files > 0 ? `${count(counts.files, 'file')} +${counts.added} -${counts.removed}` : 'no changes',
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
    ...unfinished(timeline.unfinished),
  ]
}

function changeLine({
  change,
  path,
  binary,
  added,
  removed,
  authors,
  ...file
}: FileChange & Partial<PlannedFile>): string {
  const by = (kind: Author['kind']): boolean => authors.some((author) => author.kind === kind)
  const notes = [
    binary ? 'binary' : `+${added} -${removed}`,
    /^(\/|\w:\/)/.test(path) && 'outside the workspace',
    by('outside') && 'changed outside this conversation',
    by('unknown') && 'author unknown',
    file.exact && 'merged',
    file.conflict && ENGLISH_CONFLICTS[file.conflict],
  ]
  return `${change}  ${path}  (${notes.filter(Boolean).join(', ')})`
}

export function comparison({ files, left, leftCount }: Comparison, from: string, to: string): string[] {
  return [
    ...(files.length > 0
      ? section(`From ${from} to ${to}`, files.map(changeLine))
      : [`No file differs between ${from} and ${to}.`]),
    ...leftSection('Not compared', left, leftCount),
  ]
}

export function plan({
  id,
  subject,
  files,
  onlyCopies,
  left,
  leftCount,
  headMoved,
  reduced,
  running,
  blindSpots = [],
}: Plan): string[] {
  const lines = (keep: (file: PlannedFile) => unknown): string[] => files.filter(keep).map(changeLine)
  const written = lines(({ selected }) => selected)
  const rewind = `A rewind to ${describeTarget(subject)}${quoted(subject.prompt)}`
  return [
    ...(written.length > 0
      ? section(`${rewind} would change these files`, written)
      : [`${rewind} would change no file.`]),
    ...section(
      'Conflicts, which stay unless you add --take point <path>',
      lines(({ conflict }) => conflict),
    ),
    ...section(
      'Kept as they are',
      names(files.filter(({ selected, conflict }, index) => !selected && !conflict && !onlyCopies.includes(index))),
    ),
    ...section(
      'Only copies, moved here from where the point has none, which stay unless you add --take point <file>',
      onlyCopies.flatMap((index) => files[index]?.path ?? []),
    ),
    ...leftSection('Cannot be restored', left, leftCount),
    ...(headMoved ? ["Git's HEAD has moved since that point, and stays where it is."] : []),
    ...(reduced ? ['The workspace has reduced coverage, so some changes may be missing.'] : []),
    ...(running.length > 0 ? [`Still running: ${listed(running.map(describeRunning))}.`] : []),
    ...blindSpots.map((spot) => BLIND_SPOTS[spot]),
    `Plan ${id}. Add \`--expect ${id}\` to the rewind to apply exactly this.`,
  ]
}

function headline(subject: Subject, { kind, source }: Restore): string {
  const what = kind === 'nothing' ? 'the conversation' : source ? 'the conversation and its files' : 'the files'
  return {
    rewind: `Rewound ${what} to ${describeTarget(subject)}${quoted(subject.prompt)}.`,
    revert: `Reverted turn ${subject.turn}${quoted(subject.prompt)}.`,
    switch: `Switched to "${subject.name}".`,
    redo: 'Took back the latest rewind or revert.',
    finish: 'Finished the interrupted restore.',
    'roll-back': 'Rolled back the interrupted restore.',
  }[subject.kind]
}

export function applied(
  report: Applied,
  subject: Subject,
  { header, headless }: { header: { id: string }; headless: boolean },
): string[] {
  const { restore, written, deleted, failed, replaced, kept, left, session, blindSpots = [] } = report
  const partial = report.outcome === 'partial'
  const conflicts = kept.flatMap(({ path, conflict }) => (conflict ? `${path} (${ENGLISH_CONFLICTS[conflict]})` : []))
  const moved = `${subject.kind === 'rewind' ? 'Fork' : 'Conversation'}: ${session}${headless ? ' (--continue "<prompt>" goes on there)' : ''}`
  // In a fork the turn's number no longer names the point.
  const restoreOne = subject.kind === 'rewind' ? `\`/rewind ${restore.target} --files --path <path>\`` : undefined
  const overwriteOne = subject.kind === 'revert' ? '--take point <path>' : restoreOne
  const overwrite = overwriteOne ? `; ${overwriteOne} overwrites one` : ''
  const explained = new Set(names(left))
  const redoable = subject.kind !== 'redo' && subject.kind !== 'roll-back' && !partial
  return [
    (partial ? 'Only partly done: ' : '') +
      headline(subject, restore) +
      (report.repeated ? ' This had been done already.' : ''),
    ...(written.length + deleted.length + failed.length === 0 ? ['No file was changed.'] : []),
    ...section('Written', names(written)),
    ...section('Deleted', names(deleted)),
    ...section(
      'Failed',
      failed.map(({ path, error }) => `${path}: ${error}`),
    ),
    ...section('Outside changes that this replaced', names(replaced)),
    ...section(`Conflicts, left as they are${overwrite}`, conflicts),
    ...section('Kept as they are', names(kept.filter(({ conflict, path }) => !conflict && !explained.has(path)))),
    ...leftSection('Could not be restored', left),
    ...(restoreOne && left.some(({ cause }) => cause === 'open' || cause === 'only-copy')
      ? [`  ${restoreOne} restores one of them.`]
      : []),
    ...blindSpots.map((spot) => BLIND_SPOTS[spot]),
    ...(session === header.id ? [] : [moved]),
    ...(restore.rescue && written.length + deleted.length > 0
      ? [`The files as they were are in the rescue ${restore.rescue}.`]
      : []),
    ...(redoable ? [`To take this back, run \`/redo\`${session === header.id || headless ? '' : ' there'}.`] : []),
    ...(partial ? unfinished(restore) : []),
  ]
}

export const mark = ({ name = '' }: Mark): string[] => [
  `Captured the point "${name}". \`/rewind ${/^[\w.-]+$/.test(name) ? name : JSON.stringify(name)}\` restores its files.`,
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
