// Stock headless dsh has no commands and cannot resume. Given our arguments, its runner is switched off and this file
// runs instead.
import { setImmediate } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import * as agents from '@deepseek-ai/dsh-agent'
import * as llm from '@deepseek-ai/dsh-llm'
import type { SessionEvent, SessionId } from '@deepseek-ai/dsh-session'
import type { Applied } from '../../shared/plan.ts'
import type { Locale } from '../../shared/text/locale.ts'
import type { Header } from './harness.ts'
import { EXIT, terminalLocale, visible } from '../support/terminal.ts'
import { Pending } from '../support/waiting.ts'
import { loggedModel } from './choices.ts'
import type { Features } from './features.ts'
import { textOf } from './log.ts'
import type { Sessions } from './sessions.ts'

export interface Reply {
  exit: (typeof EXIT)[keyof typeof EXIT]
  /** Safe to print on a terminal, or to show in a page. */
  text: string
  json: boolean
  /** For a pipe or a file, in place of `text`: a patch, whose every byte counts. */
  bytes?: Buffer
  applied?: Applied
}

/** Resumes a conversation, sends it a prompt and waits for the answer. */
export type ContinueWith = (header: Header, prompt: string) => Promise<Reply>

export interface Headless {
  /** Whether these arguments are ours, and not for dsh's own runner. */
  takes(argv: readonly string[]): boolean
  /** Never rejects: a refusal is a reply. */
  answer(argv: readonly string[], workspace: string, continueWith: ContinueWith, locale?: Locale): Promise<Reply>
  /** Makes a task's conversation the current one, and warns if a restore did not finish. Never rejects. */
  taskStarted(header: Header): Promise<void>
  /** Warns if the latest turn destroyed work of the user's. Never rejects. */
  taskEnded(header: Header): Promise<void>
  /** A web profile without this plugin takes no leases, so nothing would show that it has the conversation open. */
  requireKnown(header: Header): Promise<void>
}

/** The plugin is loaded again when its settings change, and must not repeat the command. */
let started = false

export const isHeadless = (features: Features): boolean =>
  [...(features.service('loader')?.entries() ?? [])].some(({ options }) => options.id === 'headless-runner')

export function serveHeadless(ctx: Context, headless: Headless, sessions: Sessions): void {
  followTasks(ctx, headless, sessions)
  const argv = ctx.get('cmdlineArgs')?.get() ?? []
  if (!headless.takes(argv)) return
  // From 0.2.1 the sandbox, and with it every file and shell tool, waits for this service of the row that we switch off.
  if (!ctx.get('headlessStartup')) ctx.provide('headlessStartup', { json: false })
  if (started) return
  started = true
  // Not awaited: the loader waits for this plugin.
  void (async () => {
    await Promise.allSettled([ctx.get('loader')?.await()])
    const answered = await headless.answer(
      argv,
      process.cwd(),
      (header, prompt) => continueWith(ctx, headless, sessions, header, prompt),
      terminalLocale(process),
    )
    const reply = await awaitRetry(ctx, sessions, answered)
    const stream = reply.json || reply.exit < EXIT.refused ? process.stdout : process.stderr
    const output = (!stream.isTTY && reply.bytes) || `${reply.text}\n`
    // A patch cannot say itself that files are missing from it.
    const afterPatch = output === reply.bytes ? reply.text.split('\n').slice(String(output).split('\n').length - 1) : []
    for (const line of afterPatch) console.error(line)
    // A reader that closes the pipe early, like `head`, is no reason to crash.
    await new Promise((resolve) => stream.on('error', resolve).write(output, resolve))
    ctx.get('appExit')?.(reply.exit)
    // A quick command can end while dsh is still starting its file watchers. Left alone, the process would then hang,
    // or exit with 13. dsh sets the exit code when it has shut everything else down.
    setInterval(() => process.exitCode !== undefined && process.exit(reply.exit), 20)
  })()
}

/** Each task prints its conversation's id, makes it the workspace's current one, and ends with what it destroyed. */
function followTasks(ctx: Context, headless: Headless, sessions: Sessions): void {
  const seen = new Set<string>()
  const pending = new Pending()
  ctx.on('agent/status', ({ agent, status }) => {
    const root = sessions.root(agent.session)
    if (root?.id !== agent.id) return
    // The other listeners must end the turn first.
    if (status === 'idle' && seen.has(root.id)) void pending.add(setImmediate().then(() => headless.taskEnded(root)))
    if (status !== 'running' || seen.has(root.id)) return
    seen.add(root.id)
    console.error(`filesnap: session ${root.id}`)
    void pending.add(headless.taskStarted(root))
  })
  ctx.on('session/flush', async ({ id }) => {
    if (ctx.agents.get(id)?.status === 'idle') await pending.settled()
  })
}

/** A retry has started a turn, whose answer follows the rewind's. */
async function awaitRetry(ctx: Context, sessions: Sessions, reply: Reply): Promise<Reply> {
  const agent = reply.applied?.retried && ctx.agents.get(reply.applied.session as SessionId)
  if (!agent) return reply
  const { exit, text } = await awaitAnswer(ctx, sessions, agent, (events) =>
    events.findLastIndex(({ type }) => type === 'turn/start'),
  )
  return { ...reply, exit, text: reply.json ? reply.text : `${reply.text}\n\n${text}` }
}

async function continueWith(
  ctx: Context,
  headless: Headless,
  sessions: Sessions,
  header: Header,
  prompt: string,
): Promise<Reply> {
  const before = await sessions.log(header.id)
  if (before.header.agentPreset) await headless.requireKnown(header)
  const selection = loggedModel(before.events) ?? ctx.get('agentDefaultModel')?.currentSelection()
  const { agent } = await ctx.agents.resume({
    resumeSessionId: header.id as SessionId,
    agentOptions: { provider: selection?.provider, model: selection?.model },
    setup: (agentCtx) => void agents.installModelSelection(agentCtx, { current: selection, assembled: undefined }),
  })
  await agent.whenIdle()
  const known = (await sessions.log(header.id)).events.length
  agent.followup(llm.createUserMessage({ content: [{ type: 'text', text: prompt }], source: { kind: 'user' } }))
  return awaitAnswer(ctx, sessions, agent, () => known)
}

/** Answers as the stock runner does: the last assistant text on stdout, and 0 only for a completed turn. */
async function awaitAnswer(
  ctx: Context,
  sessions: Sessions,
  agent: agents.Agent,
  firstNew: (events: readonly SessionEvent[]) => number,
): Promise<Reply> {
  await agent.whenIdle()
  await ctx.sessions.flush(agent.session)

  const log = await sessions.log(agent.id)
  const events = log.events.slice(firstNew(log.events))
  const answers = events.map((event) => (event.type === 'assistant/message' ? textOf(event.data.message) : ''))
  const reason = events.findLast((event) => event.type === 'turn/end')?.data.reason
  if (reason?.kind === 'error') console.error(visible(`dsh: ${reason.error.code}: ${reason.error.message}`))
  return { exit: reason?.kind === 'completed' ? 0 : 1, text: answers.findLast(Boolean) ?? '', json: false }
}
