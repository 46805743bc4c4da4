// Reads from a log how an attempt went: the commands that failed, and what the agent said last.
import type { SessionEvent } from '@deepseek-ai/dsh-session'
import type { Outcome } from './harness.ts'
import { textOf } from './log.ts'
import { parseArguments } from './tools.ts'

/** The last line of a shell tool's result, if the command failed. The persistent shell has its own wording. */
const FAILURE = /\n?\[(?:Command finished with )?(exit code:? -?[1-9]\d*|killed by signal[^\]\n]*|timed out[^\]\n]*)\]$/

interface Block {
  type: string
  text?: string
  content?: readonly Block[]
}

/** dsh 0.1.0 wraps a result's blocks in one more. */
const outputOf = (blocks: readonly Block[]): string =>
  blocks.map(({ text, content }) => text ?? outputOf(content ?? [])).join('')

export function outcomeOf(events: readonly SessionEvent[]): Outcome {
  const calls = new Map<string, { name: string; args: unknown }>()
  const failed = new Map<string, Outcome['failed'][number]>()
  let lastWords = ''

  function ended(name: string, args: unknown, content: readonly Block[]): void {
    const { command } = Object(args) as { command?: unknown }
    if (!/^(bash|pwsh)$/.test(name) || typeof command !== 'string') return
    const output = outputOf(content).trimEnd()
    const failure = FAILURE.exec(output)
    const earlier = failed.get(command)
    if (!failure) return void (earlier && (earlier.passedLater = true))
    failed.delete(command)
    failed.set(command, { command, ending: failure[1]?.replace(':', '') ?? '', output: output.slice(0, failure.index) })
  }

  for (const event of events) {
    if (event.type === 'assistant/message') lastWords = textOf(event.data.message).trim() || lastWords
    else if (event.type === 'tool/call')
      calls.set(event.data.callId, { name: event.data.name, args: parseArguments(event.data.arguments) })
    else if (event.type === 'tool/result') {
      const { source, content } = event.data.message
      const call = calls.get(source.callId)
      // A compaction may log a result again, shortened.
      calls.delete(source.callId)
      if (call) ended(call.name, call.args, content)
    } else if (/^tool\/(code|ptc)-dispatch$/.test(event.type)) {
      // A call from within `run_code`.
      const { name, arguments: args, content = [] } = Object(event.data)
      ended(name, args, content)
    }
  }
  return { failed: [...failed.values()], lastWords }
}
