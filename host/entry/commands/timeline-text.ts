// The commands' answers, as lines.
import { quote } from 'shlex'
import type { WirePath } from '../../../shared/files.ts'
import { lostWords, recoveryOf } from '../../../shared/lost-work.ts'
import type { Relinked } from '../../../shared/store.ts'
import { count, excerpt, labelled, listed } from '../../../shared/text/format.ts'
import { describeHeadMove } from '../../../shared/text/git.ts'
import { describeSubject } from '../../../shared/text/subjects.ts'
import { describeProblem } from '../../../shared/text/wording.ts'
import type { Mark, OffDisk, Timeline, Turn } from '../../../shared/timeline.ts'
import type { SessionRow } from '../../store/storage.ts'
import { names, notes, section, time, titleColumn } from './format.ts'
import { unfinished } from './restore-text.ts'
import { words } from './words/timeline.ts'

const NAMED_PATHS = 10

function turnLine({
  turn,
  at,
  prompt,
  origin,
  counts,
  state,
  failure = '',
  unprotected,
  running,
  headMoves = [],
  unreadable,
  elsewhere,
}: Turn): string {
  const unchanged = state !== 'missing' && headMoves.length === 0 && !unreadable && !elsewhere && words.noChanges
  const remarks = notes([
    counts.files > 0 ? `${count(counts.files, 'file')} +${counts.added} -${counts.removed}` : unchanged,
    ...headMoves.map(describeHeadMove),
    elsewhere && lostWords.elsewhere(listed(elsewhere)),
    unreadable && words.unreadable,
    origin === 'automatic' && words.automatic,
    running && words.running,
    state === 'unprotected' && words.unprotected(unprotected),
    state === 'capturing' && words.capturing,
    state === 'failed' && labelled(words.noPoint, describeProblem(failure)),
    state === 'missing' && words.noPoint,
  ])
  return `${String(turn).padStart(3)}  ${time(at)}${titleColumn(prompt)}  ${remarks}`
}

/** Quotes a word for a typed command, and for a shell that splits one. */
const typed = (word: string): string => (/^[\p{L}\w./-]+$/u.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`)

/** A leading `-` would read as a flag, and a shell would expand a leading `~`. */
const pathFlags = (paths: WirePath[]): string =>
  paths.map(({ path }) => ` --path ${typed(path.replace(/^[-~]/, './$&'))}`).join('')

/** What a turn destroyed of the user's work, and the command that brings it back. */
export function lostWork(turn: Turn): string[] {
  if (!turn.lost) return []
  const { paths, files } = turn.lost
  const named = listed(names(paths.slice(0, NAMED_PATHS))) + (files > NAMED_PATHS ? words.amongOthers(files) : '')
  const flags = pathFlags(recoveryOf(turn).paths ?? [])
  return [lostWords.lost(turn.turn, named), words.bringBack(`\`/rewind revert ${turn.turn}${flags}\``)]
}

const markLine = ({ point, name, at, restore }: Mark): string =>
  name ? `${name}  ${time(at)}  ${point}` : `${point}  ${time(at)}  ${words.before(describeSubject(restore?.subject))}`

const offDiskLine = ({ holder, turns, point, paths }: OffDisk): string => {
  const only = paths ? ` --exact${pathFlags(paths)}` : ''
  return words.offDisk(holder, turns > 0 ? count(turns, 'turn') : undefined, `\`/rewind ${point} --files${only}\``)
}

export function points(timeline: Timeline, all = false): string[] {
  const { session, turns, marks, redo } = timeline
  const steps = ({ turn, steps }: Turn): string[] =>
    steps.flatMap(({ step, tools, before, files }) =>
      all && before ? `       ${turn}.${step}  ${excerpt(tools.join(', '), 80)}  ${notes([count(files, 'file')])}` : [],
    )
  const newestFirst = all ? marks.toReversed() : []
  const ofKind = (kind: Mark['kind']): string[] => newestFirst.filter((mark) => mark.kind === kind).map(markLine)
  return [
    turns.length > 0 ? words.turnsOf(session) : words.noTurns(session),
    ...turns.flatMap((turn) => [turnLine(turn), ...lostWork(turn).map((line) => `     ! ${line}`), ...steps(turn)]),
    ...section(words.named, ofKind('named')),
    ...section(words.rescues, ofKind('rescue')),
    ...(turns.length > 0 ? [words.howToRewind] : []),
    ...(redo ? [words.redo(describeSubject(redo.subject))] : []),
    ...(timeline.offDisk ? [offDiskLine(timeline.offDisk)] : []),
    ...unfinished(timeline.unfinished),
  ]
}

export const mark = ({ name = '' }: Mark): string[] => [
  words.marked(name, `\`/rewind ${/^[\p{L}\w.-]+$/u.test(name) ? name : JSON.stringify(name)}\``),
]

export const exported = ({ path }: { path: string }): string[] => [
  words.repository(path),
  `  git fetch ${quote(path)} 'refs/heads/*:refs/remotes/recovered/*'`,
]

export const relinked = (from: string, { excluded }: Relinked): string[] => [
  words.relinked(from),
  ...section(words.heldThoughExcluded, names(excluded)),
]

function sessionTree(rows: SessionRow[]): string[] {
  const tree = (row: SessionRow, depth: number): string[] => [
    `${row.current ? '*' : ' '} ${'  '.repeat(depth)}${row.session}  ${time(row.at)}  ${count(row.turns, 'turn')}${titleColumn(row.title)}`,
    ...rows.filter(({ parent }) => parent === row.session).flatMap((fork) => tree(fork, depth + 1)),
  ]
  const roots = rows.filter(({ parent }) => !rows.some(({ session }) => session === parent))
  return roots.flatMap((row) => tree(row, 0))
}

export const sessions = (rows: SessionRow[]): string[] =>
  rows.length === 0 ? [words.noConversations] : [words.conversations, ...sessionTree(rows)]

/** For headless dsh in a folder where only the browser has worked. */
export const sessionsToChoose = (rows: SessionRow[]): string[] => [
  words.noneCurrent,
  ...sessionTree(rows),
  words.choose(rows.at(-1)?.session ?? ''),
]
