// Reads from a log how an attempt went: the commands that failed, and what the agent said last.
import type { SessionEvent } from '@deepseek-ai/dsh-session'
import type { Outcome } from './harness.ts'
import { textOf } from './log.ts'
import { ShellResults } from './shell-results.ts'

export function outcomeOf(events: readonly SessionEvent[]): Outcome {
  const results = new ShellResults()
  const failed = new Map<string, Outcome['failed'][number]>()
  let lastWords = ''
  for (const event of events) {
    if (event.type === 'assistant/message') lastWords = textOf(event.data.message).trim() || lastWords
    const result = results.take(event)
    if (!result || result.isError) continue
    const { command, output, failure } = result
    const earlier = failed.get(command)
    if (failure) {
      failed.delete(command)
      failed.set(command, { command, ending: failure, output })
    } else if (earlier) earlier.passedLater = true
  }
  return { failed: [...failed.values()], lastWords }
}
