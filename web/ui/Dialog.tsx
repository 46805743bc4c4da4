import type { ComponentChildren, JSX } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { common } from '../text/index.ts'
import { IconButton } from './controls.tsx'
import { ErrorBoundary } from './states.tsx'

export interface DialogProps {
  title: string
  subtitle?: ComponentChildren
  size?: 'small' | 'medium' | 'large'
  locked?: boolean
  onClose(): void
  /** Called on Ctrl+Enter or ⌘Enter, wherever the focus is. */
  onSubmit?(): void
  /** The children are laid out as a column. The classes `dialog-body` and `dialog-actions` give the usual padding. */
  children: ComponentChildren
}

/** A modal that is open for as long as it is rendered, and hands the focus back afterwards. */
export function Dialog({
  title,
  subtitle,
  size = 'small',
  locked,
  onClose,
  onSubmit,
  children,
}: DialogProps): JSX.Element {
  const ref = useRef<HTMLDialogElement>(null)
  const wasClicked = useRef(false)
  useLayoutEffect(() => {
    const dialog = ref.current!
    dialog.showModal()
    // Left alone, the browser focuses Close and its tooltip opens.
    if (!dialog.querySelector('[autofocus]')) dialog.focus()
    return () => dialog.close()
  }, [])

  return (
    <dialog
      ref={ref}
      class={`dialog ${size}`}
      aria-label={title}
      tabIndex={-1}
      onClickCapture={(event) => {
        wasClicked.current ||= event.detail < 2
        if (wasClicked.current) return
        // The rest of the double click that opened the dialog was not aimed at anything in it.
        event.preventDefault()
        event.stopPropagation()
      }}
      onKeyDown={(event) => {
        // The shell listens on the document, where Escape would also close whatever lies underneath.
        event.stopPropagation()
        if (event.key !== 'Enter') return
        // A held key would press the button again, and confirm whatever the dialog has come to show meanwhile.
        if (event.repeat) return event.preventDefault()
        if (onSubmit && (event.ctrlKey || event.metaKey)) {
          event.preventDefault()
          onSubmit()
        }
      }}
      onCancel={(event) => {
        event.preventDefault()
        if (!locked) onClose()
      }}
      // A second Escape closes a dialog even though its `cancel` was prevented.
      onClose={({ currentTarget }) => currentTarget.isConnected && (locked ? currentTarget.showModal() : onClose())}
    >
      <div class="dialog-header">
        <div>
          <h2>{title}</h2>
          {subtitle && <p class="muted truncate">{subtitle}</p>}
        </div>
        <IconButton icon="close" label={common.close} disabled={locked} onClick={onClose} />
      </div>
      <ErrorBoundary>{children}</ErrorBoundary>
    </dialog>
  )
}
