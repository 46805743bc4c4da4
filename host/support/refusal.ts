import type { PlainCode, Refusal, Result } from '../../shared/refusal.ts'

/** Carries a refusal up to the service, which returns it as a value. */
export class Refused extends Error {
  readonly refusal: Refusal

  constructor(refusal: Refusal) {
    super(refusal.message)
    this.refusal = refusal
  }
}

export const refused = (code: PlainCode, message: string): Refused => new Refused({ code, message })

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

export const hasCode = (error: unknown, code: Refusal['code']): boolean =>
  error instanceof Refused && error.refusal.code === code

export async function attempt<Value>(work: () => Promise<Value>): Promise<Result<Value>> {
  try {
    return { ok: true, value: await work() }
  } catch (error) {
    return { ok: false, refusal: error instanceof Refused ? error.refusal : { code: 'io', message: messageOf(error) } }
  }
}
