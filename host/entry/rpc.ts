import { z } from 'zod'
import { packReply } from '../../shared/packing.ts'
import type { Result } from '../../shared/refusal.ts'
import { LOCALES } from '../../shared/text/locale.ts'
import { attempt, refuse } from '../support/refusal.ts'
import type { Operations } from '../operations.ts'
import { check, Id } from '../support/checking.ts'
import type { Languages } from '../support/languages.ts'

const Envelope = z.looseObject({ session: Id, locale: z.enum(LOCALES).optional() })

/** Answers the browser, which may send anything. */
export async function answerBrowser(
  operations: Operations,
  languages: Languages,
  endpoint: string,
  payload: unknown,
  signal?: AbortSignal,
): Promise<Result<unknown>> {
  const reply = await attempt(async () => {
    const name = operations.endpoints.find((known) => known === endpoint)
    if (!name) throw refuse('unknown-endpoint', { name: endpoint })
    const { session, locale, ...request } = check(Envelope, 'request', payload)
    const header = await operations.header(session)
    if (locale) languages.shown(session, locale)
    return operations.run(header, name, request, signal)
  })
  return packReply(endpoint, reply)
}
