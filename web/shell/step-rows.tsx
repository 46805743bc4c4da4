// dsh has no slot in the rows of tool calls and steering messages, so one button of ours moves into whichever of them
// the pointer or the focus is in. There it also follows the row's own controls in the tab order.
import { type JSX, render } from 'preact'
import { useEffect } from 'preact/hooks'
import type { SessionProps } from '../app.ts'
import { StepButton } from '../chat/StepButton.tsx'
import { ErrorBoundary } from '../ui/index.ts'
import { sharedSheet } from '../ui/styles.ts'

const CALL = 'data-chat-call-id'
const STEERING = '[data-chat-flow-kind="steering"]'
/** The shell's key for a message is this, followed by the message's id. */
const MESSAGE_KEY = /^\d+:input-message/
const SEAT = 'data-filesnap-step'

/** Below a message, the button keeps clear of the shell's time and Copy button. */
const STYLE = `
[${CALL}]:has(> [${SEAT}]), ${STEERING}:has(> [${SEAT}]) { position: relative }
[${SEAT}] { position: absolute; top: 0; right: 0; z-index: 1 }
${STEERING} > [${SEAT}] { top: auto; right: 150px; bottom: 2px }
:not(:hover, :focus-within) > [${SEAT}] { opacity: 0 }`

/** The row that an element is in, with the id of its call or message. A call made by another goes with that one. */
function rowOf(element: Element): { row: Element; id: string } | undefined {
  const item = element.closest('[data-chat-flow-kind]')
  if (item?.matches(STEERING)) {
    return { row: item, id: item.getAttribute('data-chat-flow-key')?.replace(MESSAGE_KEY, '') ?? '' }
  }
  const row = item?.querySelector(`[${CALL}]`)
  return row ? { row, id: row.getAttribute(CALL)! } : undefined
}

/** Offers Rewind in the rows of the conversation's steps, for as long as it is mounted. It draws nothing itself. */
export function StepRows({ app, session }: SessionProps): JSX.Element | null {
  useEffect(() => {
    const style = document.head.appendChild(document.createElement('style'))
    style.textContent = STYLE
    const seat = document.createElement('div')
    seat.setAttribute(SEAT, '')
    const root = seat.attachShadow({ mode: 'open' })
    root.adoptedStyleSheets = [sharedSheet()]

    function follow({ target }: Event): void {
      const found = target instanceof Element ? rowOf(target) : undefined
      if (!found || found.row === seat.parentElement) return
      found.row.append(seat)
      const button = <StepButton app={app} session={session} id={found.id} />
      render(<ErrorBoundary quiet>{button}</ErrorBoundary>, root)
    }
    const listening = new AbortController()
    for (const type of ['pointerover', 'focusin']) document.addEventListener(type, follow, { signal: listening.signal })
    return () => {
      listening.abort()
      render(null, root)
      seat.remove()
      style.remove()
    }
  }, [app, session])
  return null
}
