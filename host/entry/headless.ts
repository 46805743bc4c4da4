// What headless dsh does with our arguments, and how it keeps track of the workspace's current conversation.
import type { Locale } from '../../shared/text/locale.ts'
import type { Header } from '../dsh/harness.ts'
import type { ContinueWith, Headless, Reply } from '../dsh/headless.ts'
import type { Operations } from '../operations.ts'
import { attempt, messageOf, Refused, refuse } from '../support/refusal.ts'
import { OUR_ARGUMENTS, parseHeadlessArguments } from './commands/headless-args.ts'
import { asksForJson } from './commands/parse.ts'
import { type Caller, refusalReply } from './commands/reply.ts'
import { unfinished } from './commands/restore-text.ts'
import { runCommand } from './commands/run.ts'
import { lostWork } from './commands/timeline-text.ts'

export function createHeadless(operations: Operations, warn: (message: string) => void): Headless {
  const { run } = operations

  async function carryOut(
    argv: readonly string[],
    workspace: string,
    continueWith: ContinueWith,
    locale: Locale,
  ): Promise<Reply> {
    const request = parseHeadlessArguments(argv)
    const nobody: Header = { id: '', workspace, forked: false, at: 0 }
    const found = await attempt(async () => {
      const id = request.session ?? (await run(nobody, 'current', {}))
      if (id) return operations.header(id)
      const sessions = (await run(nobody, 'sessions', {})).map(({ session }) => session)
      throw sessions.length > 0 ? refuse('conversation-not-chosen', { sessions }) : refuse('no-conversation')
    })
    if ('prompt' in request) {
      if (!found.ok) throw new Refused(found.refusal)
      return continueWith(found.value, request.prompt)
    }
    if (request.session && !found.ok) throw new Refused(found.refusal)

    // The store's commands must work with no conversation, and when the store cannot say which one is current.
    const caller: Caller = found.ok
      ? { header: found.value, headless: true, locale, progress: warn }
      : { header: nobody, headless: true, locale, missing: found.refusal }
    const reply = await runCommand(operations, caller, request.name, request.words)
    if (reply.applied) await makeCurrent(caller.header, reply.applied.session)
    return reply
  }

  async function makeCurrent(header: Header, session: string): Promise<void> {
    await run(header, 'current', { set: session }).catch((error: unknown) => {
      warn(`Use --session ${session} for this conversation: it could not be made the current one. ${messageOf(error)}`)
    })
  }

  return {
    takes: (argv) => OUR_ARGUMENTS.test(argv.join(' ')),
    async answer(argv, workspace, continueWith, locale = 'en') {
      const result = await attempt(() => carryOut(argv, workspace, continueWith, locale))
      const json = asksForJson(argv.flatMap((argument) => argument.split(/\s/)))
      return result.ok ? result.value : refusalReply(result.refusal, json, { headless: true, locale })
    },
    async taskStarted(header) {
      await makeCurrent(header, header.id)
      const stored = await run(header, 'outline', {}).catch(() => undefined)
      for (const line of unfinished(stored?.unfinished)) warn(line)
    },
    async taskEnded(header) {
      await operations.settled(header)
      const turn = (await run(header, 'timeline', {}).catch(() => undefined))?.turns.at(-1)
      for (const line of turn ? lostWork(turn) : []) warn(line)
    },
    async requireKnown(header) {
      const { points, restores } = await run(header, 'outline', {})
      if ([...points, ...restores].some(({ session }) => session === header.id)) return
      throw refuse('session-maybe-open', { session: header.id })
    },
  }
}
