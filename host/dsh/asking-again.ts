// A fork from before a question or a plan puts it to the user again. Only the model can, so it is told what it asked.
import type { Context } from '@deepseek-ai/cordis'
import * as llm from '@deepseek-ai/dsh-llm'
import type { SessionId } from '@deepseek-ai/dsh-session'
import { GOING_ON } from '../../shared/text/going-on.ts'
import type { Adapters } from './adapters.ts'
import { eventsOfStep } from './cuts.ts'
import { handOver } from './handover.ts'
import type { Forks } from './harness.ts'
import { noticeMessage } from './log-format.ts'
import { asksTheUser } from './tools.ts'

export function askingAgain(ctx: Context, { sessions, languages }: Adapters): Forks['askAgain'] {
  return async (source, turn, step, fork, waits) => {
    const events = eventsOfStep((await sessions.log(source)).events, turn, step)
    const agent = ctx.agents.get(fork as SessionId)
    if (!agent) throw new Error(`${fork} is not open`)

    const calls = events.flatMap(({ type, data }) =>
      type === 'tool/call' && asksTheUser(data.name) ? `${data.name} ${data.arguments}` : [],
    )
    const request = 'The user went back to answer anew. Before anything else, make this call again, unchanged:'
    const notice = noticeMessage({ text: [request, ...calls].join('\n'), summary: 'The question to ask again' })
    if (waits) return handOver(agent, 'question', notice)
    agent.inject(notice)
    // Before the first step, the fork lacks the prompt too.
    const prompt = events.flatMap(({ type, data }) =>
      type === 'user/message' && data.source.kind === 'user' ? data.content : [],
    )
    const content =
      prompt.length > 0 ? prompt : [{ type: 'text', text: GOING_ON[languages.of(source)].askAgain } as const]
    agent.followup(llm.createUserMessage({ content, source: { kind: 'user' } }))
  }
}
