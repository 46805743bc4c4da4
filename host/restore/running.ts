// What stands in a restore's way, and stopping it.
import { isAbsolute } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { BlindSpot, Running } from '../../shared/plan.ts'
import type { EnginePlan } from '../engine/protocol.ts'
import type { Conversation, Header } from '../harness.ts'
import type { Parts } from '../parts.ts'
import { describeRunning, listed } from '../support/english.ts'
import { Refused } from '../support/refusal.ts'

const STOP_LIMIT_MS = 15_000
/** A subagent that ends wakes its parent a moment later. */
const STOP_PAUSE_MS = 100

const isElsewhere = ({ process }: Running): boolean => process !== undefined

/** A plan whose `running` holds every lease that would refuse it, with what this dsh cannot tell. */
export type CheckedPlan = EnginePlan & { blindSpots?: BlindSpot[] }

export async function withRunning(
  parts: Parts,
  self: Conversation,
  ask: () => Promise<EnginePlan>,
): Promise<CheckedPlan> {
  await parts.leases.renew()
  const plan = await ask()
  if (plan.kind === 'nothing') return { ...plan, running: [] }
  // The engine lists what runs where a planned path is. For a path in the workspace, that includes this conversation.
  // Without one it must be added, since its turn may yet write anywhere.
  const isListed = plan.files.some(({ path }) => !isAbsolute(path))
  const all = isListed ? [] : await parts.engine.call(self.workspace, 'running', {})
  const running = [...plan.running, ...all.filter(({ session }) => session === self.id)]
  const blindSpots = parts.harness.blindSpots(self)
  return { ...plan, running, ...(blindSpots.length > 0 && { blindSpots }) }
}

/** Refuses with `busy` if something of `running` has not ended, and waits for the last captures of what has. */
export async function requireQuiet({ leases }: Parts, running: Running[]): Promise<void> {
  await Promise.all(running.map(({ session }) => leases.released(session)))
  const active = leases.active(running)
  if (active.length > 0) throw busy(active)
}

/** Stops all that the conversations in a plan's way run, and says whether there was anything to stop. */
export async function stopRunning(parts: Parts, self: Header, plan: EnginePlan): Promise<boolean> {
  const { harness, leases, engine } = parts
  const refusing = leases.active(plan.running)
  // Nothing is stopped if another process would refuse the restore anyway.
  if (refusing.some(isElsewhere)) throw busy(refusing)
  // An open file is not among the planned paths, so the plan may not list the job that has it open.
  const hasOpenFile = plan.left.some(({ cause }) => cause === 'open')
  const inWorkspace = hasOpenFile ? await engine.call(self.workspace, 'running', {}) : []
  const inTheWay = [...plan.running, ...inWorkspace.filter((entry) => entry.process === process.pid)]

  const sessions = new Set(leases.active(inTheWay).map(({ session }) => session))
  for (const deadline = Date.now() + STOP_LIMIT_MS; Date.now() < deadline; await sleep(STOP_PAUSE_MS)) {
    const remaining = harness.running().filter(({ session }) => sessions.has(session))
    if (remaining.length === 0) break
    await Promise.all(remaining.map((entry) => entry.stop()))
  }
  await requireQuiet(parts, inTheWay)
  return sessions.size > 0
}

export function busy(running: Running[]): Refused {
  const names = listed(running.map(describeRunning)) || 'a turn that is just ending'
  const advice = `Wait for it, or stop it ${running.some(isElsewhere) ? 'in its own process' : 'with --stop'}.`
  const message = `No file was changed, because this is still running: ${names}. ${advice}`
  return new Refused({ code: 'busy', running, message })
}
