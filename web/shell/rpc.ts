import { unpackReply } from '../../shared/packing.ts'
import type { Result } from '../../shared/refusal.ts'
import { RPC_CHANNEL } from '../../shared/rpc.ts'
import type { Host } from '../app.ts'
import { loadWording } from '../text/wording.ts'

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

type Route = (typeof ROUTES)[number]

/** Asks each route something harmless, so that no real request is ever sent twice. Any answer will do. */
async function findRoute(rpc: Rpc): Promise<Route> {
  const answers = (route: Route): Promise<Route> =>
    rpc.call(route.channel, `${route.prefix}lastCommand`, {}).then(() => route)
  return answers(ROUTES[0]).catch((error: unknown) => answers(ROUTES[1]).catch(() => Promise.reject(error)))
}

export function connectHost(rpc: Rpc): Host {
  let found: Promise<Route> | undefined

  async function send(endpoint: string, request: object, signal?: AbortSignal): Promise<unknown> {
    try {
      const route = await (found ??= findRoute(rpc).catch((error: unknown) => {
        found = undefined
        throw error
      }))
      const reply = await rpc.call(route.channel, route.prefix + endpoint, request, signal)
      if (!reply.ok) return failure(reply.error.message)
      // A toast words a refusal only once.
      if (!reply.value.ok) await loadWording()
      return unpackReply(endpoint, reply.value)
    } catch (error) {
      return failure(error instanceof Error ? error.message : String(error), signal?.aborted)
    }
  }

  return { call: send as Host['call'] }
}

function failure(message: string, aborted = false): Result<never> {
  return { ok: false, refusal: { code: aborted ? 'cancelled' : 'engine-failed', message } }
}
