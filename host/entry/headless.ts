import type { Locale } from '../../shared/text/locale.ts'
import type { Header } from '../dsh/harness.ts'
import { attempt, messageOf, Refused, refuse } from '../support/refusal.ts'
import { parseHeadlessArguments } from './commands/headless-args.ts'
import { asksForJson } from './commands/parse.ts'
import { type Caller, refusalReply, type Reply, runCommand } from './commands/run.ts'
import { unfinished } from './commands/restore-text.ts'
import type { Operations } from '../operations.ts'

/** Resumes a conversation, sends it a prompt and waits for the answer. */
export type ContinueWith = (header: Header, prompt: string) => Promise<Reply>

/** What headless dsh does with our arguments, and how it keeps track of the workspace's current conversation. */
export class Headless {
  readonly #operations: Operations
  readonly #warn: (message: string) => void

  constructor(operations: Operations, warn: (message: string) => void) {
    this.#operations = operations
    this.#warn = warn
  }

  /** It never rejects: a refusal is a reply. */
  async answer(
    argv: readonly string[],
    workspace: string,
    continueWith: ContinueWith,
    locale: Locale = 'en',
  ): Promise<Reply> {
    const result = await attempt(() => this.#run(argv, workspace, continueWith, locale))
    const json = asksForJson(argv.flatMap((argument) => argument.split(/\s/)))
    return result.ok ? result.value : refusalReply(result.refusal, json, { headless: true, locale })
  }

  /** Makes a task's conversation the current one, and warns if a restore did not finish. It never rejects. */
  async taskStarted(header: Header): Promise<void> {
    await this.#makeCurrent(header.workspace, header.id)
    const stored = await this.#operations.outline(header).catch(() => undefined)
    for (const line of unfinished(stored?.unfinished)) this.#warn(line)
  }

  /** A web profile without this plugin takes no leases, so nothing would show that it has the conversation open. */
  async requireKnown(header: Header): Promise<void> {
    const { points, restores } = await this.#operations.outline(header)
    if ([...points, ...restores].some(({ session }) => session === header.id)) return
    throw refuse('session-maybe-open', { session: header.id })
  }

  async #run(argv: readonly string[], workspace: string, continueWith: ContinueWith, locale: Locale): Promise<Reply> {
    const request = parseHeadlessArguments(argv)
    const nobody: Header = { id: '', workspace, forked: false, at: 0 }
    const found = await attempt(async () => {
      const id = request.session ?? (await this.#operations.current(workspace))
      if (id) return this.#operations.header(id)
      const sessions = (await this.#operations.sessions(nobody)).map(({ session }) => session)
      throw sessions.length > 0 ? refuse('conversation-not-chosen', { sessions }) : refuse('no-conversation')
    })
    if ('prompt' in request) {
      if (!found.ok) throw new Refused(found.refusal)
      return continueWith(found.value, request.prompt)
    }
    if (request.session && !found.ok) throw new Refused(found.refusal)

    // The store's commands must work with no conversation, and when the store cannot say which one is current.
    const caller: Caller = found.ok
      ? { header: found.value, headless: true, locale, progress: this.#warn }
      : { header: nobody, headless: true, locale, missing: found.refusal }
    const reply = await runCommand(this.#operations, caller, request.name, request.words)
    if (reply.applied) await this.#makeCurrent(caller.header.workspace, reply.applied.session)
    return reply
  }

  async #makeCurrent(workspace: string, session: string): Promise<void> {
    await this.#operations.current(workspace, session).catch((error: unknown) => {
      this.#warn(
        `Use --session ${session} for this conversation: it could not be made the current one. ${messageOf(error)}`,
      )
    })
  }
}
