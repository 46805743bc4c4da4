import { unpackReply } from '../../shared/packing.ts'
import type { Result } from '../../shared/refusal.ts'
import { RPC_CHANNEL } from '../../shared/rpc.ts'
import type { Host } from '../host.ts'
import { loadWording } from '../text/problems.ts'

/** The part of the shell's `connection.rpc` that every version of dsh has. */
interface Rpc {
  call(
    channel: string,
    endpoint: string,
    payload: unknown,
    signal?: AbortSignal,
  ): Promise<{ ok: true; value: Result<unknown> } | { ok: false; error: { message: string } }>
}

export interface Connection {
  rpc: Rpc
  /** Only dsh 0.1.0 has this field. */
  api?: unknown
}

export function connectHost({ rpc, api }: Connection): Host {
  // dsh 0.1.0 gives a plugin a channel of its own. Later versions only give it routes below `/api`.
  const [channel, prefix] = api ? [RPC_CHANNEL, ''] : ['/api', `${RPC_CHANNEL.slice(1)}/`]

  async function send(endpoint: string, request: object, signal?: AbortSignal): Promise<unknown> {
    try {
      const reply = await rpc.call(channel, prefix + endpoint, request, signal)
      if (!reply.ok) return failure(reply.error.message)
      // A toast is not drawn again, so the wording has to be loaded before the refusal is shown.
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
