// Pairs the shell commands in a log with how they ended.
import type { SessionEvent } from '@deepseek-ai/dsh-session'
import { isShell, parseArguments, type ShellCall, shellCallOf } from './tools.ts'

export interface ShellResult extends ShellCall {
  output: string
  /** How it failed, such as `exit code 1` or `timed out after 10ms`. */
  failure?: string
  /** The tool itself failed, so the command may never have run. */
  isError: boolean
}

/** The last line of a shell tool's result, if the command failed. The persistent shell has its own wording. */
const FAILURE = /\n?\[(?:Command finished with )?(exit code:? -?[1-9]\d*|killed by signal[^\]\n]*|timed out[^\]\n]*)\]$/

interface Block {
  type: string
  text?: string
  isError?: boolean
  content?: readonly Block[]
}

/** dsh 0.1.0 wraps a result's blocks in one more. */
const outputOf = (blocks: readonly Block[]): string =>
  blocks.map(({ text, content }) => text ?? outputOf(content ?? [])).join('')

function resultOf(
  tool: string,
  args: unknown,
  { content = [], isError }: Omit<Block, 'type'>,
): ShellResult | undefined {
  const call = shellCallOf(tool, args)
  if (!call) return undefined
  const output = outputOf(content).trimEnd()
  const ending = FAILURE.exec(output)
  const failure = ending?.[1]?.replace(':', '')
  return { ...call, output: output.slice(0, ending?.index), failure, isError: isError ?? content[0]?.isError ?? false }
}

export class ShellResults {
  readonly #calls = new Map<string, { name: string; arguments: string }>()

  /** Takes a log's events in order, and returns the result of the command that ends with this one. */
  take(event: SessionEvent): ShellResult | undefined {
    if (event.type === 'tool/call' && isShell(event.data.name)) this.#calls.set(event.data.callId, event.data)
    if (event.type === 'tool/result') {
      const { message } = event.data
      const call = this.#calls.get(message.source.callId)
      // A compaction may log a result again, shortened.
      this.#calls.delete(message.source.callId)
      return call && resultOf(call.name, parseArguments(call.arguments), message)
    }
    if (!/^tool\/(code|ptc)-dispatch$/.test(event.type)) return undefined
    // A call from within `run_code`.
    const { name, arguments: args, ...result } = Object(event.data)
    return resultOf(name, args, result)
  }
}
