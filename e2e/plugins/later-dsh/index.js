// Gives the real dsh 0.1.0 some APIs of later versions. File names are those of github.com/deepseek-ai/deepseek-harness.
import { buffer } from 'node:stream/consumers'

export const inject = ['agents', 'commands', 'connection', 'jobs', 'webServer']

export function apply(ctx) {
  addApiRoutes(ctx)
  addJobEvents(ctx)
  ctx.provide('laterDsh', {})
}

/** packages/client/connection/src/rpc.ts, from 0.1.5. */
function addApiRoutes({ connection, webServer }) {
  const register = ({ path, fetch }) =>
    webServer.register({
      kind: 'exact',
      path,
      async handler(request, response) {
        const { method } = request
        const body = method === 'POST' ? await buffer(request) : undefined
        const reply = await fetch(new Request(`http://127.0.0.1${path}`, { method, body }))
        response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(Buffer.from(await reply.arrayBuffer()))
      },
    })
  Object.getPrototypeOf(connection).fetch = { register }
}

/** packages/jobs/jobs/src/{index,view}.ts, from 0.1.7. dsh's own callers, which pass an agent, see no change. */
function addJobEvents({ agents, commands, jobs }) {
  const registry = Object.getPrototypeOf(jobs)
  const { list, kill } = registry
  let hidden = false
  Object.assign(registry, {
    events: { subscribe: (_filter, listener) => jobs.onJobsChanged(() => listener({ type: 'progress' })) },
    list(caller) {
      if (typeof caller !== 'string') return list.call(this, caller)
      const views = list
        .call(this, agents.get(caller))
        .map(({ ownerSession, ...job }) => ({ ...job, owner: ownerSession }))
      return hidden ? { page: views } : views
    },
    kill(id, caller, reason) {
      return kill.call(this, id, typeof caller === 'string' ? agents.get(caller) : caller, reason)
    },
  })
  commands.register({
    name: 'hide-jobs',
    description: 'List jobs in a form that no plugin knows',
    handler: () => ((hidden = true), { kind: 'success' }),
  })
}
