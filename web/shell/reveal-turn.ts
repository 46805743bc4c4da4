// dsh has no call that selects a tab or scrolls the chat, so this does what a user would.
import { common } from '../text/index.ts'

const PAUSE_MS = 100

const pause = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, PAUSE_MS))

/** The chat is the first tab in the strip that holds ours. */
function showChatTab(): void {
  const ours = [...document.querySelectorAll('[role="tab"]')].find((tab) => tab.textContent === common.timeline)
  ours?.closest('[role="tablist"]')?.querySelector<HTMLElement>('[role="tab"]')?.click()
}

/** dsh folds a finished turn's calls away, and unfolds them for the event that a search in the page sends. */
async function revealCall(call: string): Promise<void> {
  const row = (): Element | null => document.querySelector(`[data-chat-call-id="${CSS.escape(call)}"]`)
  for (let fold = row()?.closest('[hidden]'); fold; fold = fold.parentElement?.closest('[hidden]')) {
    fold.dispatchEvent(new Event('beforematch'))
  }
  await pause()
  row()?.scrollIntoView({ block: 'center' })
}

/** Scrolls to a turn's prompt, or to one of its calls, once its conversation is on show, loading earlier turns as far as needed. */
export async function revealTurn(
  { session, turn, call }: { session: string; turn: number; call?: string },
  loadOlder: () => unknown,
  signal: AbortSignal,
): Promise<void> {
  const isOpen = (): boolean => !!document.querySelector(`[data-filesnap-session="${CSS.escape(session)}"]`)
  const row = (): Element | null => document.querySelector(`[data-filesnap-turn="${turn}"]`)
  const goesOn = (): boolean => !signal.aborted && isOpen()

  while (!signal.aborted && !isOpen()) await pause()
  if (goesOn()) showChatTab()
  // Let the chat restore its own scroll position first.
  await pause()
  while (goesOn() && !row()) {
    await loadOlder()
    await pause()
  }
  if (goesOn()) row()?.scrollIntoView({ block: 'start' })
  if (goesOn() && call) await revealCall(call)
}
