import type { ShellFeature } from '../../shared/rpc.ts'
import type { Health, Removal, Status } from '../../shared/store.ts'
import type { Header } from '../harness.ts'
import type { Parts } from '../parts.ts'
import { attempt, messageOf, refused } from '../support/refusal.ts'

export interface SessionRow {
  session: string
  title: string
  parent?: string
  turns: number
  at: number
  current: boolean
}

export async function readStatus(parts: Parts, { id, workspace }: Header, signal?: AbortSignal): Promise<Status> {
  const status = await parts.engine.call(workspace, 'status', { session: id || undefined }, { signal })
  for (const usage of status.usage.sessions) {
    // The store may outlive a conversation's log, and the engine's own command line makes up session ids.
    const conversation = await parts.harness.conversations.read(usage.session, String(usage.at)).catch(() => undefined)
    usage.title = conversation?.title
    usage.parent ??= conversation?.parent
  }
  return status
}

/** An engine or a store that fails is what a health check is for, so here that is a finding and no refusal. */
export async function checkHealth(
  parts: Parts,
  { workspace }: Header,
  shellLacks: ShellFeature[],
  verify?: boolean,
  signal?: AbortSignal,
): Promise<Health> {
  const timeoutMs = verify ? Infinity : undefined
  const result = await attempt(() => parts.engine.call(workspace, 'doctor', { verify }, { signal, timeoutMs }))
  const { damaged, findings }: Health = result.ok
    ? result.value
    : { damaged: true, findings: [{ level: 'damage', code: result.refusal.code, message: result.refusal.message }] }
  return { damaged, findings: [...findings, ...parts.harness.findings(shellLacks)] }
}

export async function deletePoints(
  parts: Parts,
  { workspace }: Header,
  session: string,
  dryRun?: boolean,
): Promise<Removal> {
  const running = parts.leases.active(await parts.engine.call(workspace, 'running', {}))
  if (!dryRun && running.some((work) => work.session === session)) {
    throw refused('bad-request', 'That conversation is still running. Delete its points when it has finished.')
  }
  await parts.leases.released(session)
  await parts.families.registerHolders(workspace)
  return parts.engine.call(workspace, 'delete', { session, dryRun })
}

/** Brings the store within "maxStoreBytes", if that is set. It warns where it cannot. */
export async function evict({ settings, families, engine, harness }: Parts, workspace: string): Promise<void> {
  if (settings.maxStoreBytes === undefined) return
  try {
    await families.registerHolders(workspace)
    await engine.call(workspace, 'evict', {})
  } catch (error) {
    harness.warn(`The store could not be brought within "maxStoreBytes". ${messageOf(error)}`)
  }
}

export async function listSessions(parts: Parts, header: Header): Promise<SessionRow[]> {
  const { conversations } = parts.harness
  const rows: SessionRow[] = []
  for (const { id, parent, at } of await conversations.list(header.workspace)) {
    const conversation = await conversations.read(id).catch(() => undefined)
    const turns = conversation?.turns.length ?? 0
    const current = id === header.id
    if (conversation && turns === 0 && !parent && !current) continue
    rows.push({ session: id, title: conversation?.title ?? '(cannot be read)', parent, turns, at, current })
  }
  return rows
}
