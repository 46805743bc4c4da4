// What stands in a restore's way, and stopping it.
import { isAbsolute } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { ApplyOptions, Plan, Running } from '../../shared/plan.ts'
import type { EnginePlan } from '../engine/protocol.ts'
import type { Conversation, Header } from '../dsh/harness.ts'
import type { Parts } from '../parts.ts'
import { type Refused, refuse } from '../support/refusal.ts'
import { needsOthers, withWords } from '../timeline/subjects.ts'

const STOP_LIMIT_MS = 15_000
/** A subagent that ends wakes its parent a moment later. */
const STOP_PAUSE_MS = 100

const isElsewhere = ({ process }: Running): boolean => process !== undefined

/** A plan whose `running` holds every lease that would refuse it, with what this dsh cannot tell. */
export type CheckedPlan = EnginePlan & Pick<Plan, 'stillRunning' | 'blindSpots' | 'movedTo' | 'folderQuestion'>

/** Renew the leases before the engine is asked for `plan`. */
export async function withRunning(parts: Parts, self: Conversation, stored: EnginePlan): Promise<CheckedPlan> {
  const { subject } = stored
  const holders = subject && needsOthers(subject, self) ? await parts.families.everyone(self) : [self]
  const plan = { ...stored, subject: subject && withWords(subject, holders) }
  const ownWork = async (): Promise<EnginePlan['running']> =>
    (await parts.engine.call(self, 'running', {})).filter(({ session }) => session === self.id)
  const { movedTo, question } = await parts.engine.call(self, 'whereabouts', { target: plan.target })
  if (plan.kind === 'nothing')
    return { ...plan, ...(movedTo && { movedTo }), running: [], stillRunning: await ownWork() }
  // The engine lists what runs where a planned path is. For a path in the workspace, that includes this conversation.
  // Without one it must be added, since its turn may yet write anywhere.
  const isListed = plan.files.some(({ path }) => !isAbsolute(path))
  const running = [...plan.running, ...(isListed ? [] : await ownWork())]
  const blindSpots = parts.harness.blindSpots(self)
  // A recovery ends a restore that was agreed to, and another project in the folder says more than that it is gone.
  const isSettled =
    plan.kind === 'finish' || plan.kind === 'roll-back' || (plan.otherProject && question?.kind === 'gone')
  return {
    ...plan,
    running,
    ...(blindSpots.length > 0 && { blindSpots }),
    ...(movedTo && { movedTo }),
    ...(question && !isSettled && { folderQuestion: question }),
  }
}

/** Without the jobs that the user leaves running. */
export function inTheWay<Entry extends Pick<Running, 'kind' | 'label'>>(
  running: Entry[],
  { leaveRunning = false }: ApplyOptions,
): Entry[] {
  const isLeft = (label: string): boolean => (Array.isArray(leaveRunning) ? leaveRunning.includes(label) : leaveRunning)
  return running.filter(({ kind, label }) => kind !== 'job' || !isLeft(label))
}

/** Refuses with `busy` if something of `running` has not ended, and waits for the last captures of what has. */
export async function requireQuiet({ leases }: Parts, running: Running[]): Promise<void> {
  await Promise.all(running.map(({ session }) => leases.released(session)))
  const active = leases.active(running)
  if (active.length > 0) throw busy(active)
}

/** Stops all that the conversations in a plan's way run, but for the jobs that are left running. */
export async function stopRunning(
  parts: Parts,
  self: Header,
  plan: CheckedPlan,
  options: ApplyOptions = {},
): Promise<void> {
  const { harness, leases, engine, notices, recorders } = parts
  const refusing = leases.active(inTheWay(plan.running, options))
  // Nothing is stopped if another process would refuse the restore anyway.
  if (refusing.some(isElsewhere)) throw busy(refusing)
  // An open file is not among the planned paths, so the plan may not list the job that has it open.
  const hasOpenFile = plan.left.some(({ cause }) => cause === 'open')
  const others = hasOpenFile ? await engine.call(self, 'running', {}) : (plan.stillRunning ?? [])
  const toStop = inTheWay([...plan.running, ...others.filter((entry) => entry.process === process.pid)], options)

  const sessions = new Set(leases.active(toStop).map(({ session }) => session))
  for (const deadline = Date.now() + STOP_LIMIT_MS; Date.now() < deadline; await sleep(STOP_PAUSE_MS)) {
    const remaining = inTheWay(harness.running(), options).filter(({ session }) => sessions.has(session))
    if (remaining.length === 0) break
    for (const job of remaining.filter(({ kind }) => kind === 'job')) notices.stopping(job, recorders.turnOfJob(job.id))
    await Promise.all(remaining.map((entry) => entry.stop()))
  }
  await requireQuiet(parts, toStop)
}

export function busy(running: Running[]): Refused {
  const what = running.some(({ kind }) => kind === 'job') ? 'job-running' : 'running'
  return refuse(running.some(isElsewhere) ? `${what}-elsewhere` : what, { running }, { running })
}
