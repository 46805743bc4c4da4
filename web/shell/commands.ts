import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import type {} from '@deepseek-ai/dsh-client-ui-commands/client'
import { pickerOptions, pickedTarget } from '../chat/picker.ts'
import type { Controller } from '../controller.ts'
import { describeRefusal } from '../text/index.ts'

/** Turns a bare `/rewind` into the shell's searchable list, which leads to the preview. Returns a disposer. */
export function addPicker(ctx: ClientContext, app: Controller): () => void {
  return ctx.commandUi.decorate({
    name: 'rewind',
    available: () => true,
    ui: {
      kind: 'popupSelect',
      async options({ sessionId }, signal) {
        const reply = await app.host.call('timeline', { session: sessionId }, signal)
        // The list shows an error's message, with a button to try again.
        if (!reply.ok) throw new Error(describeRefusal(reply.refusal))
        return pickerOptions(reply.value)
      },
      onSelect: ({ id }, { sessionId }) => app.openPreview(sessionId, { kind: 'rewind', target: pickedTarget(id) }),
    },
  })
}

/** A typed `/rewind 2` or `/redo` runs on the host. Only the tab that typed it hears this event, and follows. */
export function followCommands(ctx: ClientContext, app: Controller): void {
  ctx.on('command/executed', async (session, name, outcome) => {
    if (name !== 'rewind' && name !== 'redo') return
    const reply = await app.host.call('lastCommand', { session })
    if (reply.ok && reply.value) app.follow(session, reply.value)
    const purge = await app.host.call('proposedPurge', { session })
    if (purge.ok && purge.value) app.openStore(session, purge.value)
    else if (!(reply.ok && reply.value)) await app.showUnseenAnswer({ session, name, outcome })
  })
}
