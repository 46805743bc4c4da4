import type { ReadonlySignal } from '@preact/signals'
import type { PlanRequest } from '../shared/plan.ts'
import type { Refusal, Result } from '../shared/refusal.ts'
import type { Endpoint, Endpoints } from '../shared/rpc.ts'
import type { Progress, Timeline } from '../shared/timeline.ts'
import type { Action } from './store/model.ts'

/** The connection to the plugin's other half, which runs in dsh. */
export interface Host {
  /** A call never throws: a lost connection or an abort comes back as a refusal. */
  call<Name extends Endpoint>(
    endpoint: Name,
    request: Endpoints[Name]['request'] & { session: string },
    signal?: AbortSignal,
  ): Promise<Result<Endpoints[Name]['value']>>
}

export type Loadable<Value> =
  { status: 'loading' } | { status: 'refused'; refusal: Refusal } | { status: 'ready'; value: Value }

/** One conversation's timeline. It follows the host for as long as a component or an effect reads `state`. */
export interface LiveTimeline {
  /** While a long conversation is loading, `latestPart` has its latest turns. */
  state: ReadonlySignal<Loadable<Timeline> & { latestPart?: Timeline }>
  /** How far the running capture or restore has got. */
  progress: ReadonlySignal<Progress | undefined>
  /** Fetches the timeline again now, for example after a refusal. */
  refresh(): void
}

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

/** Everything that a feature may ask of the host, the shell and the other features. */
export interface App {
  host: Host
  carriedAnswer: ReadonlySignal<CarriedAnswer | undefined>
  /** Every caller gets the same model for a conversation. */
  timeline(session: string): LiveTimeline
  /** Shows what a request would change, and lets the user confirm it. Outside changes are kept by default. */
  openPreview(session: string, request: PlanRequest, options?: PreviewOptions): void
  openStore(session: string, proposal?: Action): void
  openSession(session: string): void
  /** Opens a conversation's chat at the prompt of a turn, or at one of its tool calls. */
  showInChat(session: string, turn: number, call?: string): void
  /** Adds text below what the composer holds, for the user to send. */
  addToComposer(session: string, text: string): void
  /** Sends what the composer holds, or else a prompt that only tells the agent to go on. */
  goOn(session: string): void
}

export interface SessionProps {
  app: App
  session: string
}
