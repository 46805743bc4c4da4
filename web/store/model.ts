import { signal } from '@preact/signals'
import type { WirePath } from '../../shared/files.ts'
import type { Result } from '../../shared/refusal.ts'
import type { Health, Removal, Status } from '../../shared/store.ts'
import type { Host } from '../app.ts'
import { Request, unwrap } from '../request.ts'

export type Action =
  { kind: 'gc' } | { kind: 'delete'; target: string; title: string } | { kind: 'purge'; path: WirePath }

/** The store panel's state. Whatever removes something is tried as a dry run first, and waits to be confirmed. */
export class StoreModel {
  readonly status = new Request<Status>()
  readonly health = new Request<Health & { verified: boolean }>()
  /** The action that waits for the user's answer. */
  readonly proposed = signal<Action | undefined>(undefined)
  /** What the proposed action would remove. */
  readonly forecast = new Request<Removal>()
  /** The result of the action that was confirmed last. */
  readonly outcome = new Request<{ action: Action; removal: Removal }>()
  readonly #host: Host
  readonly #session: string
  readonly #onChange: () => void

  constructor(host: Host, session: string, onChange: () => void) {
    this.#host = host
    this.#session = session
    this.#onChange = onChange
  }

  get removing(): boolean {
    return this.outcome.state.value?.status === 'loading'
  }

  refresh(): Promise<void> {
    const load = async (signal: AbortSignal): Promise<Status> =>
      unwrap(await this.#host.call('status', { session: this.#session }, signal))
    return this.status.run(load, { keep: true })
  }

  /** `verify` also reads back all stored content. */
  check(verify: boolean): Promise<void> {
    return this.health.run(async (signal) => ({
      ...unwrap(await this.#host.call('doctor', { session: this.#session, verify }, signal)),
      verified: verify,
    }))
  }

  async propose(action: Action): Promise<void> {
    if (this.removing) return
    this.outcome.cancel()
    this.proposed.value = action
    await this.forecast.run(async (signal) => unwrap(await this.#send(action, true, signal)))
  }

  dismiss(): void {
    if (this.removing) return
    this.proposed.value = undefined
    this.forecast.cancel()
  }

  async confirm(): Promise<void> {
    const action = this.proposed.value
    if (!action || !this.forecast.value || this.removing) return
    // No signal: closing the panel must not stop a removal halfway.
    await this.outcome.run(async () => ({ action, removal: unwrap(await this.#send(action, false)) }))
    if (this.outcome.value) {
      this.dismiss()
      this.health.cancel()
    }
    // A reply can be lost after the work was done, so a failure refreshes too.
    this.#onChange()
    await this.refresh()
  }

  dispose(): void {
    for (const request of [this.status, this.health, this.forecast]) request.cancel()
  }

  #send(action: Action, dryRun: boolean, signal?: AbortSignal): Promise<Result<Removal>> {
    const request = { session: this.#session, dryRun }
    switch (action.kind) {
      case 'gc':
        return this.#host.call('gc', request, signal)
      case 'delete':
        return this.#host.call('delete', { ...request, target: action.target }, signal)
      case 'purge':
        return this.#host.call('purge', { ...request, ...action.path }, signal)
    }
  }
}
