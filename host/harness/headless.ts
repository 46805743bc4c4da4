// Stock headless dsh has no commands and cannot resume. For our arguments its runner is switched off, and this runs.
import type { Context } from '@deepseek-ai/cordis'
import * as agents from '@deepseek-ai/dsh-agent'
import { createUserMessage } from '@deepseek-ai/dsh-llm'
import type { SessionId } from '@deepseek-ai/dsh-session'
import { OUR_ARGUMENTS, parseHeadlessArguments } from '../entry/commands/headless-args.ts'
import { type Caller, EXIT, refusalReply, type Reply, runCommand } from '../entry/commands/run.ts'
import { unfinished } from '../entry/commands/text.ts'
import type { Header } from '../harness.ts'
import type { Host } from '../host.ts'
import type { Operations } from '../entry/operations.ts'
import { attempt, messageOf, Refused, refused } from '../support/refusal.ts'
import { Pending } from '../support/waiting.ts'
import { visible } from '../support/english.ts'
import { loggedModel } from './forks.ts'
import { textOf } from './log.ts'
import type { Sessions } from './sessions.ts'

/** The plugin is loaded again when its settings change, and must not repeat the command. */
let started = false

export const isHeadless = (ctx: Context): boolean =>
  [...(ctx.get('loader')?.entries() ?? [])].some(({ options }) => options.id === 'headless-runner')

export function serveHeadless(ctx: Context, operations: Operations, sessions: Sessions): void {
  followTasks(ctx, operations.host, sessions)
  const argv = ctx.get('cmdlineArgs')?.get() ?? []
  if (started || !OUR_ARGUMENTS.test(argv.join(' '))) return
  started = true
  // Not awaited: the loader waits for this plugin.
  void (async () => {
    await ctx
      .get('loader')
      ?.await()
      .catch(() => {})
    const result = await attempt(() => run(ctx, operations, sessions, argv))
    const json = argv.some((argument) => /(^|\s)--json(\s|$)/.test(argument))
    const reply = result.ok ? result.value : refusalReply(result.refusal, json)
    const stream = reply.json || reply.exit < EXIT.refused ? process.stdout : process.stderr
    // A reader that closes the pipe early, like `head`, is no reason to crash.
    await new Promise((resolve) => stream.on('error', resolve).write(`${reply.text}\n`, resolve))
    ctx.get('appExit')?.(reply.exit)
    // A quick command can end while dsh is still starting its file watchers. Left alone, the process would then hang,
    // or exit with 13. dsh sets the exit code when it has shut everything else down.
    setInterval(() => process.exitCode !== undefined && process.exit(reply.exit), 20)
  })()
}

/** Each task prints its conversation's id, and makes it the workspace's current one. */
function followTasks(ctx: Context, host: Host, sessions: Sessions): void {
  const seen = new Set<string>()
  const pending = new Pending()
  ctx.on('agent/status', ({ agent, status }) => {
    const root = sessions.root(agent.session)
    if (status !== 'running' || root?.id !== agent.id || seen.has(root.id)) return
    seen.add(root.id)
    console.error(`filesnap: session ${root.id}`)
    void pending.add(makeCurrent(host, root.workspace, root.id).then(() => warnIfUnfinished(host, root)))
  })
  ctx.on('session/flush', async ({ id }) => {
    if (ctx.agents.get(id)?.status === 'idle') await pending.settled()
  })
}

async function makeCurrent({ engine, harness }: Host, workspace: string, session: string): Promise<void> {
  await engine.call(workspace, 'current', { set: session }).catch((error: unknown) => {
    harness.warn(
      `Use --session ${session} for this conversation: it could not be made the current one. ${messageOf(error)}`,
    )
  })
}

async function warnIfUnfinished({ engine, harness }: Host, { id, workspace }: Header): Promise<void> {
  const stored = await engine.call(workspace, 'timeline', { session: id }).catch(() => undefined)
  for (const line of unfinished(stored?.unfinished)) harness.warn(line)
}

async function run(ctx: Context, operations: Operations, sessions: Sessions, argv: readonly string[]): Promise<Reply> {
  const { host } = operations
  const request = parseHeadlessArguments(argv)
  const workspace = process.cwd()
  const found = await attempt(async () => {
    const id = request.session ?? (await host.engine.call(workspace, 'current', {}))
    if (id) return sessions.header(id)
    const advice = 'Run one, or pass --session <id>; `/rewind sessions` lists the ids.'
    throw refused('unknown-session', `No headless task has run in this directory yet. ${advice}`)
  })
  if ('prompt' in request) {
    if (!found.ok) throw new Refused(found.refusal)
    return continueWith(ctx, host, sessions, found.value, request.prompt)
  }
  if (request.session && !found.ok) throw new Refused(found.refusal)

  // Store care must work with no conversation, and when the store cannot say which one is current.
  const caller: Caller = found.ok
    ? { header: found.value, headless: true }
    : { header: { id: '', workspace, forked: false, at: 0 }, headless: true, missing: found.refusal }
  const reply = await runCommand(operations, caller, request.name, request.words)
  if (reply.applied) await makeCurrent(host, caller.header.workspace, reply.applied.session)
  return reply
}

/** Answers as the stock runner does: the last assistant text on stdout, and 0 only for a completed turn. */
async function continueWith(
  ctx: Context,
  host: Host,
  sessions: Sessions,
  header: Header,
  prompt: string,
): Promise<Reply> {
  const before = await sessions.log(header.id)
  if (before.header.agentPreset) await requireKnown(host, header)
  const selection = loggedModel(before.events) ?? ctx.get('agentDefaultModel')?.currentSelection()
  const { agent } = await ctx.agents.resume({
    resumeSessionId: header.id as SessionId,
    agentOptions: { provider: selection?.provider, model: selection?.model },
    setup: (agentCtx) => void agents.installModelSelection?.(agentCtx, { current: selection, assembled: undefined }),
  })
  await agent.whenIdle()
  const known = (await sessions.log(header.id)).events.length
  agent.followup(createUserMessage({ content: [{ type: 'text', text: prompt }], source: { kind: 'user' } }))
  await agent.whenIdle()
  await ctx.sessions.flush(agent.session)

  const events = (await sessions.log(header.id)).events.slice(known)
  const answers = events.map((event) => (event.type === 'assistant/message' ? textOf(event.data.message) : ''))
  const reason = events.findLast((event) => event.type === 'turn/end')?.data.reason
  if (reason?.kind === 'error') console.error(visible(`dsh: ${reason.error.code}: ${reason.error.message}`))
  return { exit: reason?.kind === 'completed' ? 0 : 1, text: answers.findLast(Boolean) ?? '', json: false }
}

/** A web profile without this plugin takes no leases, so nothing would show that it has the conversation open. */
async function requireKnown({ engine }: Host, { id, workspace }: Header): Promise<void> {
  const { points, restores } = await engine.call(workspace, 'timeline', { session: id })
  if ([...points, ...restores].some(({ session }) => session === id)) return
  const cause = `${id} was made in the browser without this plugin, so there is no telling whether it is open there.`
  throw refused('session-held', `${cause} Continue it in the browser.`)
}
