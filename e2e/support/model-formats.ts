// The two APIs in which dsh talks to a model: chat completions up to 0.1.5, and Messages from 0.2.
import { randomUUID } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import type { ToolCall } from './steps.ts'

export interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool'
  text: string
  /** The names of the tools that an assistant message called. */
  tools: string[]
}

interface Block {
  type: string
  text?: string
  name?: string
  content?: string | Block[]
}

export interface WireMessage {
  role: Message['role']
  content: string | Block[] | null
  tool_calls?: { function: { name: string } }[]
}

export interface Format {
  read(message: WireMessage): Message[]
  /** Sends the text, and returns the function that sends the calls and ends the reply. */
  begin(response: ServerResponse, text: string): (calls: ToolCall[]) => void
}

const textOf = (content: string | Block[] | null | undefined): string =>
  Array.isArray(content) ? content.map((block) => block.text ?? '').join('') : (content ?? '')

const completions: Format = {
  read({ role, content, tool_calls = [] }) {
    if (role !== 'user') return [{ role, text: textOf(content), tools: tool_calls.map((call) => call.function.name) }]
    // 0.1.5 joins a prompt to the words that it adds for an image or a subagent.
    const parts = Array.isArray(content) ? content.map((block) => block.text ?? '') : [content ?? '']
    return parts
      .flatMap((part) => part.split(/(?=Your parent agent id is)|(?<=sent a message: )/))
      .map((text) => ({ role, text, tools: [] }))
  },

  begin(response, text) {
    const send = (chunk: object): boolean => response.write(`data: ${JSON.stringify(chunk)}\n\n`)
    const delta = (fields: object): boolean => send({ choices: [{ index: 0, delta: fields, finish_reason: null }] })
    delta({ role: 'assistant', content: text })
    return (calls) => {
      for (const [index, { tool, args }] of calls.entries()) {
        const call = { name: tool, arguments: JSON.stringify(args) }
        delta({ tool_calls: [{ index, id: `call_${randomUUID()}`, type: 'function', function: call }] })
      }
      send({
        choices: [{ index: 0, delta: {}, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }],
        usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
      })
      response.end('data: [DONE]\n\n')
    }
  },
}

const messages: Format = {
  // This API joins neighbouring prompts, notices and results into one message, with a block for each.
  read({ role, content }) {
    if (!Array.isArray(content)) return [{ role, text: textOf(content), tools: [] }]
    if (role !== 'user') return [{ role, text: textOf(content), tools: content.flatMap((block) => block.name ?? []) }]
    return content.map((block) =>
      block.type === 'tool_result'
        ? { role: 'tool', text: textOf(block.content), tools: [] }
        : { role, text: block.text ?? '', tools: [] },
    )
  },

  begin(response, text) {
    const send = (type: string, fields?: object): boolean =>
      response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`)
    let index = 0
    const sendBlock = (content_block: object, delta: object): void => {
      send('content_block_start', { index, content_block })
      send('content_block_delta', { index, delta })
      send('content_block_stop', { index })
      index += 1
    }
    const message = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model: 'scripted', content: [] }
    send('message_start', { message: { ...message, usage: { input_tokens: 1, output_tokens: 0 } } })
    if (text) sendBlock({ type: 'text', text: '' }, { type: 'text_delta', text })
    return (calls) => {
      for (const { tool, args } of calls) {
        const block = { type: 'tool_use', id: `call_${randomUUID()}`, name: tool, input: {} }
        sendBlock(block, { type: 'input_json_delta', partial_json: JSON.stringify(args) })
      }
      const stop_reason = calls.length > 0 ? 'tool_use' : 'end_turn'
      send('message_delta', { delta: { stop_reason }, usage: { output_tokens: 1 } })
      send('message_stop')
      response.end()
    }
  },
}

export function formatAt(url: string): Format | undefined {
  if (url.endsWith('/chat/completions')) return completions
  return url.endsWith('/messages') ? messages : undefined
}
