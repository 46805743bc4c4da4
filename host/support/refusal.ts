import type { Facts, Refusal, Result } from '../../shared/refusal.ts'
import { sentences } from '../../shared/text/format.ts'
import { inLocale } from '../../shared/text/locale.ts'
import { type CodeOf, type FactsOf, type RefusalReason, REFUSALS } from '../../shared/text/refusals/index.ts'
import { recognise, wordRefusal } from '../../shared/text/wording.ts'

/** Carries a refusal up to the service, which returns it as a value. */
export class Refused extends Error {
  readonly refusal: Refusal

  constructor(refusal: Refusal) {
    super(refusal.message)
    this.refusal = refusal
  }
}

/** The fields that a refusal with this code has for programs. */
type FieldsOf<Code, Each = Refusal> = Each extends { code: infer Codes }
  ? Code extends Codes
    ? Omit<Each, 'code' | 'message' | 'reason' | 'facts'>
    : never
  : never

/** Each may be left out only if it would be empty. */
type Details<Told, Fields> = object extends Fields
  ? object extends Told
    ? [facts?: Told, fields?: Fields]
    : [facts: Told, fields?: Fields]
  : [facts: Told, fields: Fields]

export function refuse<Reason extends RefusalReason>(
  reason: Reason,
  ...[facts, fields]: Details<FactsOf<Reason>, FieldsOf<CodeOf<Reason>>>
): Refused {
  return new Refused({ ...fields, ...explained(reason, facts ?? {}) } as Refusal)
}

function explained(reason: RefusalReason, facts: Facts): Pick<Refusal, 'code' | 'reason' | 'facts' | 'message'> {
  const message = inLocale('en', () => sentences(...wordRefusal(reason, facts)))
  return { code: REFUSALS[reason].code, message, reason, facts }
}

/** The engine tells a broad code and an English sentence, with advice for its own command line. */
export function refusedByEngine(refusal: Refusal): Refused {
  const known = recognise(refusal.message)
  if (!known || REFUSALS[known.reason].code !== refusal.code) return new Refused(refusal)
  const facts = refusal.code === 'busy' ? { running: refusal.running } : known.facts
  return new Refused({ ...refusal, ...explained(known.reason, facts) } as Refusal)
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

export const hasCode = (error: unknown, code: Refusal['code']): boolean =>
  error instanceof Refused && error.refusal.code === code

export async function attempt<Value>(action: () => Promise<Value>): Promise<Result<Value>> {
  try {
    return { ok: true, value: await action() }
  } catch (error) {
    return { ok: false, refusal: asRefused(error).refusal }
  }
}

/** Only an error of the operating system is about files. Any other that is not a refusal is a bug. */
function asRefused(error: unknown): Refused {
  if (error instanceof Refused) return error
  if (error instanceof Error && 'syscall' in error) return refuse('system-error', { cause: error.message })
  const place = error instanceof Error ? /^\s+(at .*)/m.exec(error.stack ?? '')?.[1] : undefined
  return refuse('bug', { bug: place ? `${String(error)}, ${place}` : String(error) })
}
