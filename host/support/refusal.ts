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

export async function attempt<Value>(action: () => Promise<Value>): Promise<Result<Value>> {
  try {
    return { ok: true, value: await action() }
  } catch (error) {
    return { ok: false, refusal: refusalOf(error) }
  }
}

/** Only an error of the operating system is about files. Any other that is not a refusal is a bug. */
function refusalOf(error: unknown): Refusal {
  if (error instanceof Refused) return error.refusal
  if (error instanceof Error && 'syscall' in error) return { code: 'io', message: error.message }
  const place = error instanceof Error ? /^\s+(at .*)/m.exec(error.stack ?? '')?.[1] : undefined
  const bug = place ? `${String(error)}, ${place}` : String(error)
  return { code: 'internal', message: `The plugin hit a bug (${bug}). Try again, and please report it.` }
}
