import { signal, type ReadonlySignal } from '@preact/signals'
import type { Applied, PlanRequest, PromptAttachment } from '../shared/plan.ts'
import { GOING_ON } from '../shared/text/going-on.ts'
import type { Host } from './host.ts'
import { createLiveTimeline, type LiveTimeline } from './live-timeline.ts'
import type { Action } from './store/model.ts'
import { locale } from './text/index.ts'

/** What a rewind takes back. */
export type Mode = 'both' | 'files' | 'conversation'

export interface PreviewOptions {
  mode?: Mode
  /** Send the rewound prompt again. */
  retry?: boolean
  /** Start with the Git repository ticked, if the plan offers it. */
  withRepository?: boolean
}

/** What no banner says of a typed command that moved the page, and so left its card behind. */
export interface CarriedAnswer {
  /** The id of the restore that it reports. */
  restore: string
  text: string
}

export interface Draft {
  text: string
  attachments?: PromptAttachment[]
  /**
   * Add the draft below the composer's text. Without this, a composer that has text keeps it and the draft is dropped.
   */
  append?: boolean
  /** Then send what the composer holds. */
  send?: boolean
}

export interface Navigation {
  open(session: string): void
  /** Shows a conversation's chat at the prompt of a turn. */
  openTurn(session: string, turn: number, call?: string): void
  /** Fills a conversation's composer when it is next shown. */
  offerDraft(session: string, draft: Draft): void
}

export interface PreviewOpening extends PreviewOptions {
  kind: 'preview'
  /** Each opening has a new id, so that a dialog that replaces another starts afresh. */
  id: number
  session: string
  request: PlanRequest
}

export interface AnswerOpening {
  kind: 'answer'
  session: string
  name: string
  outcome: { kind: 'success' | 'error'; text?: string }
}

export type OpenDialog = PreviewOpening | { kind: 'store'; session: string; proposal?: Action } | AnswerOpening

/** The state that all islands of one page share, and all that a feature may ask of the shell and the other features. */
export class App {
  readonly dialog = signal<OpenDialog | undefined>(undefined)
  /** The first turn that the rewind button under the pointer would take back. */
  readonly aimedTurn = signal<number | undefined>(undefined)
  readonly carriedAnswer = signal<CarriedAnswer | undefined>(undefined)
  readonly #timelines = new Map<string, LiveTimeline>()
  #previews = 0

  constructor(
    readonly host: Host,
    private readonly navigation: Navigation,
    private readonly visible: ReadonlySignal<boolean>,
  ) {}

  /** Every caller gets the same model for a conversation. */
  timeline(session: string): LiveTimeline {
    const live = this.#timelines.get(session) ?? createLiveTimeline(this.host, session, this.visible)
    this.#timelines.set(session, live)
    return live
  }

  refreshTimelines(): void {
    for (const live of this.#timelines.values()) live.refresh()
  }

  /** Shows what a request would change, and lets the user confirm it. Outside changes are kept by default. */
  openPreview(session: string, request: PlanRequest, options?: PreviewOptions): void {
    this.aimedTurn.value = undefined
    this.dialog.value = { kind: 'preview', id: ++this.#previews, session, request, ...options }
  }

  /** With a proposal, the panel opens by asking about it. */
  openStore(session: string, proposal?: Action): void {
    this.dialog.value = { kind: 'store', session, proposal }
  }

  /** The shell shows no chat before the first turn, and so no command's card. Then a dialog shows the answer. */
  async showUnseenAnswer(answer: Omit<AnswerOpening, 'kind'>): Promise<void> {
    const reply = await this.host.call('timeline', { session: answer.session })
    this.timeline(answer.session).refresh()
    if (reply.ok && reply.value.turns.length === 0) this.dialog.value ??= { kind: 'answer', ...answer }
  }

  openSession(session: string): void {
    this.navigation.open(session)
  }

  closeDialog(): void {
    this.dialog.value = undefined
  }

  /** Opens a conversation's chat at the prompt of a turn, or at one of its tool calls. */
  showInChat(session: string, turn: number, call?: string): void {
    this.navigation.openTurn(session, turn, call)
  }

  /** Adds text below what the composer holds, for the user to send. */
  addToComposer(session: string, text: string): void {
    this.navigation.offerDraft(session, { text, append: true })
  }

  /** Sends what the composer holds, or else a prompt that only tells the agent to go on. */
  goOn(session: string): void {
    this.navigation.offerDraft(session, { text: GOING_ON[locale.peek()].goOn, send: true })
  }

  /** Moves the page to where a restore that was asked for in `from` has led, with the `news` of a typed one. */
  follow(from: string, applied: Applied, news: string[] = []): void {
    const { session } = applied
    this.timeline(session).refresh()
    if (session === from) return
    this.carriedAnswer.value = news.length > 0 ? { restore: applied.restore.id, text: news.join('\n') } : undefined
    if (!applied.retried) void this.#offerPrompt(applied)
    this.navigation.open(session)
  }

  async #offerPrompt({ session, prompt = '', attachments: source }: Applied): Promise<void> {
    const reply = source && (await this.host.call('promptAttachments', source))
    // Attachments that cannot be fetched are no reason to withhold the text.
    const attachments = reply?.ok ? reply.value : []
    if (prompt || attachments.length > 0) this.navigation.offerDraft(session, { text: prompt, attachments })
  }
}

export interface SessionProps {
  app: App
  session: string
}
