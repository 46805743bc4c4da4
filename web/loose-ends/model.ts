import { signal } from '@preact/signals'
import type { Refusal } from '../../shared/refusal.ts'
import type { LooseEnd, RemedyEndpoints, RemedyStep } from '../../shared/remedies.ts'
import type { Host } from '../host.ts'

const WHILE_RUNNING_MS = 400

type Unsettled = RemedyEndpoints['looseEnds']['value']

/** A loose end, a remedy, or both. */
export interface Row {
  end?: LooseEnd
  step?: RemedyStep | undefined
}

/**
 * `isLater`: the user has gone on since the restore, and the next turn may have committed or switched. A success shows
 * until a turn starts after it.
 */
export function rowsOf({ looseEnds, run }: Unsettled, isLater: boolean, lastTurnAt: number): Row[] {
  const steps = run?.steps ?? []
  const rows = looseEnds
    // The restore's own banner has a repository that is gone, with the way to get it back.
    .filter((end) => !(end.kind === 'git' && end.path === '.' && end.head?.to.state === 'none'))
    .map((end) => ({ end, step: steps.find(({ line, state }) => line === end.remedy?.line && state !== 'done') }))
    .filter(({ end, step }) => !isLater || step || end.kind === 'packages' || end.kind === 'job')
  // A remedy that fails halfway may leave its loose end with another command, and the failure still has to show.
  const isShown = ({ state }: RemedyStep): boolean =>
    state === 'running' ||
    state === 'waiting' ||
    (state === 'failed' && rows.length > 0) ||
    (state === 'done' && lastTurnAt < (run?.endedAt ?? Infinity))
  const apart = steps.filter((step) => isShown(step) && !rows.some((row) => row.step === step))
  return [...rows, ...apart.map((step) => ({ step }))]
}

/** The loose ends of a conversation's latest restore, and the remedies that run. */
export class LooseEndsModel {
  readonly unsettled = signal<Unsettled>({ looseEnds: [] })
  /** Why the last click started nothing. */
  readonly refusal = signal<Refusal | undefined>(undefined)
  #reading = new AbortController()

  constructor(
    private readonly host: Host,
    private readonly session: string,
  ) {}

  /** Reads once, and then for as long as a remedy runs. */
  async refresh(): Promise<void> {
    this.dispose()
    const { signal } = (this.#reading = new AbortController())
    while (!signal.aborted) {
      const reply = await this.host.call('looseEnds', { session: this.session }, signal)
      if (signal.aborted) return
      if (reply.ok) this.unsettled.value = reply.value
      if (!this.unsettled.peek().run?.isRunning) return
      await new Promise((resolve) => setTimeout(resolve, WHILE_RUNNING_MS))
    }
  }

  async run(line: string): Promise<void> {
    const reply = await this.host.call('remedy', { session: this.session, remedies: [line] })
    this.refusal.value = reply.ok ? undefined : reply.refusal
    await this.refresh()
  }

  async cancel(): Promise<void> {
    await this.host.call('cancelRemedies', { session: this.session })
    await this.refresh()
  }

  dispose(): void {
    this.#reading.abort()
  }
}
