import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text as readText } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Format, formatAt, type Message, type WireMessage } from './model-formats.ts'
import type { Step } from './steps.ts'

/** A patch that lets dsh's models take images. The default model's name differs by line. */
export const WITH_IMAGES = {
  id: 'llm-deepseek',
  config: {
    models: ['deepseek-v4-pro', 'deepseek-v4-flash', 'deepseek-flash'].map((id) => ({
      id,
      inputModalities: ['text', 'image'],
    })),
  },
}

export interface ModelRequest {
  sessionId: string
  messages: Message[]
}

/**
 * A model's server on loopback that plays scripts, so that the real agent runs with no key.
 *
 * It keeps no cursor. The position in a script is the number of replies since its prompt, so scripts work across
 * forks, restarts and concurrent subagents.
 */
export class ScriptedModel {
  /** The requests of turns, oldest first. Title and compaction requests are left out. */
  readonly requests: ModelRequest[] = []
  /** All that dsh has sent to the model's provider, as it was sent. */
  readonly bodies: string[] = []
  readonly #scripts = new Map<string, Step[]>()
  readonly #fallback: string
  readonly #server = createServer((request, response) => {
    this.#answer(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy()
      else refuse(response, 400, `Scripted model: ${String(error)}`)
    })
  })

  private constructor(fallback: string) {
    this.#fallback = fallback
  }

  /** `fallback` is the reply to a prompt with no script, and after a script's last step. */
  static async start(fallback = 'Done.'): Promise<ScriptedModel> {
    const model = new ScriptedModel(fallback)
    await once(model.#server.listen(0, '127.0.0.1'), 'listening')
    return model
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`
  }

  /** Plays `steps` whenever exactly this prompt is sent, by a person or to a subagent. */
  script(prompt: string, steps: Step[]): void {
    this.#scripts.set(prompt.trim(), steps)
  }

  /** The messages of a conversation's latest request. */
  lastMessages(sessionId: string): Message[] {
    const request = this.requests.findLast((candidate) => candidate.sessionId === sessionId)
    if (!request) throw new Error(`The model has had no request from ${sessionId}.`)
    return request.messages
  }

  /** The scripted prompts among `lastMessages`, without the context that the harness adds. */
  lastPrompts(sessionId: string): string[] {
    return this.lastMessages(sessionId)
      .filter(({ role, text }) => role === 'user' && this.#scripts.has(text.trim()))
      .map(({ text }) => text)
  }

  /** Forgets every script and request. */
  reset(): void {
    this.#scripts.clear()
    this.requests.length = 0
    this.bodies.length = 0
  }

  async close(): Promise<void> {
    this.#server.close().closeAllConnections()
    await once(this.#server, 'close')
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const sent = await readText(request)
    this.bodies.push(sent)
    const format = formatAt(request.url ?? '')
    if (!format) return refuse(response, 404, `Scripted model: no route for ${request.method} ${request.url}`)
    const body = JSON.parse(sent) as { tools?: unknown[]; messages: WireMessage[] }
    const messages = body.messages.flatMap((message) => format.read(message))
    if ('x-deepseek-harness-compact' in request.headers)
      return play(format, response, { text: 'Summary of earlier turns.' })
    // Only the request for a title offers no tools.
    if (!body.tools?.length) return play(format, response, { text: this.#title(messages) })

    this.requests.push({ sessionId: String(request.headers['x-deepseek-harness-session-id']), messages })
    return play(format, response, this.#nextStep(messages) ?? { text: this.#fallback })
  }

  /** A conversation is named after its first prompt, which the request quotes as JSON. */
  #title(messages: Message[]): string {
    const quoted = (prompt: string): boolean => messages.some(({ text }) => text.includes(JSON.stringify(prompt)))
    return [...this.#scripts.keys()].find(quoted) ?? 'Conversation'
  }

  #nextStep(messages: Message[]): Step | undefined {
    let replies = 0
    for (const { role, text, tools } of messages.toReversed()) {
      if (role === 'assistant') {
        // A reply without calls closed an earlier turn, so this turn has no script.
        if (tools.length === 0) return undefined
        replies += 1
      }
      const script = role === 'user' && this.#scripts.get(text.trim())
      if (script) return script[replies]
    }
    return undefined
  }
}

async function play(format: Format, response: ServerResponse, step: Step): Promise<void> {
  const { text = '', calls = [], delayMs, hold, status } = step
  if (delayMs) await sleep(delayMs, undefined, { ref: false })
  if (status) {
    await hold?.wait()
    return refuse(response, status, text)
  }

  response.writeHead(200, { 'content-type': 'text/event-stream' })
  const finish = format.begin(response, text)
  await hold?.wait()
  finish(calls)
}

function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'application/json' })
  response.end(JSON.stringify({ error: { message } }))
}
