import { buffer } from 'node:stream/consumers'
import type { Context } from '@deepseek-ai/cordis'
import * as llm from '@deepseek-ai/dsh-llm'
import type { SessionId, UserMessage } from '@deepseek-ai/dsh-session'
import type { PromptAttachment } from '../../shared/plan.ts'
import { handOver } from './handover.ts'
import type { Prompts } from './harness.ts'
import { refuse } from '../support/refusal.ts'
import { type AttachmentBlock, attachmentsOf } from './log.ts'
import type { Sessions } from './sessions.ts'

/** A prompt's attachments travel to the browser in one reply, and dsh takes files of any size. */
const MAX_ATTACHED_BYTES = 128 * 2 ** 20

interface FileStore {
  readFileStream(file: Extract<AttachmentBlock, { type: 'file' }>['attachment']): AsyncIterable<Uint8Array>
}

async function readBase64(ctx: Context, block: AttachmentBlock): Promise<string> {
  const store = ctx.get('attachments') as Context['attachments'] & FileStore
  if (block.type === 'file') return (await buffer(store.readFileStream(block.attachment))).toString('base64')
  return Buffer.from((await store.readImage(block.attachment)).data).toString('base64')
}

const anew = ({ content }: UserMessage): UserMessage => llm.createUserMessage({ content, source: { kind: 'user' } })

export function createPrompts(ctx: Context, sessions: Sessions): Prompts {
  /** The prompt need not be the first message of its turn. */
  async function find(session: string, key: string): Promise<UserMessage> {
    const { events } = await sessions.log(session)
    const first = events.findIndex((event) => event.type === 'user/message' && event.data.id === key)
    for (const event of first < 0 ? [] : events.slice(first)) {
      if (event.type === 'user/message' && event.data.source.kind === 'user') return event.data
      if (event.type === 'step/end' || event.type === 'turn/start') break
    }
    throw refuse('no-such-prompt', { session, key })
  }

  /** What the user sent into the prompt's turn. A turn that was stopped may not have got to the last of it. */
  async function steeringAfter(session: string, prompt: UserMessage): Promise<UserMessage[]> {
    const { events } = await sessions.log(session)
    const later = events.slice(
      events.findIndex((event) => event.type === 'user/message' && event.data.id === prompt.id) + 1,
    )
    const end = later.findIndex(({ type }) => type === 'turn/start')
    const entered = (end < 0 ? later : later.slice(0, end)).flatMap((event) =>
      event.type === 'user/message' ? event.data : [],
    )
    const unread = (end < 0 && ctx.agents.get(session as SessionId)?.inbox.nextStep) || []
    return [...entered, ...unread].filter(({ source }) => source.kind === 'user')
  }

  return {
    async resend(session, key, fork) {
      const prompt = await find(session, key)
      const steering = await steeringAfter(session, prompt)
      const agent = ctx.agents.get(fork as SessionId)
      if (!agent) throw new Error(`${fork} is not open`)
      // The new attempt takes other steps, so there is no later moment at which a message would be in its place.
      for (const message of steering) handOver(agent, 'steering', anew(message))
      agent.followup(anew(prompt))
    },

    async attachments(session, key) {
      const attachments: PromptAttachment[] = []
      let room = MAX_ATTACHED_BYTES
      for (const block of attachmentsOf((await find(session, key)).content)) {
        const { name = 'image', bytes } = block.attachment
        const base64 = bytes <= room ? await readBase64(ctx, block).catch(() => undefined) : undefined
        if (base64) room -= bytes
        attachments.push({ name, base64, mediaType: block.type === 'image' ? block.attachment.mediaType : undefined })
      }
      return attachments
    },
  }
}
