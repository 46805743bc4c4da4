// Messages that wait in a fork, and reach the model just after its next prompt.
// They cannot be logged as messages at once: from dsh 0.1.5, a message before the system prompt makes a log unreadable.
// Nor can they wait in the inbox, which dsh empties when it exits. So they pass through the inbox, which logs them, and
// are read back from there.
import { randomUUID } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent, PreStepDecision } from '@deepseek-ai/dsh-agent'
import type { SessionEvent, SessionHeader, UserMessage } from '@deepseek-ai/dsh-session'
import { excerpt } from '../../shared/text/format.ts'
import type { Lesson } from '../../shared/timeline.ts'
import { noticeMessage } from './log-format.ts'

/** A message's id says that it is handed over, and as what. */
const PREFIX = 'filesnap-'
type Purpose = 'steering' | 'note' | 'account' | 'subagents' | 'question'

const NOTE_HEADING = 'The user went back to this point to try again, and left this note for you:\n\n'
const ACCOUNT_HEADING =
  'An earlier attempt from this point was dropped. This account of it is background, and asks for nothing:\n\n'

export function handOver(agent: Agent, purpose: Purpose, message: UserMessage): void {
  const id = `${PREFIX}${purpose}-${randomUUID()}` as UserMessage['id']
  agent.inject({ ...message, id })
  agent.inbox.remove(id)
}

export const isHandedOver = ({ id }: UserMessage): boolean => id.startsWith(PREFIX)

export const noteMessage = (note: string): UserMessage =>
  noticeMessage({ text: NOTE_HEADING + note, summary: `Your note: ${excerpt(note)}` })

export const accountMessage = (account: string): UserMessage =>
  noticeMessage({ text: ACCOUNT_HEADING + account, summary: 'What the dropped attempt did' })

/** The text below the heading, if this message is a note or an account. */
export function lessonIn({ id, content: [block] }: UserMessage, purpose: 'note' | 'account'): string | undefined {
  if (!id.startsWith(`${PREFIX}${purpose}-`) || block?.type !== 'text') return undefined
  return block.text.slice(block.text.indexOf('\n\n')).trim()
}

/** What was handed to this very conversation and has not entered it. What it inherited was meant for its source. */
export class Waiting {
  readonly #messages = new Map<string, UserMessage>()

  constructor(private readonly createdAt: number) {}

  take(event: SessionEvent): void {
    if (event.type === 'user/message') this.#messages.delete(event.data.id)
    if (event.type !== 'agent/inbox/spliced' || event.time < this.createdAt) return
    for (const message of event.data.inserted) if (isHandedOver(message)) this.#messages.set(message.id, message)
  }

  get messages(): UserMessage[] {
    return [...this.#messages.values()]
  }

  get lesson(): Lesson | undefined {
    const [note, account] = (['note', 'account'] as const).map((purpose) =>
      this.messages.map((message) => lessonIn(message, purpose)).findLast(Boolean),
    )
    return note || account ? { note, account } : undefined
  }
}

export function waitingIn({ createdAt }: SessionHeader, events: readonly SessionEvent[]): UserMessage[] {
  const waiting = new Waiting(createdAt)
  for (const event of events) waiting.take(event)
  return waiting.messages
}

const isUsers = ({ source }: UserMessage): boolean => source.kind === 'user'

/** `waitingFor` must not reject, since a throw in this hook would lose the prompt. */
export function deliverHandovers(ctx: Context, waitingFor: (agent: Agent) => Promise<UserMessage[]>): void {
  ctx.on('agent/pre-step', async ({ agent, step }, next): Promise<PreStepDecision> => {
    const decision = await next()
    if (decision.kind !== 'enter' || step > 1 || decision.messages.length === 0) return decision
    const waiting = await waitingFor(agent)
    if (waiting.length === 0) return decision
    const inOrder = [...waiting.filter(isUsers), ...waiting.filter((message) => !isUsers(message))]
    const afterPrompt = decision.messages.findLastIndex(isUsers) + 1 || decision.messages.length
    return { ...decision, messages: decision.messages.toSpliced(afterPrompt, 0, ...inOrder) }
  })
}
