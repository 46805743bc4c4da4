import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import type { PropsRuntime } from '@deepseek-ai/dsh-client-ui-slots'
import type { PromptImage } from '../../shared/plan.ts'
import { PACKAGE_NAME } from '../../shared/rpc.ts'
import type { React } from './island.ts'
import type { ShellNavigation } from './navigation.ts'

type DockSlot = PropsRuntime<'conversation.input.dock'>
type InputActions = DockSlot['inputActions']

/** What the shell's own paste handler calls. It is not in the service's public type. */
interface DraftImages {
  createDraftImages(files: File[]): { id: Parameters<InputActions['removeImage']>[0] }[]
}

/** Fills the composer of the slot's conversation with the draft that waits for it. */
export function useOfferedDraft(React: React, ctx: ClientContext, navigation: ShellNavigation, slot: DockSlot): void {
  const { sessionId, inputActions } = slot
  const typed = slot.useInput((input) => input.draft)
  React.useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined
    function fill(): void {
      const draft = navigation.takeDraft(sessionId)
      if (!draft || (typed && !draft.append)) return
      inputActions.setDraft(typed ? `${typed}\n\n${draft.text}` : draft.text)
      if (draft.images?.length) attachImages(ctx, inputActions, draft.images)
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

function attachImages(ctx: ClientContext, inputActions: InputActions, images: PromptImage[]): void {
  const files = images.map(({ base64, mediaType, name = 'image' }) => {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))
    return new File([bytes], name, { type: mediaType })
  })
  try {
    const drafts = (ctx.get('conversation') as unknown as DraftImages).createDraftImages(files)
    inputActions.addImages(drafts.map(({ id }) => id))
  } catch (error) {
    // A dsh that attaches images another way still gets the text.
    console.warn(PACKAGE_NAME, 'images', error)
  }
}
