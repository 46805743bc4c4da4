// Tells the recorders what agents do. A throw in a hook would fail a tool or lose a prompt, so none may escape.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent, PreStepDecision } from '@deepseek-ai/dsh-agent'
import type { FsTarget } from '@deepseek-ai/dsh-fs'
import { createUserMessage } from '@deepseek-ai/dsh-llm'
import type { UserMessage } from '@deepseek-ai/dsh-session'
import type { ToolExecution } from '@deepseek-ai/dsh-tools'
import type { Recorder } from '../capture/recorder.ts'
import type { Parts } from '../parts.ts'
import { messageOf } from '../support/refusal.ts'
import { waitFor } from '../support/waiting.ts'
import type { Sessions } from './sessions.ts'
import { authorLabel, toolLabel, writesOf } from './tools.ts'

/** Ours must be outermost: to see the final messages, to be called at all for intents, and to spare a tool's timeout. */
const FIRST = { prepend: true }
const SHOWN_ON_TIMELINE = new Set(['user/message', 'tool/call', 'session/title'])

const isSubagent = (agent: Agent): boolean => agent.session.header.origin === 'subagent'

export function watchTurns(ctx: Context, parts: Parts, sessions: Sessions): void {
  const sync = (): void => {
    try {
      parts.recorders.sync(parts.harness.running())
    } catch (error) {
      parts.harness.warn(`Could not tell what is running: ${messageOf(error)}`)
    }
  }
  ctx.on('agent/status', sync)
  ctx.on('agent/disposed', sync)
  ctx.inject(['jobs'], ({ jobs }) => void jobs.onJobsChanged(sync))
  sync()

  async function enter(
    agent: Agent,
    turn: number,
    step: number,
    signal: AbortSignal,
    messages: UserMessage[],
  ): Promise<UserMessage | undefined> {
    const root = sessions.root(agent.session)
    if (!root) return undefined
    const recorder = parts.recorders.of(root)
    const key = messages[0]?.id
    if (isSubagent(agent)) return void recorder.closeFinished()
    if (step === 1 && !key) return undefined
    if (step > 1) recorder.startStep(step)
    const notice = await parts.notices.beforeStep(root, step, signal)
    if (signal.aborted) return undefined
    if (step === 1 && key) recorder.startTurn(key, turn)
    if (!notice) return undefined
    const source = { kind: 'plugin', plugin: 'filesnap', form: 'notice', summary: notice.summary } as const
    return createUserMessage({ content: [{ type: 'text', text: notice.text }], source })
  }

  ctx.on(
    'agent/pre-step',
    async ({ agent, turn, step, signal, messages: claimed }, next): Promise<PreStepDecision> => {
      // Before `next`, since other listeners read instructions from the files that a restore may be writing.
      await parts.leases.admit(agent.id, signal)
      const decision: PreStepDecision = signal.aborted ? { kind: 'reject' } : await next()
      const notice =
        decision.kind === 'enter' && (await enter(agent, turn, step, signal, decision.messages).catch(() => undefined))
      if (signal.aborted && !isSubagent(agent)) giveBack(agent, claimed)
      return notice ? { ...decision, messages: [...decision.messages, notice] } : decision
    },
    FIRST,
  )

  ctx.on('session/event', (session, { type }) => {
    if (type !== 'turn/end' && !SHOWN_ON_TIMELINE.has(type)) return
    const root = sessions.root(session)
    if (root?.id !== session.id) return
    // A stopped turn may log no end. It ends when its agent goes idle, or when the next turn starts.
    if (type === 'turn/end') parts.recorders.of(root).endTurn()
    else parts.revisions.touch(root.workspace)
  })

  // Headless dsh exits right after this flush. It also comes before every model request, which must not wait.
  ctx.on('session/flush', async (session) => {
    const root = sessions.root(session)
    if (root?.id === session.id && ctx.agents.get(session.id)?.status === 'idle') await parts.recorders.settled(root)
  })
}

