import { randomUUID } from 'node:crypto'
import type { ShellFeature } from '../shared/rpc.ts'
import type { Engine } from './engine/engine.ts'
import type { Harness, Header } from './harness.ts'
import { Leases } from './capture/leases.ts'
import { Lineage } from './timeline/families.ts'
import { type Activity, Recorder } from './capture/recorder.ts'
import { messageOf } from './support/refusal.ts'
import type { Settings } from './settings.ts'
import { Pending, waitFor } from './support/waiting.ts'

/** The parts of one loaded plugin, and what it knows that the store does not. */
export class Host {
  readonly settings: Settings
  readonly engine: Engine
  readonly harness: Harness
  readonly leases: Leases
  readonly lineage: Lineage
  readonly restores = new Pending()
  /** As the latest page reported it. */
  shellLacks: ShellFeature[] = []
  readonly #recorders = new Map<string, Recorder>()
  readonly #jobs = new Map<string, Activity>()
  readonly #versions = new Map<string, string>()

  constructor(settings: Settings, engine: Engine, harness: Harness) {
    this.settings = settings
    this.engine = engine
    this.harness = harness
    this.leases = new Leases(engine)
    this.lineage = new Lineage(engine, harness.conversations)
  }

  recorder(header: Header): Recorder {
    const key = `${header.id}\0${header.workspace}`
    const recorder =
      this.#recorders.get(key) ??
      new Recorder(this.engine, header, {
        changed: () => this.touch(header.workspace),
        warn: (message) => this.harness.warn(message),
        turnCaptured: () => this.#evict(header.workspace),
      })
    this.#recorders.set(key, recorder)
    return recorder
  }

  /** The state of a turn's capture in this process. Forks share turns, so any conversation may have made it. */
  turnState(key: string): { failure?: string; capturing: boolean; running: boolean } {
    const recorders = [...this.#recorders.values()]
    return {
      failure: recorders.find(({ failures }) => failures.has(key))?.failures.get(key),
      capturing: recorders.some(({ capturing }) => capturing.has(key)),
      running: recorders.some(({ runningTurn }) => runningTurn === key),
    }
  }

  /** Waits for a conversation's pending captures. */
  async settled(header: Header): Promise<void> {
    await this.recorder(header).settled()
    await this.leases.released(header.id)
  }

  /** Brings leases and authors in line with what runs now. */
  syncWork(): void {
    const { started, ended } = this.leases.changes(this.harness.work())
    for (const work of started) {
      this.leases.start(work)
      if (work.kind === 'job') {
        this.#jobs.set(work.id, this.recorder(work.root).begin({ label: work.label, doubt: 'background' }))
      }
    }
    for (const work of ended) {
      const recorder = this.recorder(work.root)
      const job = this.#jobs.get(work.id)
      this.#jobs.delete(work.id)
      if (job) recorder.finish(job)
      if (work.kind === 'agent') recorder.endTurn()
      else recorder.workEnded()
      this.leases.end(work, recorder.settled())
    }
    for (const { workspace } of [...started, ...ended]) this.touch(workspace)
  }

  /** Says that a workspace's timelines have changed in a way that the store does not see. */
  touch(workspace: string): void {
    this.#versions.set(workspace, randomUUID())
  }

  version(workspace: string): string {
    return this.#versions.get(workspace) ?? ''
  }

  /** A restore is always finished. Captures get the grace period. */
  async close(): Promise<void> {
    const recorders = [...this.#recorders.values()]
    for (const recorder of recorders) recorder.endTurn()
    const captured = Promise.all(recorders.map((recorder) => recorder.settled()))
    await Promise.all([this.restores.settled(), waitFor(captured, AbortSignal.timeout(this.settings.graceMs))])
    await this.engine.close()
  }

  async #evict(workspace: string): Promise<void> {
    if (this.settings.maxStoreBytes === undefined) return
    try {
      await this.lineage.registerHolders(workspace)
      await this.engine.call(workspace, 'evict', {})
    } catch (error) {
      this.harness.warn(`The store could not be brought within "maxStoreBytes". ${messageOf(error)}`)
    }
  }
}
