import type { Health, Removal, Status } from '../../shared/store.ts'
import type { Header } from '../harness.ts'
import type { Host } from '../host.ts'
import { attempt, refused } from '../support/refusal.ts'

export async function readStatus(host: Host, { id, workspace }: Header, signal?: AbortSignal): Promise<Status> {
  const status = await host.engine.call(workspace, 'status', { session: id || undefined }, { signal })
  for (const usage of status.usage.sessions) {
    // The store may outlive a conversation's log, and the engine's own command line makes up session ids.
    const conversation = await host.harness.conversations.read(usage.session, String(usage.at)).catch(() => undefined)
    usage.title = conversation?.title
    usage.parent ??= conversation?.parent
  }
  return status
}

/** An engine or a store that fails is what a health check is for, so here that is a finding and no refusal. */
export async function checkHealth(
  host: Host,
  { workspace }: Header,
  verify?: boolean,
  signal?: AbortSignal,
): Promise<Health> {
  const timeoutMs = verify ? Infinity : undefined
  const result = await attempt(() => host.engine.call(workspace, 'doctor', { verify }, { signal, timeoutMs }))
  const { damaged, findings }: Health = result.ok
    ? result.value
    : { damaged: true, findings: [{ level: 'damage', code: result.refusal.code, message: result.refusal.message }] }
  return { damaged, findings: [...findings, ...host.harness.findings(host.shellLacks)] }
}

export async function deletePoints(
  host: Host,
  { workspace }: Header,
  session: string,
  dryRun?: boolean,
): Promise<Removal> {
  const running = host.leases.active(await host.engine.call(workspace, 'running', {}))
  if (!dryRun && running.some((work) => work.session === session)) {
    throw refused('bad-request', 'That conversation is still running. Delete its points when it has finished.')
  }
  await host.leases.released(session)
  await host.lineage.registerHolders(workspace)
  return host.engine.call(workspace, 'delete', { session, dryRun })
}