/** dsh drops the prompts of a step that is stopped before it starts. We may have held it, so they are queued again. */
function giveBack(agent: Agent, claimed: UserMessage[]): void {
  try {
    const prompts = claimed.filter(({ source }) => source.kind === 'user')
    for (const prompt of prompts.toReversed()) agent.inbox.prepend('next-turn', prompt)
  } catch {
    // The agent is being disposed, and has no queue any more.
  }
}

export function watchTools(ctx: Context, parts: Parts, sessions: Sessions): void {
  const { declareEdits, requireCapture } = parts.settings
  const declarations = new Map<unknown, number[]>()
  const recorderOf = (agent: Agent | undefined): { recorder: Recorder; workspace: string } | undefined => {
    const root = agent && sessions.root(agent.session)
    return root && { recorder: parts.recorders.of(root), workspace: root.workspace }
  }
  const unprotected = (cause: string): Error =>
    new Error(`The tool was not run, because "requireCapture" is set and the files could not be captured. ${cause}`)

  ctx.on(
    'tools/execute',
    async (exec, next) => {
      const { recorder, workspace = '' } = recorderOf(exec.agent) ?? {}
      if (!recorder || !exec.agent) return next()
      if (!recorder.runningTurn && exec.agent.status === 'running' && !isSubagent(exec.agent)) {
        const turn = (await sessions.read(exec.agent.id).catch(() => undefined))?.turns.at(-1)
        if (turn) recorder.joinTurn(turn.key, Math.max(1, ...turn.steps.keys()))
      }
      const label = authorLabel(toolLabel(exec.name, exec.arguments, workspace))
      const writes = writesOf(exec.name, declareEdits)
      const activity = recorder.startTool({ writes, label, bySubagent: isSubagent(exec.agent) })
      const declared: number[] = []
      declarations.set(exec.token, declared)
      try {
        // After Stop, `next` refuses to run the tool, so the capture may go on.
        await waitFor(recorder.settled(), exec.signal)
        if (requireCapture && recorder.failure !== undefined) throw unprotected(recorder.failure)
        return await next()
      } finally {
        declarations.delete(exec.token)
        if (activity) recorder.finish(activity)
        if (declared.length > 0) {
          recorder.closeDeclarations(declared)
          await waitFor(recorder.settled(), exec.signal)
        }
      }
    },
    FIRST,
  )

  async function declare<Intent>(
    target: FsTarget,
    actor: object | undefined,
    next: () => Intent,
  ): Promise<Awaited<Intent>> {
    const exec = actor as ToolExecution | undefined
    const { recorder, workspace = '' } = recorderOf(exec?.agent) ?? {}
    try {
      const path = exec && recorder && ctx.get('fs')?.processPath(target)
      const id = path && (await recorder.declare(toolLabel(exec.name, exec.arguments, workspace), path))
      if (typeof id === 'number') declarations.get(exec?.token)?.push(id)
    } catch (error) {
      if (requireCapture) throw unprotected(messageOf(error))
      if (recorder?.failure === undefined)
        parts.harness.warn(`A file was not recorded before its edit. ${messageOf(error)}`)
    }
    return await next()
  }
  if (declareEdits) {
    ctx.on('fs/write-intent', declare, FIRST)
    ctx.on('fs/edit-intent', declare, FIRST)
    ctx.on('fs/delete-intent', declare, FIRST)
  }

  // The user may edit files while the question is open, and the tool that asked may already count as running.
  ctx.on(
    'approval/request',
    async ({ agent, toolName, signal }, next) => {
      const recorder = recorderOf(agent)?.recorder
      if (!recorder) return next()
      const activity = recorder.begin({ label: toolName, doubt: 'approval' })
      try {
        return await next()
      } finally {
        recorder.finish(activity)
        recorder.closeFinished()
        await (signal ? waitFor(recorder.settled(), signal) : recorder.settled())
      }
    },
    FIRST,
  )
}
