// The vocabulary of a script for the scripted model.

export interface ToolCall {
  tool: string
  args: Record<string, unknown>
}

/** The answer to one model request. A step without tool calls ends the turn. */
export interface Step {
  text?: string
  /** Calls in one step may run in parallel. */
  calls?: ToolCall[]
  /** Wait this long before the first byte. */
  delayMs?: number
  /** Send `text`, then keep the stream open. The calls follow on release. */
  hold?: Hold
  /** Answer with this HTTP error instead. */
  status?: number
}

/** Keeps a turn running for as long as a test needs: `await hold.reached`, look around, `hold.release()`. */
export class Hold {
  readonly #reached = Promise.withResolvers<void>()
  readonly #released = Promise.withResolvers<void>()
  readonly reached: Promise<void> = this.#reached.promise

  release(): void {
    this.#released.resolve()
  }

  /** The model's side: report the arrival and wait for the release. */
  wait(): Promise<void> {
    this.#reached.resolve()
    return this.#released.promise
  }
}

export const say = (text: string): Step => ({ text })

/** Fails the turn. The harness does not retry a 400. */
export const fail = (text = 'Scripted failure'): Step => ({ status: 400, text })

export const call = (tool: string, args: Record<string, unknown>): Step => ({ calls: [{ tool, args }] })

export const read = (path: string): Step => call('read', { file_path: path })

/** The harness refuses to overwrite a file that the conversation has not `read`. */
export const write = (path: string, content: string): Step => call('write', { file_path: path, content })

/** The harness refuses to edit a file that the conversation has not `read`. */
export const edit = (path: string, from: string, to: string): Step =>
  call('edit', { file_path: path, old_string: from, new_string: to })

export const bash = (command: string, description = 'Run a command'): Step => call('bash', { command, description })

/** One step that makes the calls of several. */
export const together = (...steps: Step[]): Step => ({ calls: steps.flatMap((step) => step.calls ?? []) })
