import { signal } from '@preact/signals'
import type { WirePath } from '../../shared/files.ts'
import type { Result } from '../../shared/refusal.ts'
import { type Health, QUICKLY_MEASURED_POINTS, type Removal, type Status } from '../../shared/store.ts'
import type { Host } from '../host.ts'
import { Request, unwrap } from '../request.ts'

/** An action removes data, so the user confirms it first. */
export type Action =
  | { kind: 'gc'; all?: boolean }
  | { kind: 'trim' }
  | { kind: 'delete'; targets: { session: string; title: string }[] }
  | { kind: 'deleteStore'; store: string; workspace: string }
  | { kind: 'purge'; path: WirePath }

/** An adjustment loses no data. For a relink, `path` is where the folder was. */
export interface Adjustment {
  kind: 'exclude' | 'lift' | 'relink'
  path: WirePath
  /** After a relink, what the points hold although this folder excludes it. */
  excluded?: WirePath[]
}

export type Check = 'quick' | 'full' | 'repair'

/** The store panel's state. Whatever removes something is tried as a dry run first, and waits to be confirmed. */
export class StoreModel {
  readonly status = new Request<Status>()
  readonly health = new Request<Health & { check: Check }>()
  readonly proposed = signal<Action | undefined>(undefined)
  readonly forecast = new Request<Removal>()
  readonly outcome = new Request<{ action: Action; removal: Removal }>()
  readonly adjusted = new Request<Adjustment | { kind: 'stillExcluded'; path: WirePath; excluded?: never }>()
  /** Two histories cannot be parted again, so a relink waits for the user's answer too. */
  readonly proposedRelink = signal<{ from: string; to: string } | undefined>(undefined)
  readonly repairing = signal(false)

  constructor(
    private readonly host: Host,
    private readonly session: string,
    private readonly onChange: () => void,
  ) {}

  get removing(): boolean {
    return this.outcome.isLoading
  }

  /** Whether the latest check found damage or, before any check, whether the store has a note of damage. */
  get isDamaged(): boolean {
    if (this.health.value && !this.health.value.unchecked) return this.health.value.damaged
    if (this.status.refusal) return this.status.refusal.code === 'store-damaged'
    return this.status.value?.damage !== undefined
  }

  async refresh(): Promise<void> {
    // Shares that are on show stay until the next have been measured.
    const status = this.status.state.peek()
    await this.#readStatus(status?.status === 'ready' ? undefined : QUICKLY_MEASURED_POINTS)
    if (status?.status !== 'ready' && this.status.value?.lacksShares) await this.#readStatus()
  }

  async check(check: Check): Promise<void> {
    if (this.repairing.value) return
    const request = { session: this.session, verify: check === 'full', repair: check === 'repair' }
    this.repairing.value = request.repair
    await this.health.run(async (signal) => ({ ...unwrap(await this.host.call('doctor', request, signal)), check }))
    // A check that a repair has replaced ends while that repair still runs.
    if (!request.repair) return
    this.repairing.value = false
    await this.#changed()
  }

  async adjust(adjustment: Adjustment): Promise<void> {
    const { kind, path } = adjustment
    const session = this.session
    this.outcome.cancel()
    this.proposedRelink.value = undefined
    await this.adjusted.run(async () => {
      if (kind === 'relink')
        return { ...adjustment, ...unwrap(await this.host.call(kind, { session, from: path.path })) }
      if (unwrap(await this.host.call(kind, { session, ...path }))?.stillExcluded)
        return { kind: 'stillExcluded', path }
      return adjustment
    })
    await this.#changed()
  }

  async propose(action: Action): Promise<void> {
    if (this.removing) return
    this.outcome.cancel()
    this.adjusted.cancel()
    this.proposed.value = action
    await this.forecast.run(async (signal) => unwrap(await this.#send(action, true, signal)))
  }

  /** The user cannot confirm while the dry run is under way, nor a purge that would do nothing. */
  get canConfirm(): boolean {
    return this.forecast.value !== undefined && this.forecast.value.pathCount !== 0 && !this.removing
  }

  dismiss(): void {
    if (this.removing) return
    this.proposed.value = undefined
    this.forecast.cancel()
  }

  async confirm(): Promise<void> {
    const action = this.proposed.value
    if (!action || !this.canConfirm) return
    // This request gets no abort signal, since closing the panel must not stop a removal halfway.
    await this.outcome.run(async () => ({ action, removal: unwrap(await this.#send(action, false)) }))
    if (this.outcome.value) {
      this.dismiss()
      this.health.cancel()
    }
    await this.#changed()
  }

  dispose(): void {
    for (const request of [this.status, this.health, this.forecast]) request.cancel()
  }

  #readStatus(maxPoints?: number): Promise<void> {
    const load = async (signal: AbortSignal): Promise<Status> =>
      unwrap(await this.host.call('status', { session: this.session, maxPoints }, signal))
    return this.status.run(load, { keep: true })
  }

  /** Call this after a failure too, because a reply can be lost after the work was done. */
  #changed(): Promise<void> {
    this.onChange()
    return this.refresh()
  }

  #send(action: Action, dryRun: boolean, signal?: AbortSignal): Promise<Result<Removal>> {
    const request = { session: this.session, dryRun }
    switch (action.kind) {
      case 'gc':
        return this.host.call('gc', { ...request, all: action.all }, signal)
      case 'trim':
        return this.host.call('gc', { ...request, olderHalf: true }, signal)
      case 'delete': {
        const [target = '', ...others] = action.targets.map(({ session }) => session)
        return this.host.call('delete', { ...request, target, others }, signal)
      }
      case 'deleteStore':
        return this.host.call('deleteStore', { ...request, store: action.store }, signal)
      case 'purge':
        return this.host.call('purge', { ...request, ...action.path }, signal)
    }
  }
}
