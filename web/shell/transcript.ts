import type { ClientContext, ConversationNodeDefinition } from '@deepseek-ai/dsh-client-runtime/client'
import { effect, type ReadonlySignal } from '@preact/signals'

export const TURN_ROW = 'filesnap-turn'

declare module '@deepseek-ai/dsh-client-ui-conversation/client' {
  interface ChatNodeDataMap {
    [TURN_ROW]: { turn: number }
  }
}

/** Adds a row of our own above every prompt. Prompts have no slot, and a turn that failed has no answer to sit by. */
export function addTurnRows(ctx: ClientContext): void {
  const definition: ConversationNodeDefinition<{ hasStep: boolean }> = {
    kind: TURN_ROW,
    target: 'chat',
    match(event) {
      if (event.type === 'turn/start') return { id: String(event.data.turn), role: 'start' }
      return event.type === 'step/start' ? { id: String(event.data.turn), role: 'update' } : null
    },
    // A turn without a step has no prompt and no point. A fork from before turn 1 opens with one.
    start: () => ({ hasStep: false }),
    update: () => ({ hasStep: true }),
    buildViewNode: ({ key, id, state, start }) =>
      start && state?.hasStep
        ? {
            key,
            id,
            kind: TURN_ROW,
            target: 'chat',
            data: { turn: Number(id) },
            anchorSeq: start.event.seq,
            location: start.location,
            visibility: 'visible',
          }
        : null,
  }
  ctx.conversationEvents.register(definition)
}

/** Fades everything below the aimed turn's row. Returns what stops it. */
export function fadeAimedTurns(aimedTurn: ReadonlySignal<number | undefined>): () => void {
  const style = document.head.appendChild(document.createElement('style'))
  const stop = effect(() => {
    const turn = aimedTurn.value
    // The delay keeps the transcript still while the pointer merely crosses a button.
    style.textContent =
      turn === undefined
        ? ''
        : `[data-chat-flow-kind="${TURN_ROW}"]:has([data-filesnap-turn="${turn}"]) ~ :not([data-chat-flow-kind="${TURN_ROW}"]) { opacity: 0.4; transition: opacity 0.15s 0.15s }`
  })
  return () => {
    stop()
    style.remove()
  }
}

type UseNodes = <Picked>(
  pick: (chat: { nodes?: readonly { kind: string; messageId?: string; turn?: number | null }[] }) => Picked,
) => Picked

export interface AnswerSlot {
  messageId: string
  useSession: UseNodes
  /** Since dsh 0.1.5 the transcript is here. */
  useChat?: UseNodes
}

export function useAnswerTurn({ messageId, useSession, useChat = useSession }: AnswerSlot): number | undefined {
  return useChat(
    ({ nodes }) =>
      nodes?.findLast?.((node) => node.kind === 'assistant' && node.messageId === messageId)?.turn ?? undefined,
  )
}
