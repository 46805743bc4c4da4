import type { Applied } from '../../shared/plan.ts'
import type { Result } from '../../shared/refusal.ts'
import type { Endpoints } from '../../shared/rpc.ts'
import type { Host } from '../app.ts'

export interface ForkServices {
  sessions: {
    list: { getSnapshot(): { byId: Record<string, { cwd?: string } | undefined> } }
    fork(options: { sessionId: string; atSeq?: number }): Promise<string>
    /** Public since dsh 0.1.5. */
    create?(options: { workspaceId?: string; cwd?: string }): Promise<string>
  }
  workspaces():
    | { list: { getSnapshot(): { items: readonly { workspaceId: string; sessionIds: readonly string[] }[] } } }
    | undefined
}

type ApplyRequest = Endpoints['apply']['request'] & { session: string }

/** Where the host says that it cannot fork, has the shell do it and rewinds into that child. */
export function withBrowserFork(host: Host, { sessions, workspaces }: ForkServices): Host {
  // dsh cannot delete a conversation, so the child of a refused attempt serves the next one.
  const unused = new Map<string, string>()

  function fork(session: string, atSeq: number | undefined): Promise<string> {
    if (atSeq !== undefined) return sessions.fork({ sessionId: session, atSeq })
    if (!sessions.create) throw new Error('This version of dsh cannot start a conversation from a plugin.')
    const home = workspaces()
      ?.list.getSnapshot()
      .items.find(({ sessionIds }) => sessionIds.includes(session))
    return sessions.create(
      home ? { workspaceId: home.workspaceId } : { cwd: sessions.list.getSnapshot().byId[session]?.cwd },
    )
  }

  async function apply(request: ApplyRequest, signal?: AbortSignal): Promise<Result<Applied>> {
    const first = await host.call('apply', request, signal)
    if (first.ok || !first.refusal.browserFork) return first
    const { atSeq } = first.refusal.browserFork
    const place = `${request.session} ${atSeq}`
    let child = unused.get(place)
    try {
      child ??= await fork(request.session, atSeq)
    } catch (error) {
      return { ok: false, refusal: { code: 'cannot-fork', message: String(error) } }
    }
    unused.set(place, child)
    const reply = await host.call('apply', { ...request, destination: { kind: 'into', session: child } }, signal)
    if (reply.ok) unused.delete(place)
    return reply
  }

  const call: Host['call'] = (endpoint, request, signal) =>
    endpoint === 'apply' ? apply(request as ApplyRequest, signal) : host.call(endpoint, request, signal)
  return { call }
}
