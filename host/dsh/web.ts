import { readdir, readFile } from 'node:fs/promises'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { extname, join } from 'node:path'
import type { HostConnectionHandle } from '@deepseek-ai/dsh-client-connection'
import { z } from 'zod'
import { LAZY_ROUTE, RPC_CHANNEL } from '../../shared/rpc.ts'
import type { Features } from './features.ts'

export type Answer = (endpoint: string, payload: unknown, signal: AbortSignal) => Promise<unknown>

interface ApiRoutes {
  register(route: {
    path: string
    methods: string[]
    requestBody: 'buffered'
    fetch(request: Request): Promise<Response>
  }): unknown
}

/** From dsh 0.1.5, a plugin gets routes below `/api`, and `rpc.handle` throws. */
type Connection = HostConnectionHandle & { fetch?: ApiRoutes }

const Envelope = z.object({ rpcId: z.string(), payload: z.unknown() })
const LAZY_TYPES: Record<string, string> = { '.js': 'text/javascript', '.css': 'text/css', '.map': 'application/json' }

const LAZY_DIRECTORY = join(import.meta.dirname, 'lazy')

export function serveBrowser(features: Features, endpoints: string[], answer: Answer): void {
  // dsh's error codes are a fixed list, so our refusals travel inside a success.
  const succeed = async (...call: Parameters<Answer>): Promise<{ ok: true; value: unknown }> => ({
    ok: true,
    value: await answer(...call),
  })

  // dsh checks the origin of every request on both of these routes.
  features.use('connection', async (ctx) => {
    const routes = (ctx.get('connection') as Connection).fetch
    if (routes) return serveBelowApi(routes, endpoints, succeed)
    ctx.inject(['connection', 'webServer'], (web) => {
      const { rpc } = web.get('connection') as Connection
      features.attempt('connection', () => rpc.handle(RPC_CHANNEL, succeed, { authority: 'trusted-host' }))
    })
  })

  // On dsh 0.1.0 anyone can reach this route, so it serves the package's own code and nothing else.
  features.use('webServer', (ctx) => {
    ctx.effect(() => ctx.webServer.register({ kind: 'prefix', path: LAZY_ROUTE.slice(0, -1), handler: sendLazyFile }))
  })
}

async function serveBelowApi(routes: ApiRoutes, endpoints: string[], answer: Answer): Promise<void> {
  for (const endpoint of endpoints) {
    routes.register({
      path: `/api${RPC_CHANNEL}/${endpoint}`,
      methods: ['POST'],
      requestBody: 'buffered',
      fetch: async (request) => {
        const { data } = Envelope.safeParse(await request.json().catch(() => undefined))
        if (!data) return new Response('The body is not a client request.', { status: 400 })
        const result = await answer(endpoint, data.payload, request.signal)
        return Response.json({ type: 'server-response', rpcId: data.rpcId, result })
      },
    })
  }
  // dsh Desktop may have no web server, so the browser's code is here too. These routes cannot be prefixes.
  for (const name of await readdir(LAZY_DIRECTORY).catch(() => [])) {
    const path = `/api${RPC_CHANNEL}/lazy/${name}`
    routes.register({ path, methods: ['GET'], requestBody: 'buffered', fetch: () => lazyFile(name) })
  }
}

async function lazyFile(name: string): Promise<Response> {
  const type = /^\w[\w.-]*$/.test(name) && LAZY_TYPES[extname(name)]
  const body = type && (await readFile(join(LAZY_DIRECTORY, name)).catch(() => undefined))
  if (!body) return new Response(null, { status: 404 })
  const headers = {
    'content-type': `${type}; charset=utf-8`,
    'cache-control': 'no-cache',
    'x-content-type-options': 'nosniff',
  }
  return new Response(body, { headers })
}

async function sendLazyFile(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const file = await lazyFile((request.url ?? '').split('?')[0]?.slice(LAZY_ROUTE.length) ?? '')
  response.writeHead(file.status, Object.fromEntries(file.headers)).end(Buffer.from(await file.arrayBuffer()))
}
