import type { ClientContext, ConversationNodeDefinition } from '@deepseek-ai/dsh-client-runtime/client'
import { effect, type ReadonlySignal } from '@preact/signals'
import type { ShellFeatures } from './features.ts'

export const TURN_ROW = 'filesnap-turn'

declare module '@deepseek-ai/dsh-client-ui-conversation/client' {
  interface ChatNodeDataMap {
    [TURN_ROW]: { turn: number }
  }
}

/** Adds a row of our own above every prompt. Prompts have no slot, and a turn that failed has no answer to sit by. */
export function addTurnRows(features: ShellFeatures): void {
  const definition: ConversationNodeDefinition<{ hasStep: boolean }> = {
    kind: TURN_ROW,
    target: 'chat',
    match(event) {
      if (event.type === 'turn/start') return { id: String(event.data.turn), role: 'start' }
      return event.type === 'step/start' ? { id: String(event.data.turn), role: 'update' } : null
    },
    // A turn without a step has no prompt and no point.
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
            // Later shells move a row that belongs to a turn below its prompt, and fold it away with the tool calls.
            location: { kind: 'session' },
            visibility: 'visible',
          }
        : null,
  }
  features.add('conversationEvents', 'conversationEvents', (ctx) => ctx.conversationEvents.register(definition))
  // From dsh 0.1.2, the registry is on this service.
  features.add('conversationEvents', 'uiConversation', (ctx) =>
    (ctx.get('uiConversation') as { events: ClientContext['conversationEvents'] }).events.register(definition),
  )
}

/** Fades everything below the aimed turn's row. Returns a disposer. */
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
