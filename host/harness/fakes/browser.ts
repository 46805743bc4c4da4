import { type Line, since } from './lines.ts'

/** packages/client/connection/src/{rpc,rpc-host}.ts. From 0.1.5, `rpc.handle` throws for a plugin. */
export function fakeConnection(line: Line) {
  const channels = new Map()
  const routes = new Map()
  function handle(channel, handler, options) {
    if (since('0.1.5', line)) throw new Error('cannot get property "webServer" without inject')
    if (!options?.authority) throw new Error('a channel needs an authority')
    channels.set(channel, handler)
  }
  function register(route) {
    if (!/^\/api(\/[\w$.-]+)+$/.test(route.path) || routes.has(route.path)) throw new Error(`bad route ${route.path}`)
    routes.set(route.path, route)
  }
  const post = (endpoint: string, body: string) =>
    routes.get(`/api/filesnap/${endpoint}`).fetch(new Request('http://127.0.0.1/', { method: 'POST', body }))

  return {
    service: { rpc: { handle }, ...(since('0.1.5', line) && { fetch: { register } }) },
    post,
    /** The real routes end with the plugin that registered them. */
    clear: () => routes.clear(),
    /** What the browser's `rpc.call` resolves to (packages/client/connection/src/client/rpc.ts). */
    async call(endpoint: string, payload: object) {
      if (!since('0.1.5', line)) return channels.get('/filesnap')(endpoint, payload)
      const reply = await (await post(endpoint, JSON.stringify({ rpcId: 'r1', payload }))).json()
      if (reply.type !== 'server-response' || reply.rpcId !== 'r1') throw new Error('invalid envelope')
      return reply.result
    },
  }
}

/** packages/session/session-projection: new fields from 0.1.1, and a promise from 0.2.1 (guide session-projection-handles). */
export function fakeProjections(line: Line) {
  const definitions = new Map()
  return {
    service: {
      register(definition) {
        definitions.set(definition.key, definition)
        return since('0.2.3', line) ? Promise.resolve({ dispose() {} }) : () => {}
      },
    },
    valueOf(key: string, log: object[]) {
      const { init, apply, schema, view, stateSchema, wire } = definitions.get(key)
      const state = log.reduce(apply, init())
      return since('0.1.5', line)
        ? wire.viewSchema.parse(wire.view(stateSchema.parse(state)))
        : schema.parse(view(state))
    },
  }
}
