import { signal } from '@preact/signals'
import type { Draft, Navigation } from '../app.ts'
import { revealTurn } from './reveal-turn.ts'

interface Store<State> {
  getSnapshot(): State
  subscribe(listener: () => void): () => void
}

export interface NavigationServices {
  sessions: {
    list: Store<{ byId: Record<string, unknown> }>
    /** dsh 0.2 no longer has this method. */
    open?(session: string): void
    binding?(session: string): { session: { loadOlder?(): Promise<void> } } | undefined
  }
  /** This service exists from dsh 0.1.5. */
  uiWorkspace():
    { openSession?(session: string): unknown; unarchiveSession?(session: string): Promise<void> } | undefined
  workspaces(): { list: Store<{ archivedSessionIds?: readonly string[] }> } | undefined
}

/** A fork that is listed later than this is not opened: the user has moved on, and a jump would be a surprise. */
const LISTING_WAIT_MS = 15_000

export class ShellNavigation implements Navigation {
  /**
   * The drafts that wait for a composer, by conversation. Only a component mounted in the composer can fill it on every
   * version of dsh.
   */
  readonly drafts = signal<Readonly<Record<string, Draft | undefined>>>({})
  #stopWaiting: (() => void) | undefined
  #revealing: AbortController | undefined

  constructor(private readonly services: NavigationServices) {}

  get canOpen(): boolean {
    return Boolean(this.services.uiWorkspace()?.openSession ?? this.services.sessions.open)
  }

  open(session: string): void {
    this.dispose()
    const { list } = this.services.sessions
    const sidebar = this.services.workspaces()?.list
    // The shell closes an archived conversation at once, and an earlier attempt is archived.
    const isArchived = (): boolean => sidebar?.getSnapshot().archivedSessionIds?.includes(session) ?? false
    if (isArchived()) this.services.uiWorkspace()?.unarchiveSession?.(session).catch(console.warn)
    // A new fork reaches the list by another connection than the reply that names it, and opening it early throws.
    const openIfListed = (): void => {
      if (!list.getSnapshot().byId[session] || isArchived()) return
      this.#stopWaiting?.()
      const workspace = this.services.uiWorkspace()
      if (workspace?.openSession) workspace.openSession(session)
      else this.services.sessions.open?.(session)
    }
    const subscriptions = [list, sidebar].map((store) => store?.subscribe(openIfListed))
    const timer = setTimeout(() => this.dispose(), LISTING_WAIT_MS)
    this.#stopWaiting = () => {
      for (const unsubscribe of subscriptions) unsubscribe?.()
      clearTimeout(timer)
    }
    openIfListed()
  }

  openTurn(session: string, turn: number, call?: string): void {
    this.open(session)
    this.#revealing = new AbortController()
    const wanted = AbortSignal.any([this.#revealing.signal, AbortSignal.timeout(LISTING_WAIT_MS)])
    void revealTurn(
      { session, turn, call },
      () => this.services.sessions.binding?.(session)?.session.loadOlder?.(),
      wanted,
    )
  }

  offerDraft(session: string, draft: Draft): void {
    this.drafts.value = { ...this.drafts.peek(), [session]: draft }
  }

  takeDraft(session: string): Draft | undefined {
    const { [session]: draft, ...others } = this.drafts.peek()
    if (draft) this.drafts.value = others
    return draft
  }

  dispose(): void {
    this.#stopWaiting?.()
    this.#stopWaiting = undefined
    this.#revealing?.abort()
  }
}
