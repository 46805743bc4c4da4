import { unpackReply } from '../../shared/packing.ts'
import type { Result } from '../../shared/refusal.ts'
import { RPC_CHANNEL } from '../../shared/rpc.ts'
import type { Host } from '../app.ts'

/** The part of the shell's `connection.rpc` that every dsh line has. */
export interface Rpc {
  call(
    channel: string,
    endpoint: string,
    payload: unknown,
    signal?: AbortSignal,
  ): Promise<{ ok: true; value: Result<unknown> } | { ok: false; error: { message: string } }>
}

/** dsh 0.1.0 gives a plugin a channel of its own. Later lines only give it routes below `/api`. */
const ROUTES = [
  { channel: RPC_CHANNEL, prefix: '' },
  { channel: '/api', prefix: `${RPC_CHANNEL.slice(1)}/` },
] as const

/** These mean that no handler ran, so even a restore can safely be sent again by the other route. */
const NO_SUCH_ROUTE = /HTTP 40[45]\b/

export function connectHost(rpc: Rpc): Host {
  let routes: readonly (typeof ROUTES)[number][] = ROUTES

  async function send(endpoint: string, request: object, signal?: AbortSignal): Promise<unknown> {
    let firstError: unknown
    for (const route of routes) {
      try {
        const reply = await rpc.call(route.channel, route.prefix + endpoint, request, signal)
        routes = [route]
        return reply.ok ? unpackReply(endpoint, reply.value) : failure(reply.error.message)
      } catch (error) {
        firstError ??= error
        if (!NO_SUCH_ROUTE.test(String(error))) break
      }
    }
    return failure(firstError instanceof Error ? firstError.message : String(firstError), signal?.aborted)
  }

  return { call: send as Host['call'] }
}

function failure(message: string, aborted = false): Result<never> {
  return { ok: false, refusal: { code: aborted ? 'cancelled' : 'engine-failed', message } }
}
