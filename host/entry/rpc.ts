import { z } from 'zod'
import { packReply } from '../../shared/packing.ts'
import type { Result } from '../../shared/refusal.ts'
import { attempt, refused } from '../support/refusal.ts'
import type { Operations } from './operations.ts'
import { check, ENDPOINTS, Id } from './requests.ts'

/** Answers the browser, which may send anything. */
export async function answerBrowser(
  operations: Operations,
  endpoint: string,
  payload: unknown,
  signal?: AbortSignal,
): Promise<Result<unknown>> {
  const reply = await attempt(async () => {
    const name = ENDPOINTS.find((known) => known === endpoint)
    if (!name) throw refused('bad-request', `There is no endpoint "${endpoint}". Reload the page.`)
    const { session, ...request } = check(z.looseObject({ session: Id }), `${name} request`, payload)
    return operations.run(await operations.header(session), name, request, signal)
  })
  return packReply(endpoint, reply)
}
