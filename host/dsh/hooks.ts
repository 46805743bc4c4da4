// Tells the recorders what agents do. A throw in a hook would lose a prompt, so none may escape.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent, PreStepDecision } from '@deepseek-ai/dsh-agent'
import type { UserMessage } from '@deepseek-ai/dsh-session'
import { messageOf } from '../support/refusal.ts'
import { waitFor } from '../support/waiting.ts'
import type { Adapters } from './adapters.ts'
import { FIRST, type Listeners } from './listeners.ts'
import { noticeMessage } from './log-format.ts'
import { listRunning } from './running.ts'

const SHOWN_ON_TIMELINE = new Set(['user/message', 'agent/retry', 'tool/call', 'session/title'])

/** The sources of messages that come from the user's own act: a prompt, an answer to a question, or a goal. */
const ASKED_FOR = new Set(['user', 'user-question-reply', 'goal'])
const DISPLACED_WAIT_MS = 5000

const isAskedFor = ({ source }: UserMessage): boolean => ASKED_FOR.has(source.kind)

export const isSubagent = (agent: Agent): boolean => agent.session.header.origin === 'subagent'

interface Step {
  agent: Agent
  turn: number
  step: number
  signal: AbortSignal
  messages: UserMessage[]
}

export function watchTurns(ctx: Context, listeners: Listeners, { features, sessions, jobs, warn }: Adapters): void {
  const { recorders, leases, notices, families, revisions, attempts } = listeners
  const sync = (): void => {
    try {
      recorders.sync(listRunning(ctx, features, sessions, jobs))
    } catch (error) {
      warn(`Could not tell what is running: ${messageOf(error)}`)
    }
  }
  ctx.on('agent/status', sync)
  ctx.on('agent/disposed', sync)
  jobs.watch(sync)
  sync()

  /** Whether news, such as a job's end, is about to start a turn on files that are another conversation's. */
  async function wakesOnOthersFiles({ agent, step, signal, messages }: Step): Promise<boolean> {
    const root = sessions.root(agent.session)
    if (!root || isSubagent(agent) || step > 1 || messages.length === 0 || messages.some(isAskedFor)) return false
    // A failing engine holds no turn back.
    const isDisplaced = await waitFor(listeners.isDisplaced(root), signal, AbortSignal.timeout(DISPLACED_WAIT_MS))
    if (!isDisplaced || signal.aborted) return false
    // A rejected step ends the agent's run, which would strand a prompt that has arrived meanwhile.
    return ![...agent.inbox.nextTurn, ...agent.inbox.nextStep].some(isAskedFor)
  }

  /** Records the step, and returns the notice for the model if one is due. */
  async function enter({ agent, turn, step, signal, messages }: Step): Promise<UserMessage | undefined> {
    const root = sessions.root(agent.session)
    if (!root) return undefined
    const recorder = recorders.of(root)
    const key = messages[0]?.id
    if (isSubagent(agent)) return void recorder.closeFinished()
    if (step === 1 && !key) return undefined
    if (step > 1) recorder.startStep(step)
    const notice = await notices.beforeStep(root, step, signal)
    if (signal.aborted) return undefined
    if (step === 1 && key) recorder.startTurn(key, turn)
    return notice && noticeMessage(notice)
  }

  ctx.on(
    'agent/pre-step',
    async (request, next): Promise<PreStepDecision> => {
      const { agent, signal, messages: claimed } = request
      // Wait before calling `next`, since other listeners read instructions from the files that a restore may be
      // writing.
      await leases.admit(agent.id, signal)
      if (claimed.some(isAskedFor)) await attempts.beforePrompt(agent.id)
      if (await wakesOnOthersFiles(request)) {
        // What waits for the next step wakes nobody, and enters with the user's next prompt.
        for (const news of claimed.toReversed()) agent.inbox.prepend('next-step', news)
        return { kind: 'reject' }
      }
      const decision: PreStepDecision = signal.aborted ? { kind: 'reject' } : await next()
      const notice =
        decision.kind === 'enter' &&
        (await enter({ ...request, messages: decision.messages }).catch((error: unknown) =>
          features.failed('agent/pre-step', error),
        ))
      if (signal.aborted && !isSubagent(agent)) giveBack(agent, claimed)
      return notice ? { ...decision, messages: [...decision.messages, notice] } : decision
    },
    FIRST,
  )

  // The command line deletes points without asking dsh, so the store has to hear of a fork as soon as there is one.
  ctx.on('session/created', (session) => {
    const root = sessions.root(session)
    if (root?.id !== session.id) return
    // If this fails, the host's own deletions still look the fork up first.
    families.register([root]).catch(() => {})
  })

  ctx.on('session/event', (session, { type, data }) => {
    if (type === 'user/message' && isAskedFor(data)) void attempts.prompted(session.id)
    if (type !== 'turn/end' && !SHOWN_ON_TIMELINE.has(type)) return
    const root = sessions.root(session)
    if (root?.id !== session.id) return
    // A stopped turn may log no end. It ends when its agent goes idle, or when the next turn starts.
    if (type === 'turn/end') recorders.of(root).endTurn()
    // A turn can fail before the store hears of it, as when its folder has moved, and the page has to say so.
    revisions.touch(root.workspace)
  })

  // Headless dsh exits right after this flush. It also comes before every model request, which must not wait.
  ctx.on('session/flush', async (session) => {
    const root = sessions.root(session)
    if (root?.id === session.id && ctx.agents.get(session.id)?.status === 'idle') await recorders.settled(root)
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
