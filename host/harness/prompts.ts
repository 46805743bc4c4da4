import type { Context } from '@deepseek-ai/cordis'
import * as llm from '@deepseek-ai/dsh-llm'
import type { SessionId, UserMessage } from '@deepseek-ai/dsh-session'
import type { Prompts } from '../harness.ts'
import { refuse } from '../support/refusal.ts'
import type { Sessions } from './sessions.ts'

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

  return {
    async resend(session, key, fork) {
      const { content } = await find(session, key)
      const agent = ctx.agents.get(fork as SessionId)
      if (!agent) throw new Error(`${fork} is not open`)
      agent.followup(llm.createUserMessage({ content, source: { kind: 'user' } }))
    },

    async images(session, key) {
      const { content } = await find(session, key)
      const attachments = ctx.get('attachments')
      if (!attachments) return []
      const references = content.flatMap((block) => (block.type === 'image' ? [block.attachment] : []))
      const images = await Promise.all(references.map((reference) => attachments.readImage(reference)))
      return images.map(({ ref: { mediaType, name }, data }) => ({
        mediaType,
        name,
        base64: Buffer.from(data).toString('base64'),
      }))
    },
  }
}
