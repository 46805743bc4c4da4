import { type Facts, type FactsOf, HOST_REFUSALS, type Problem } from '../../shared/problem.ts'
import { problemOf, type Refusal, type Result } from '../../shared/refusal.ts'
import { inEnglish } from '../../shared/text/wording.ts'

type HostCode = keyof typeof HOST_REFUSALS
export type RefusalReason = (typeof HOST_REFUSALS)[HostCode][number]
type CodeOf<Reason> = {
  [Code in HostCode]: Reason extends (typeof HOST_REFUSALS)[Code][number] ? Code : never
}[HostCode]

const CODES = new Map(
  Object.entries(HOST_REFUSALS).flatMap(([code, reasons]) => reasons.map((reason) => [reason, code])),
)

/** Carries a refusal up to the service, which returns it as a value. */
export class Refused extends Error {
  constructor(readonly refusal: Refusal) {
    super(refusal.message)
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
  const told = { reason, facts: (facts ?? {}) as Facts }
  return new Refused({ ...fields, code: CODES.get(reason), message: inEnglish(told), ...told } as Refusal)
}

/** The engine's own message advises its command line, so it is worded anew. */
export const refusedByEngine = (refusal: Refusal): Refused =>
  new Refused({ ...refusal, message: inEnglish(problemOf(refusal)) })

/** A refusal stays data, so that each reader gets it in their language. */
export const causeOf = (error: unknown): Problem =>
  error instanceof Refused ? problemOf(error.refusal) : messageOf(error)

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
