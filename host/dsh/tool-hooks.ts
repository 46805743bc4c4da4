// Tells the recorders what tools do. A throw in a hook would fail the tool, so only `requireCapture` may cause one.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { FsTarget } from '@deepseek-ai/dsh-fs'
import type { ToolExecution } from '@deepseek-ai/dsh-tools'
import type { Settings } from '../settings.ts'
import { messageOf } from '../support/refusal.ts'
import { waitFor } from '../support/waiting.ts'
import type { Adapters } from './adapters.ts'
import { reachOf } from './command-reach.ts'
import { isSubagent } from './hooks.ts'
import { FIRST, type Listeners, type TurnListener } from './listeners.ts'
import { authorLabel, runsInBackground, shellCallOf, toolLabel, writesOf } from './tools.ts'

/** What a running tool has declared. It may name a path that gets no id. */
interface Declared {
  isNamed: boolean
  ids: number[]
}

export function watchTools(
  ctx: Context,
  recorders: Listeners['recorders'],
  { declareEdits, requireCapture }: Settings,
  { features, sessions, jobs, warn }: Adapters,
): void {
  const declarations = new Map<unknown, Declared>()
  /**
   * Tools that should name their files, and count as commands until they are seen to. Other plugins have an
   * `apply_patch` too, which may not.
   */
  const silent = new Set(['apply_patch'])
  const recorderOf = (agent: Agent | undefined): { recorder: TurnListener; workspace: string } | undefined => {
    const root = agent?.session && sessions.root(agent.session)
    return root && { recorder: recorders.of(root), workspace: root.workspace }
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
      const writes = writesOf(exec.name, exec.arguments, declareEdits && !silent.has(exec.name))
      // Only a shell's command can be judged.
      const call = shellCallOf(exec.name, exec.arguments)
      const reach = call && reachOf(call.command, workspace, call.workdir)
      const activity = recorder.startTool({ ...reach, writes, label, bySubagent: isSubagent(exec.agent) })
      const declared: Declared = { isNamed: false, ids: [] }
      declarations.set(exec.token, declared)
      try {
        // After Stop, `next` refuses to run the tool, so the capture may go on.
        if (writes !== 'nothing' || requireCapture) await waitFor(recorder.ready(), exec.signal)
        if (requireCapture && recorder.failure !== undefined) throw unprotected(recorder.failure)
        const isForegroundCommand = writes === 'command' && !runsInBackground(exec.arguments)
        const result = await (isForegroundCommand ? jobs.duringCommand(exec.agent, next) : next())
        jobs.toolEnded(exec, result)
        if (declared.isNamed) silent.delete(exec.name)
        else if (writes === 'declared' && !result.isError) silent.add(exec.name)
        return result
      } finally {
        declarations.delete(exec.token)
        if (activity) recorder.finish(activity)
        if (declared.ids.length > 0) {
          recorder.closeDeclarations(declared.ids)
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
      const path = exec && recorder && features.service('fs')?.processPath(target)
      if (path) {
        const declared: Declared = declarations.get(exec.token) ?? { isNamed: true, ids: [] }
        declared.isNamed = true
        const id = await recorder.declare(toolLabel(exec.name, exec.arguments, workspace), path)
        if (id !== null) declared.ids.push(id)
      }
    } catch (error) {
      if (requireCapture) throw unprotected(messageOf(error))
      if (recorder?.failure === undefined) warn(`A file was not recorded before its edit. ${messageOf(error)}`)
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
        await waitFor(recorder.settled(), signal)
      }
    },
    FIRST,
  )
}
