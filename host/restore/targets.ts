// From what a user typed to a point.
import type { Subject, Target } from '../../shared/plan.ts'
import { excerpt } from '../../shared/text/format.ts'
import type { Outline, OutlinedPoint } from '../engine/protocol.ts'
import type { Conversation, LoggedTurn } from '../dsh/harness.ts'
import { type Refused, refuse } from '../support/refusal.ts'
import { PROMPT_LENGTH } from '../timeline/subjects.ts'
import type { TurnPoints } from '../timeline/turn-points.ts'

/** Longer runs of digits are ids. */
const POSITION = /^(?:turn\s*)?#?(\d{1,9})(?:\.(?:(end)|(\d+)(\+)?))?$/i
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
  'retry',
  'apply',
  'bisect',
  'blame',
  'export',
  'repository',
  'relink',
] as const

export interface Position {
  turn: number
  step?: number
  side?: 'before' | 'after' | 'end'
}

export interface Resolved {
  point: string
  subject: Subject
}

/** A Chinese input method types full-width digits and signs, and its own full stop. `第 2 轮` is how the page says turn 2. */
function inAscii(text: string): string {
  const narrow = text.normalize('NFKC').replaceAll('。', '.').trim()
  return /^第\s*(\d+)\s*轮$/.exec(narrow)?.[1] ?? narrow
}

/** A whole id wins over the turn that it reads as. The outline is the family's, so a script's ids hide no turn. */
export const isPointId = (target: Target, { points }: Outline): boolean =>
  typeof target === 'string' && points.some(({ id }) => id === target.trim())

export function parsePosition(target: Target): Position | undefined {
  const [, turn, end, step, after] = POSITION.exec(inAscii(String(target))) ?? []
  if (turn === undefined) return undefined
  if (step === undefined) return end ? { turn: Number(turn), side: 'end' } : { turn: Number(turn) }
  return { turn: Number(turn), step: Number(step), side: after ? 'after' : 'before' }
}

/** The number of a whole turn, if that is what the target is. */
export function turnNumber(target: Target): number | undefined {
  const position = parsePosition(target)
  return position?.side ? undefined : position?.turn
}

const isRelative = (text: string): boolean => RELATIVE.test(inAscii(text))

/** A point's name must be usable as a target. */
export function checkName(name: string): void {
  const reserved = SUBCOMMANDS.some((word) => word === name.toLowerCase())
  if (reserved || parsePosition(name) || isRelative(name) || name.startsWith('-')) {
    throw refuse('name-reserved', { name })
  }
}

export function turnSubject({ turn, key, prompt }: LoggedTurn): Subject {
  return { kind: 'rewind', turn, key, prompt: excerpt(prompt, PROMPT_LENGTH), point: 'turn' }
}

export const hasTurn = ({ turns }: Conversation, number: number): boolean => turns.some(({ turn }) => turn === number)

export function findTurn(conversation: Conversation, number: number): LoggedTurn {
  const turn = conversation.turns.find(({ turn }) => turn === number)
  if (turn) return turn
  const valid = conversation.turns.map(({ turn }) => String(turn))
  throw badTarget('no-such-turn', String(number), valid)
}

export function noPoint(turn: number, cause: string | undefined): Refused {
  return cause
    ? refuse('capture-failed', { turn, cause }, { turn, cause })
    : refuse('never-captured', { turn }, { turn })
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
      'ambiguous-point',
      text,
      prefixed.map(({ id }) => id),
    )
  }
  const valid = [...self.turns.map(({ turn }) => String(turn)), ...usable.flatMap(({ name }) => name ?? [])]
  throw badTarget(isRelative(text) ? 'relative-target' : 'no-such-name', text, valid)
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
    throw badTarget('no-such-step', text, valid)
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
  reason: 'no-such-turn' | 'no-such-step' | 'no-such-name' | 'relative-target' | 'ambiguous-point',
  target: string,
  valid: string[],
): Refused {
  return refuse(reason, { target, valid }, { target, valid })
}
