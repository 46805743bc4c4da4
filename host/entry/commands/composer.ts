import { withReference } from '../../../shared/answer-reference.ts'
import { attempt } from '../../support/refusal.ts'
import type { Operations } from '../../operations.ts'
import { asksForJson, splitLine } from './parse.ts'
import { type Caller, EXIT, refusalReply, type Reply, runCommand } from './run.ts'

/** Answers a command that was typed in the browser, and keeps what it restored for the page to follow. dsh logs `text`. */
export async function answerComposer(
  operations: Operations,
  session: string,
  name: 'rewind' | 'redo',
  line: string,
  signal?: AbortSignal,
): Promise<{ kind: 'success' | 'error'; text: string }> {
  operations.lastCommands.delete(session)
  operations.proposedPurges.delete(session)
  const reader = { headless: false, locale: operations.languages.of(session) }
  const result = await attempt(async (): Promise<Reply> => {
    const caller: Caller = { ...reader, header: await operations.header(session), signal }
    const reply = await runCommand(operations, caller, name, splitLine(line))
    if (!reply.withheld) return reply
    return { ...reply, text: withReference(reply.text, await operations.heldAnswers.hold(caller, reply.withheld)) }
  })
  const { exit, text, applied } = result.ok
    ? result.value
    : refusalReply(result.refusal, asksForJson(line.split(/\s/)), reader)
  if (applied) operations.lastCommands.set(session, applied)
  return { kind: exit === EXIT.done ? 'success' : 'error', text }
}
