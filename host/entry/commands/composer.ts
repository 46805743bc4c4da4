import { withReference } from '../../../shared/answer-reference.ts'
import type { AnswerComposer } from '../../dsh/commands.ts'
import type { LatestCommand, Operations } from '../../operations.ts'
import type { Languages } from '../../support/languages.ts'
import { attempt } from '../../support/refusal.ts'
import { EXIT } from '../../support/terminal.ts'
import type { HeldAnswers } from './held-answers.ts'
import { asksForJson, splitLine } from './parse.ts'
import { type Caller, type CommandReply, refusalReply } from './reply.ts'
import { runCommand } from './run.ts'

/** Answers the commands that are typed in the browser. dsh logs `text`, and the page fetches the rest from `latest`. */
export function createComposer(
  operations: Operations,
  languages: Languages,
  held: HeldAnswers,
  latest: Map<string, LatestCommand>,
): AnswerComposer {
  return async (session, name, line, signal) => {
    latest.delete(session)
    const reader = { headless: false, locale: languages.of(session) }
    const result = await attempt(async (): Promise<CommandReply> => {
      const caller: Caller = { ...reader, header: await operations.header(session), signal }
      const reply = await runCommand(operations, caller, name, splitLine(line))
      if (!reply.withheld) return reply
      return { ...reply, text: withReference(reply.text, await held.hold(caller, reply.withheld)) }
    })
    const { exit, text, applied, proposedPurge } = result.ok
      ? result.value
      : refusalReply(result.refusal, asksForJson(line.split(/\s/)), reader)
    if (applied || proposedPurge) latest.set(session, { applied, proposedPurge })
    return { kind: exit === EXIT.done ? 'success' : 'error', text }
  }
}
