import { signal, type ReadonlySignal } from '@preact/signals'
import type { Applied, PlanRequest } from '../shared/plan.ts'
import type { App, Host, LiveTimeline, Mode } from './app.ts'
import { createLiveTimeline } from './live-timeline.ts'

export interface Navigation {
  /** Shows a conversation, as soon as the shell knows of it. */
  open(session: string): void
  /** Puts text in a conversation's composer when it is next shown, unless that holds a draft. */
  offerDraft(session: string, text: string): void
}

export interface PreviewOpening {
  kind: 'preview'
  /** Differs each time, so that a dialog that replaces another starts afresh. */
  id: number
  session: string
  request: PlanRequest
  mode?: Mode
}

export type OpenDialog = PreviewOpening | { kind: 'store'; session: string }

/** The state that all islands of one page share. */
export class Controller implements App {
  readonly host: Host
  readonly dialog = signal<OpenDialog | undefined>(undefined)
  /** The first turn that the rewind button under the pointer would take back. */
  readonly aimedTurn = signal<number | undefined>(undefined)
  readonly #navigation: Navigation
  readonly #visible: ReadonlySignal<boolean>
  readonly #timelines = new Map<string, LiveTimeline>()
  #previews = 0

  constructor(host: Host, navigation: Navigation, visible: ReadonlySignal<boolean>) {
    this.host = host
    this.#navigation = navigation
    this.#visible = visible
  }

  timeline(session: string): LiveTimeline {
    const live = this.#timelines.get(session) ?? createLiveTimeline(this.host, session, this.#visible)
    this.#timelines.set(session, live)
    return live
  }

  openPreview(session: string, request: PlanRequest, options?: { mode?: Mode }): void {
    this.aimedTurn.value = undefined
    this.dialog.value = { kind: 'preview', id: ++this.#previews, session, request, mode: options?.mode }
  }

  openStore(session: string): void {
    this.dialog.value = { kind: 'store', session }
  }

  openSession(session: string): void {
    this.#navigation.open(session)
  }

  closeDialog(): void {
    this.dialog.value = undefined
  }

  /** Moves the page to where a restore that was asked for in `from` has led. */
  follow(from: string, { session, prompt }: Applied): void {
    this.timeline(session).refresh()
    if (session === from) return
    if (prompt) this.#navigation.offerDraft(session, prompt)
    this.#navigation.open(session)
  }
}

export interface ControllerProps {
  app: Controller
  session: string
}
