// What the user has chosen for a conversation. dsh logs most choices as events, so a plain cut would rewind them too.
// Goals, reminders and to-do lists are part of the work, and go back with it.
import { randomUUID } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import type { ModelSelection } from '@deepseek-ai/dsh-agent'
import type { SessionEvent, SessionId } from '@deepseek-ai/dsh-session'
import { waitFor } from '../support/waiting.ts'
import type { AgentModels, PlanMode, ShellModels } from './dsh-types.ts'
import { hasMethod } from './features.ts'
import type { Log } from './sessions.ts'

export const PERMISSION_EVENTS = ['permission/preset', 'sandbox/mode', 'approval/policy']
/** The shell lists every provider's models with its answer, and a provider may be slow. */
const SHELL_PATIENCE_MS = 3000

export type Entry = { type: string; data: unknown }

export const latest = (events: readonly Entry[], type: string): Entry | undefined =>
  events.findLast((event) => event.type === type)

/** The events that give `fork` what `source` has now of these types. */
export function differingEntries(types: string[], source: readonly Entry[], fork: readonly Entry[]): Entry[] {
  return types.flatMap((type) => {
    const data = latest(source, type)?.data
    return data && JSON.stringify(data) !== JSON.stringify(latest(fork, type)?.data) ? [{ type, data }] : []
  })
}

/**
 * The events that give `fork` every logged choice of its source. dsh logs the team mode from 0.2.2. A fork from before a
 * step stays in plan mode if that step was, since the approval that ended the mode is rewound.
 */
export function choiceEntries(
  ctx: Context,
  { header, events }: Log,
  fork: readonly SessionEvent[],
  isBeforeStep: boolean,
): Entry[] {
  const isPlanning = isBeforeStep && (latest(fork, 'plan/mode')?.data as { active?: boolean } | undefined)?.active
  const types = [...PERMISSION_EVENTS, ...(isPlanning ? [] : ['plan/mode']), 'team/mode', 'model/selection']
  // A fork without a request would fall back to the default model. dsh 0.1.0 knows no event for the choice.
  const used = 'isSeeded' in header && !loggedModel(fork) ? loggedModel(events) : undefined
  const source = [{ type: 'model/selection', data: used }, ...events, ...pendingPlanMode(ctx, header.id)]
  return differingEntries(types, source, fork)
}

/** A switch of plan mode during a turn is logged only with the next step. */
function pendingPlanMode(ctx: Context, id: string): Entry[] {
  const agent = ctx.agents.get(id as SessionId)
  const planMode: PlanMode | undefined = agent?.ctx?.get('planMode')
  const active = agent && hasMethod(planMode, 'get') ? planMode?.get(agent).pending : undefined
  return active === undefined ? [] : [{ type: 'plan/mode', data: { active } }]
}

/** The model of the latest request. An effort that the provider filled in was nobody's choice. */
export function loggedModel(events: readonly SessionEvent[]): ModelSelection | undefined {
  const header = events.findLast((event) => event.type === 'request/header')?.data.header
  if (!header) return undefined
  const { provider, model, reasoningEffort } = header.config
  const isChosen = reasoningEffort !== undefined && !header.adapterDefaults?.reasoningEffort
  return { provider, model, ...(isChosen && { reasoningEffort }) }
}

/** The model that a conversation's next request would use, unless that is simply the default. */
export async function chosenModel(ctx: Context, { header, events }: Log): Promise<ModelSelection | undefined> {
  const selected = latest(events, 'model/selection')?.data as ModelSelection | undefined
  return selected ?? (await pickedModel(ctx, header.id)) ?? loggedModel(events)
}

function shellModels(ctx: Context): ShellModels | undefined {
  const shell = ctx.get('apiProxy' as string)
  return hasMethod(shell, 'sessions.models') && hasMethod(shell, 'sessions.selectModel') ? shell.sessions : undefined
}

/** dsh 0.1.0 keeps a model that was picked, and not yet used, only in the web shell's memory. */
async function pickedModel(ctx: Context, sessionId: string): Promise<ModelSelection | undefined> {
  // The shell would resume a closed conversation to answer.
  if (!ctx.agents.get(sessionId as SessionId)) return undefined
  const asked = shellModels(ctx)?.models({ rpcId: randomUUID(), payload: { sessionId } })
  const answer = asked && (await waitFor(asked, AbortSignal.timeout(SHELL_PATIENCE_MS)))
  return answer?.result.value?.current
}

const isSameModel = (a: ModelSelection, b: ModelSelection | undefined): boolean =>
  a.provider === b?.provider && a.model === b.model && a.reasoningEffort === b.reasoningEffort

/** The model for a retry is picked in the conversation that is left, whose picker would then name one that never ran it. */
export async function unpickModel(ctx: Context, source: Log, fork: Log): Promise<void> {
  const agent = ctx.agents.get(source.header.id)
  const used = loggedModel(source.events)
  if (!used || agent?.status !== 'idle') return
  const picked = await chosenModel(ctx, source)
  if (!picked || isSameModel(picked, used) || !isSameModel(picked, await chosenModel(ctx, fork))) return
  const controller = ctx.get('sessionController' as string)
  if (!hasMethod(controller, 'agents.selectForNextRequest')) return pickModel(ctx, agent.id, used)
  const models: AgentModels = controller.agents
  models.selectForNextRequest(agent, used)
  await ctx.sessions.flush(agent.session)
}

/** Picks the model as the user would. The shell also makes it the default, which is put back. */
export async function pickModel(ctx: Context, sessionId: string, wanted: ModelSelection): Promise<void> {
  const shell = shellModels(ctx)
  if (!shell || isSameModel(wanted, await pickedModel(ctx, sessionId))) return
  const defaults = ctx.get('agentDefaultModel')
  const standard = defaults?.currentSelection()
  const { provider, model, reasoningEffort } = wanted
  const payload = { sessionId, provider, model, reasoningEffort }
  const { result } = await shell.selectModel({ rpcId: randomUUID(), payload })
  if (result.error) throw new Error(result.error.message)
  if (standard && !isSameModel(standard, defaults?.currentSelection())) await defaults?.saveSelection(standard)
}
