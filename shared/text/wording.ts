// From a reason and its facts to the reader's words, and from the engine's English back to a reason.
import type { Fact, Facts, Refusal } from '../refusal.ts'
import { ENGINE_PHRASES, SYSTEM_PHRASES } from './engine-phrases.ts'
import { describeFact } from './facts.ts'
import { sentences } from './format.ts'
import { HOST_PHRASES, WITHOUT } from './host-phrases.ts'
import { currentLocale } from './locale.ts'
import { type RefusalReason, REFUSALS } from './refusals/index.ts'
import { fill, type HolesOf, type Phrase, readFacts, type RefusalText } from './templates.ts'

export const PHRASES: Phrase[] = [
  ...Object.values(HOST_PHRASES),
  ...Object.values(WITHOUT),
  ...ENGINE_PHRASES,
  ...SYSTEM_PHRASES,
]

/** Holes that hold a message of their own. */
const NESTED = ['cause', 'effect', 'what', 'paths']

function format(name: string, fact: Fact): string {
  if (typeof fact !== 'string' || !NESTED.includes(name)) return describeFact(name, fact)
  // Another program's error may run over several lines.
  return translate(name === 'cause' ? fact.trim().replace(/\s*\n\s*/g, ' ') : fact)
}

export function wordRefusal(reason: RefusalReason, facts: Facts = {}): [cause: string, next: string] {
  const [cause, next] = REFUSALS[reason][currentLocale()]
  return [fill(cause, facts, format), fill(next, facts, format)]
}

/** Nothing for a refusal that has no reason. */
export function wordsOf({ reason, facts }: Refusal): [cause: string, next: string] | undefined {
  return reason ? wordRefusal(reason as RefusalReason, facts) : undefined
}

/** The cause and the next step on one line, as a typed command answers. */
export const refusalLine = (refusal: Refusal): string => sentences(...(wordsOf(refusal) ?? [refusal.message]))

export const wordPhrase = <Known extends Phrase>(phrase: Known, facts: Record<HolesOf<Known['en']>, Fact>): string =>
  fill(phrase[currentLocale()], facts, format)

/** The refusal that has this English message. */
export function recognise(message: string): { reason: RefusalReason; facts: Facts } | undefined {
  for (const [reason, { en, engine }] of Object.entries(REFUSALS) as [RefusalReason, RefusalText][]) {
    const facts = readFacts(en.join(' '), message) ?? (engine && readFacts(engine, message))
    if (facts) return { reason, facts }
  }
  return undefined
}

/** For what exists only as an English message: a stored failure or a finding. One that is not known stays as it is. */
export function translate(message: string): string {
  const refusal = recognise(message)
  if (refusal) return sentences(...wordRefusal(refusal.reason, refusal.facts))
  for (const phrase of PHRASES) {
    const facts = readFacts(phrase.engine ?? phrase.en, message)
    if (facts) return fill(phrase[currentLocale()], facts, format)
  }
  return message
}
