import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import type { PropsRuntime } from '@deepseek-ai/dsh-client-ui-slots'
import type { PromptAttachment } from '../../shared/plan.ts'
import { fromBase64 } from '../base64.ts'
import { text } from '../chat/text.ts'
import type { React } from './island.ts'
import type { ShellNavigation } from './navigation.ts'

type DockSlot = PropsRuntime<'conversation.input.dock'>
type InputActions = DockSlot['inputActions']

type Drafts = { id: Parameters<InputActions['removeImage']>[0] }[]

/** The methods that the shell's own paste handler calls. They are not in the service's public type. */
type Conversation = ClientContext['conversation'] &
  ({ createDrafts(session: string, files: File[]): Drafts } | { createDraftImages(files: File[]): Drafts })

/** dsh 0.1.5 added `addAttachments`, together with `createDrafts`. */
type LaterInputActions = InputActions & { addAttachments: InputActions['addImages'] }

/** Fills the composer of the slot's conversation with the draft that waits for it. */
export function useOfferedDraft(React: React, ctx: ClientContext, navigation: ShellNavigation, slot: DockSlot): void {
  const { sessionId, inputActions } = slot
  const typed = slot.useInput((input) => input.draft)
  React.useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined
    function fill(): void {
      const draft = navigation.takeDraft(sessionId)
      if (draft && (!typed || draft.append)) {
        inputActions.setDraft(typed ? `${typed}\n\n${draft.text}` : draft.text)
        if (draft.attachments?.length) attach(ctx, slot, draft.attachments)
      }
      if (draft?.send) inputActions.submit()
    }
    const unsubscribe = navigation.drafts.subscribe((drafts) => {
      clearTimeout(timer)
      // The shell loads a saved draft, and starts saving new ones, only after the conversation has mounted.
      if (drafts[sessionId]) timer = setTimeout(fill, 30)
    })
    return () => {
      unsubscribe()
      clearTimeout(timer)
    }
  }, [navigation, sessionId, inputActions, typed])
}

function attach(ctx: ClientContext, { sessionId, inputActions }: DockSlot, attachments: PromptAttachment[]): void {
  const conversation = ctx.get('conversation') as Conversation
  const files = attachments.flatMap(({ base64, mediaType, name }) =>
    base64 === undefined ? [] : new File([fromBase64(base64)], name, { type: mediaType }),
  )
  if ('createDrafts' in conversation) {
    const actions = inputActions as LaterInputActions
    actions.addAttachments(conversation.createDrafts(sessionId, files).map(({ id }) => id))
  } else inputActions.addImages(conversation.createDraftImages(files).map(({ id }) => id))

  const missing = attachments.filter(({ base64 }) => base64 === undefined).map(({ name }) => name)
  const scope = missing.length > 0 && ctx.sessions.scope(sessionId)
  if (scope) conversation.input.for(scope).notify('error', text.notAttached(missing))
}
