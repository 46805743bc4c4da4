import type { ComponentChildren, JSX } from 'preact'
import { useId, useRef, useState } from 'preact/hooks'
import { Button, IconButton } from './controls.tsx'
import { Icon } from './Icon.tsx'

const GAP = 4

interface MenuProps {
  label: string
  /** Shows the label on the button, in place of three dots. */
  worded?: boolean
  /** `MenuItem`s, with an `<hr />` between groups. */
  children: ComponentChildren
}

/** A button that opens a list of commands. The list is a popover, so nothing clips it and a click elsewhere shuts it. */
export function Menu({ label, worded, children }: MenuProps): JSX.Element {
  const id = useId()
  const anchor = useRef<HTMLSpanElement>(null)
  const list = useRef<HTMLDivElement>(null)
  const [isOpen, setOpen] = useState(false)
  const button = (): HTMLElement => anchor.current!.querySelector('button')!
  const items = (): HTMLElement[] => [...list.current!.querySelectorAll('button')]

  function close(): void {
    list.current!.hidePopover()
    button().focus()
  }

  function press(event: KeyboardEvent): void {
    // Escape would also close the dialog underneath, and a letter would be one of the view's keys.
    event.stopPropagation()
    if (event.key === 'Escape') event.preventDefault()
    if (event.key === 'Escape' || event.key === 'Tab') return close()
    const all = items()
    const index = all.indexOf(event.target as HTMLElement)
    const next = { ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: -1 }[event.key]
    if (next === undefined) return
    event.preventDefault()
    all.at(next % all.length)?.focus()
  }

  const opener = { popoverTarget: id, 'aria-haspopup': 'menu', 'aria-expanded': isOpen } as const
  return (
    <span ref={anchor} class="menu-anchor">
      {worded ? (
        <Button variant="ghost" {...opener}>
          {label}
          <Icon name="down" size={14} />
        </Button>
      ) : (
        <IconButton icon="more" label={label} {...opener} />
      )}
      <div
        ref={list}
        id={id}
        class="menu"
        role="menu"
        aria-label={label}
        popover="auto"
        onBeforeToggle={({ newState, currentTarget }) => {
          setOpen(newState === 'open')
          if (newState === 'open') place(currentTarget, button().getBoundingClientRect())
        }}
        onToggle={({ newState }) => newState === 'open' && items()[0]?.focus()}
        onKeyDown={press}
        // The menu closes before the item acts, so that a dialog which it opens hands the focus back to the button.
        onClickCapture={({ target }) => (target as Element).closest('button:not([aria-disabled="true"])') && close()}
      >
        {children}
      </div>
    </span>
  )
}

/** Opens the list towards the middle of the window, where there is most room. */
function place(list: HTMLElement, { top, right, bottom, left }: DOMRect): void {
  const isLow = top > innerHeight - bottom
  const isRight = left > innerWidth - right
  Object.assign(list.style, {
    top: isLow ? 'auto' : `${bottom + GAP}px`,
    bottom: isLow ? `${innerHeight - top + GAP}px` : 'auto',
    left: isRight ? 'auto' : `${left}px`,
    right: isRight ? `${innerWidth - right}px` : 'auto',
    maxHeight: `${(isLow ? top : innerHeight - bottom) - 2 * GAP}px`,
  })
}

interface MenuItemProps {
  label: string
  /** A line under the label that says what the item does. */
  hint?: string | undefined
  /** The key that does the same while the menu is closed. */
  shortcut?: string
  /** Makes the item a tick, or with `radio` one choice among several. */
  checked?: boolean
  radio?: boolean
  disabled?: boolean
  onSelect(): void
}

export function MenuItem({ label, hint, shortcut, checked, radio, disabled, onSelect }: MenuItemProps): JSX.Element {
  return (
    <button
      type="button"
      role={checked === undefined ? 'menuitem' : radio ? 'menuitemradio' : 'menuitemcheckbox'}
      tabIndex={-1}
      aria-label={label}
      aria-description={hint}
      aria-checked={checked}
      aria-disabled={disabled}
      aria-keyshortcuts={shortcut}
      onClick={() => disabled || onSelect()}
    >
      <span data-hint={hint}>{label}</span>
      {checked && <Icon name="check" size={14} />}
    </button>
  )
}
