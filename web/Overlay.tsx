import type { JSX } from 'preact'
import type { App } from './app.ts'
import { CommandCard } from './chat/CommandCard.tsx'
import { common } from './text/index.ts'
import { Dialog, lazyView } from './ui/index.ts'

export const Preview = lazyView(
  async () => (await import('./preview/PreviewDialog.tsx')).PreviewDialog,
  // This view draws its own dialog, so its placeholder needs a dialog too.
  (placeholder, { app }) => (
    <Dialog title={common.preview} size="large" onClose={() => app.closeDialog()}>
      {placeholder}
    </Dialog>
  ),
)

const StorePanel = lazyView(async () => (await import('./store/StorePanel.tsx')).StorePanel)

/** The page's one dialog. It outlives a switch of conversation. */
export function Overlay({ app }: { app: App }): JSX.Element | null {
  const dialog = app.dialog.value
  if (!dialog) return null
  if (dialog.kind === 'preview') return <Preview key={dialog.id} app={app} opening={dialog} />
  if (dialog.kind === 'answer') {
    return (
      <Dialog title={common.answer} size="medium" onClose={() => app.closeDialog()}>
        <div class="dialog-body">
          <CommandCard app={app} session={dialog.session} name={dialog.name} args={null} outcome={dialog.outcome} />
        </div>
      </Dialog>
    )
  }
  return (
    <Dialog title={common.store} size="medium" onClose={() => app.closeDialog()}>
      <div class="dialog-body">
        <StorePanel app={app} session={dialog.session} proposal={dialog.proposal} />
      </div>
    </Dialog>
  )
}
