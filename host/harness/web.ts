import { readFile } from 'node:fs/promises'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { extname, join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { HostConnectionHandle } from '@deepseek-ai/dsh-client-connection'
import { z } from 'zod'
import { LAZY_ROUTE, RPC_CHANNEL } from '../../shared/rpc.ts'
import { ENDPOINTS } from '../entry/requests.ts'

export type Answer = (endpoint: string, payload: unknown, signal: AbortSignal) => Promise<unknown>

/** From dsh 0.1.5, a plugin gets routes below `/api`, and `rpc.handle` throws. */
interface LaterConnection extends HostConnectionHandle {
  fetch?: {
    register(route: {
      path: string
      methods: string[]
      requestBody: 'buffered'
      fetch(request: Request): Promise<Response>
    }): unknown
  }
}

const Envelope = z.object({ rpcId: z.string(), payload: z.unknown() })
const LAZY_TYPES: Record<string, string> = { '.js': 'text/javascript', '.css': 'text/css', '.map': 'application/json' }

/** Both routes sit behind the shell's origin fence. Refusals travel inside a success, since its error codes are fixed. */
export function serveRpc(ctx: Context, answer: Answer): void {
  ctx.inject(['connection'], (inner) => {
    const { fetch } = inner.get('connection') as LaterConnection
    if (!fetch) {
      return void inner.inject(['connection', 'webServer'], (web) => {
        const { rpc } = web.get('connection') as LaterConnection
        rpc.handle(RPC_CHANNEL, async (...call) => ({ ok: true, value: await answer(...call) }), {
          authority: 'trusted-host',
        })
      })
    }
    for (const endpoint of ENDPOINTS) {
      fetch.register({
        path: `/api${RPC_CHANNEL}/${endpoint}`,
        methods: ['POST'],
        requestBody: 'buffered',
        fetch: async (request) => {
          const { data } = Envelope.safeParse(await request.json().catch(() => undefined))
          if (!data) return new Response('The body is not a client request.', { status: 400 })
          const result = { ok: true, value: await answer(endpoint, data.payload, request.signal) }
          return Response.json({ type: 'server-response', rpcId: data.rpcId, result })
        },
      })
    }
  })
}

/** This route has no fence, so it serves the package's own code and nothing else. */
export function serveLazyFiles(ctx: Context): void {
  async function handler(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const name = (request.url ?? '').split('?')[0]?.slice(LAZY_ROUTE.length) ?? ''
    const type = /^\w[\w.-]*$/.test(name) && LAZY_TYPES[extname(name)]
    const body = type && (await readFile(join(import.meta.dirname, 'lazy', name)).catch(() => undefined))
    if (!body) return void response.writeHead(404).end()
    const headers = {
      'content-type': `${type}; charset=utf-8`,
      'cache-control': 'no-cache',
      'x-content-type-options': 'nosniff',
    }
    response.writeHead(200, headers).end(body)
  }
  ctx.inject(['webServer'], (web) => {
    web.effect(() => web.webServer.register({ kind: 'prefix', path: LAZY_ROUTE.slice(0, -1), handler }))
  })
}
