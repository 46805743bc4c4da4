import type { Blame } from '../../../shared/history.ts'
import type { WirePath } from '../../../shared/files.ts'
import type { Host } from '../../host.ts'
import { unwrap } from '../../request.ts'
import { loadContents, type Contents, type ContentsTools } from '../file/contents.ts'

export interface BlameRequest {
  session: string
  path: WirePath
  /** A point's id, or undefined for the workspace now. */
  at: string | undefined
  /** The point at which the file had this path, if it may have moved since. */
  since?: string | undefined
  encoding: string | undefined
}

export interface LoadedBlame {
  blame: Blame
  /** The file as if it had just been added, so that it is decoded and spelled out just as in a diff. */
  contents: Contents
}

/** Returns undefined if there is no text file at that point. */
export async function loadBlame(
  { session, path, at, since, encoding }: BlameRequest,
  { host, ...tools }: ContentsTools & { host: Host },
  signal: AbortSignal,
): Promise<LoadedBlame | undefined> {
  const reply = await host.call('blame', { session, ...path, at, since }, signal)
  if (!reply.ok && reply.refusal.code === 'bad-request') return undefined
  const blame = unwrap(reply)
  const sides = { before: { kind: 'absent' }, after: blame.state } as const
  return { blame, contents: await loadContents({ sides, rendered: false, encoding }, tools, signal) }
}
