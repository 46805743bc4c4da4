// From what a user typed to a point.
import type { Subject, Target } from '../../shared/plan.ts'
import type { Outline, OutlinedPoint } from '../engine/protocol.ts'
import type { Conversation, LoggedTurn } from '../harness.ts'
import { excerpt, listed } from '../support/english.ts'
import { Refused, refused } from '../support/refusal.ts'
import { PROMPT_LENGTH } from '../timeline/timeline.ts'
import type { TurnPoints } from '../timeline/turn-points.ts'

const POSITION = /^(?:turn\s*)?#?(\d+)(?:\.(?:(end)|(\d+)(\+)?))?$/i
const RELATIVE =
  /^(?:[-+−~^]\s*\d*|head(?:[~^]\d*)*|last|latest|prev|previous|(?:go )?back(?: \S+)?(?: turns?)?|(?:last|previous) (?:\S+ )?turns?|\S+ (?:turns? )?(?:ago|back))$/i
const MIN_PREFIX = 4

/** The words after `/rewind` that are not targets. */
export const SUBCOMMANDS = [
  'diff',
  'revert',
  'mark',
  'sessions',
  'status',
  'doctor',
  'gc',
  'delete',
  'purge',
  'recover',
  'help',
] as const

/** Later words. Stores may hold points with these names, so such a point comes first. */
export const LATER_SUBCOMMANDS = ['retry', 'apply', 'bisect', 'blame', 'export', 'repository', 'relink'] as const

export interface Position {
  turn: number
  step?: number
  side?: 'before' | 'after' | 'end'
}

export interface Resolved {
  point: string
  subject: Subject
}

export function parsePosition(target: Target): Position | undefined {
  const [, turn, end, step, after] = POSITION.exec(String(target).trim()) ?? []
  if (turn === undefined) return undefined
  if (step === undefined) return end ? { turn: Number(turn), side: 'end' } : { turn: Number(turn) }
  return { turn: Number(turn), step: Number(step), side: after ? 'after' : 'before' }
}

/** The number of a whole turn, if that is what the target is. */
export function turnNumber(target: Target): number | undefined {
  const position = parsePosition(target)
  return position?.side ? undefined : position?.turn
}

const isRelative = (text: string): boolean => RELATIVE.test(text)

/** A point's name must be usable as a target. */
export function checkName(name: string): void {
  const reserved = SUBCOMMANDS.some((word) => word === name.toLowerCase())
  if (reserved || parsePosition(name) || isRelative(name) || name.startsWith('-')) {
    throw refused('bad-request', `"${name}" already means something after /rewind. Choose another name.`)
  }
}

export function turnSubject({ turn, key, prompt }: LoggedTurn): Subject {
  return { kind: 'rewind', turn, key, prompt: excerpt(prompt, PROMPT_LENGTH), point: 'turn' }
}

export function findTurn(conversation: Conversation, number: number): LoggedTurn {
  const turn = conversation.turns.find(({ turn }) => turn === number)
  if (turn) return turn
  const valid = conversation.turns.map(({ turn }) => String(turn))
  throw badTarget('unknown-target', String(number), `This conversation has no turn ${number}.`, valid)
}

export function noPoint(turn: number, cause: string | undefined): Refused {
  const why = cause ? `Its capture failed: ${cause}` : 'It ran without this plugin, or its points were deleted.'
  const message = `Turn ${turn} has no point. ${why} \`/rewind ${turn} --conversation\` still rewinds the conversation.`
  return new Refused({ code: 'no-point', turn, cause, message })
}

/** Finds the point with this name or id, or with an id that starts so. */
export function resolveName(
  text: string,
  self: Conversation,
  members: Conversation[],
  stored: Outline,
  locate: (turn: LoggedTurn) => TurnPoints<OutlinedPoint>,
): Resolved {
  const turns = members.flatMap((member) => member.turns)
  const usable = stored.points.filter(({ id, kind }) => {
    const turn = kind === 'turn' && turns.find(({ key }) => key === id)
    return !turn || locate(turn).start
  })
  const exact = usable.findLast(({ id, name }) => id === text || name === text)
  const prefixed = usable.filter(({ id }) => text.length >= MIN_PREFIX && id.startsWith(text))
  const point = exact ?? (prefixed.length === 1 ? prefixed[0] : undefined)
  if (point) {
    const holder = [self, ...members].find((member) => member.turns.some(({ key }) => key === point.turn))
    return {
      point: point.id,
      subject: { ...pointSubject(point, turns), of: holder === self ? undefined : holder?.title },
    }
  }

  if (prefixed.length > 1) {
    throw badTarget(
      'ambiguous-target',
      text,
      `Several point ids start with "${text}".`,
      prefixed.map(({ id }) => id),
    )
  }
  const valid = [...self.turns.map(({ turn }) => String(turn)), ...usable.flatMap(({ name }) => name ?? [])]
  throw isRelative(text)
    ? badTarget('relative-target', text, `"${text}" is relative. A restore overwrites files, so name the turn.`, valid)
    : badTarget('unknown-target', text, `"${excerpt(text)}" is not a turn, a step, a name or a point id.`, valid)
}

export function resolvePosition(
  text: string,
  { step, side }: Position,
  turn: LoggedTurn,
  points: TurnPoints<OutlinedPoint>,
): Resolved {
  const subject = turnSubject(turn)
  if (!side) {
    if (!points.start) throw noPoint(turn.turn, points.failure)
    return { point: points.start.id, subject }
  }
  const choices = new Map<string, OutlinedPoint | undefined>([
    ...points.steps.flatMap(({ step, before, after }) => [[`${step}`, before] as const, [`${step}+`, after] as const]),
    ['end', points.running ? undefined : points.end],
  ])
  const point = choices.get(side === 'end' ? side : `${step}${side === 'after' ? '+' : ''}`)?.id
  if (!point) {
    const valid = [...choices].flatMap(([name, found]) => (found ? `${turn.turn}.${name}` : []))
    throw badTarget('unknown-target', text, `There is no point at ${text}.`, valid)
  }
  return {
    point,
    subject: side === 'end' ? { ...subject, point: side } : { ...subject, point: 'step', step, phase: side },
  }
}

function pointSubject({ kind, turn: key, step, phase, name }: OutlinedPoint, turns: LoggedTurn[]): Subject {
  const turn = turns.find((candidate) => candidate.key === key)
  return { kind: 'rewind', ...(turn && turnSubject(turn)), point: kind, step, phase, name }
}

function badTarget(
  code: `${'unknown' | 'relative' | 'ambiguous'}-target`,
  target: string,
  cause: string,
  valid: string[],
): Refused {
  const choices = valid.length > 0 ? `Valid targets: ${listed(valid, 40)}.` : 'There is nothing to choose from yet.'
  return new Refused({ code, target, valid, message: `${cause} ${choices}` })
}
