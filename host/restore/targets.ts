// The words for a target: what it is about, and why it is refused. The engine decides what it means.
import type { Subject, Target } from '../../shared/plan.ts'
import type { Problem } from '../../shared/problem.ts'
import { excerpt } from '../../shared/text/format.ts'
import { inEnglish } from '../../shared/text/wording.ts'
import type { OutlinedPoint } from '../engine/protocol.ts'
import type { Conversation, LoggedTurn } from '../dsh/harness.ts'
import { type Refused, refuse } from '../support/refusal.ts'
import { PROMPT_LENGTH } from '../timeline/subjects.ts'

const RELATIVE =
  /^(?:[-+−~^]\s*\d*|head(?:[~^]\d*)*|last|latest|prev|previous|(?:go )?back(?: \S+)?(?: turns?)?|(?:last|previous) (?:\S+ )?turns?|\S+ (?:turns? )?(?:ago|back))$/i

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

export interface Resolved {
  point: string
  subject: Subject
}

/** The turn that bare digits name. It serves only when the engine, which reads every other spelling, has failed. */
export const plainTurn = (target: Target): number | undefined =>
  /^\d+$/.test(String(target).normalize('NFKC')) ? Number(String(target).normalize('NFKC')) : undefined

export const isRelative = (text: string): boolean => RELATIVE.test(text.normalize('NFKC').trim())

export function turnSubject({ turn, key, prompt }: LoggedTurn): Subject {
  return { kind: 'rewind', turn, key, prompt: excerpt(prompt, PROMPT_LENGTH), point: 'turn' }
}

export function stepSubject(turn: LoggedTurn, step: number | undefined, phase: Subject['phase']): Subject {
  // A steering message came first, and the user may not want the same question after another.
  const isSteered = step !== 1 && turn.steering?.some((message) => message.step === step)
  const asks = phase === 'before' && !isSteered && turn.asking?.some((asking) => asking === step)
  return { ...turnSubject(turn), point: 'step', step, phase, ...(asks && { asks }) }
}

export function findTurn(conversation: Conversation, number: number): LoggedTurn {
  const turn = conversation.turns.find(({ turn }) => turn === number)
  if (turn) return turn
  const valid = conversation.turns.map(({ turn }) => String(turn))
  throw badTarget('no-such-turn', String(number), valid)
}

export function noPoint(turn: number, cause: Problem | undefined): Refused {
  return cause
    ? refuse('capture-failed', { turn, cause }, { turn, cause: inEnglish(cause) })
    : refuse('never-captured', { turn }, { turn })
}

export function pointSubject({ kind, turn: key, step, phase, name, at }: OutlinedPoint, turns: LoggedTurn[]): Subject {
  if (kind === 'save') return { kind: 'rewind', point: kind, savedAt: at }
  const turn = turns.find((candidate) => candidate.key === key)
  if (turn && kind === 'step') return stepSubject(turn, step, phase)
  return { kind: 'rewind', ...(turn && turnSubject(turn)), point: kind, step, phase, name }
}

export function badTarget(
  reason: 'no-such-turn' | 'no-such-step' | 'no-such-name' | 'relative-target' | 'ambiguous-point',
  target: string,
  valid: string[],
): Refused {
  return refuse(reason, { target, valid }, { target, valid })
}
