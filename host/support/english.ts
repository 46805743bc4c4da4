// English for the commands, the refusals and the model's notice.
import type { Running, Subject } from '../../shared/plan.ts'

/** Control characters, line separators and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu

export const RECOVER = '`/rewind recover finish` or `/rewind recover roll-back`'

/** Spells out what a terminal would act on. The escapes are JSON's, so this also keeps a line of JSON valid. */
export const visible = (text: string): string =>
  text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)

/** The start of a text, on one line, cut between characters. */
export function excerpt(text: string, length = 60): string {
  const characters = Array.from(
    text
      .trimStart()
      .slice(0, 4 * length)
      .replace(/\s+/g, ' ')
      .trimEnd(),
  )
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : characters.join('')
}

export const count = (amount: number, noun: string): string =>
  `${amount.toLocaleString('en-US')} ${noun}${amount === 1 ? '' : 's'}`

export function listed(items: string[], limit = 20): string {
  const more = items.length > limit ? ` and ${items.length - limit} more` : ''
  return items.slice(0, limit).join(', ') + more
}

export function describeRunning({ kind, label, process }: Running): string {
  const noun = { agent: 'the conversation', subagent: 'the subagent', job: 'the background job' }[kind]
  return `${noun} "${excerpt(label)}"${process === undefined ? '' : ` in dsh process ${process}`}`
}

/** Where a restore takes the files, to follow "to". */
export function describeTarget(subject: Subject): string {
  const { point, turn, phase, name } = subject
  if (point === 'named') return `the point "${name}"`
  if (point === 'rescue') return 'a rescue'
  if (turn === undefined) return 'an earlier point'
  if (point === 'end') return `the end of turn ${turn}${ofWhom(subject)}`
  return `${point === 'step' ? (phase ?? 'the middle of') : 'before'} ${describeChange(subject)}`
}

const ofWhom = ({ of }: Pick<Subject, 'of'>): string =>
  of === undefined ? '' : ` of another conversation${of && ` ("${excerpt(of)}")`}`

/** A turn or a step. Their numbers mean others in another conversation, so it is named. */
export const describeChange = (subject: Pick<Subject, 'turn' | 'step' | 'of'>): string =>
  (subject.step === undefined ? `turn ${subject.turn}` : `step ${subject.turn}.${subject.step}`) + ofWhom(subject)

export function describeSubject(subject: Subject | undefined): string {
  switch (subject?.kind) {
    case 'rewind':
      return `the rewind to ${describeTarget(subject)}`
    case 'revert':
      return `the revert of ${describeChange(subject)}`
    case 'apply':
      return `the applying of ${describeChange(subject)}`
    case 'switch':
      return `the switch to "${subject.name}"`
    case 'redo':
      return 'a redo'
    case 'roll-back':
      return 'a roll-back'
    default:
      return 'a restore'
  }
}
