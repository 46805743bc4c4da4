import type { ClientContext } from '@deepseek-ai/dsh-client-runtime/client'
import type { CommandUiSpec } from '@deepseek-ai/dsh-client-ui-commands/client'
import type { App } from '../app.ts'
import { pickerOptions, pickedTarget } from '../chat/picker.ts'
import { common, describeRefusal } from '../text/index.ts'

/** Turns a bare `/rewind` into the shell's searchable list, which leads to the preview. Returns a disposer. */
export function addPicker(ctx: ClientContext, app: App): () => void {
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

/** What dsh's command service has beyond its published types. */
interface CommandRunner {
  runDetached?(command: { name: string }, session: unknown, line: string): void
  popupFor(scope: unknown): { select(index: number): unknown }
}

/**
 * Runs a bare `/redo` at the first Enter. dsh would wait for flags, and without an input hint it would send
 * `/redo --force` to the model. Returns a disposer.
 */
export function runRedoAtOnce(ctx: ClientContext): () => void {
  const commands = ctx.commandUi as unknown as CommandRunner
  const run = (session: unknown): void => commands.runDetached?.({ name: 'redo' }, session, '/redo')
  // dsh 0.1.0 knows no actions and opens a list whatever the kind, so there the list's one row picks itself.
  const list: Omit<CommandUiSpec, 'kind'> = {
    async options({ sessionId }) {
      setTimeout(() => commands.popupFor(ctx.sessions.scope(sessionId)).select(0))
      return [{ id: 'redo', label: common.redo }]
    },
    onSelect: (_, session) => run(session),
  }
  const ui = { ...list, kind: 'action' as CommandUiSpec['kind'], run }
  return ctx.commandUi.decorate({ name: 'redo', available: () => Boolean(commands.runDetached), ui })
}

/** A typed `/rewind 2` or `/redo` runs on the host. Only the tab that typed it hears this event, and follows. */
export function followCommands(ctx: ClientContext, app: App): void {
  ctx.on('command/executed', async (session, name, outcome) => {
    if (name !== 'rewind' && name !== 'redo') return
    const reply = await app.host.call('lastCommand', { session })
    if (reply.ok && reply.value) app.follow(session, reply.value, reply.value.news)
    const purge = await app.host.call('proposedPurge', { session })
    if (purge.ok && purge.value) app.openStore(session, { kind: 'purge', path: purge.value })
    else if (!(reply.ok && reply.value)) await app.showUnseenAnswer({ session, name, outcome })
  })
}
