import type { Engine } from '../engine/engine.ts'
import type { Header, RunningHere } from '../harness.ts'
import type { Gaps } from './gaps.ts'
import type { Leases } from './leases.ts'
import { type Activity, Recorder, type RecorderEvents } from './recorder.ts'

/** What this process knows of a turn's capture, and the store may not. */
export interface TurnState {
  failure?: string
  capturing: boolean
  running: boolean
}

/** One recorder for each conversation, kept in step with what runs in this process. */
export class Recorders {
  readonly #engine: Engine
  readonly #leases: Leases
  readonly #gaps: Gaps
  readonly #events: RecorderEvents
  readonly #recorders = new Map<string, Recorder>()
  readonly #jobs = new Map<string, Activity>()

  constructor(engine: Engine, leases: Leases, gaps: Gaps, events: RecorderEvents) {
    this.#engine = engine
    this.#leases = leases
    this.#gaps = gaps
    this.#events = events
  }

  of(header: Header): Recorder {
    const key = `${header.id}\0${header.workspace}`
    const recorder =
      this.#recorders.get(key) ??
      new Recorder(this.#engine, this.#gaps, header, this.#events, () => this.#in(header.workspace))
    this.#recorders.set(key, recorder)
    return recorder
  }

  /** Forks share turns, so any recorder may know this one. If it has a point, only its `owner` can have failed it. */
  turnState(key: string, owner?: string): TurnState {
    const recorders = [...this.#recorders.values()]
    const failed = recorders.find(({ session, failures }) => failures.has(key) && session === (owner ?? session))
    return {
      failure: failed?.failures.get(key),
      capturing: recorders.some(({ capturing }) => capturing.has(key)),
      running: recorders.some(({ runningTurn }) => runningTurn === key),
    }
  }

  /** Waits for a conversation's pending captures, and for the leases that outlast them. */
  async settled(header: Header): Promise<void> {
    await this.of(header).settled()
    await this.#leases.released(header.id)
  }

  /** Brings leases and authors in line with what runs now. */
  sync(running: RunningHere[]): void {
    const { started, ended } = this.#leases.changes(running)
    for (const entry of started) {
      this.#leases.start(entry)
      if (entry.kind === 'job') {
        this.#jobs.set(entry.id, this.of(entry.root).begin({ label: entry.label, doubt: 'background' }))
      }
    }
    for (const entry of ended) {
      const recorder = this.of(entry.root)
      const job = this.#jobs.get(entry.id)
      this.#jobs.delete(entry.id)
      if (job) recorder.finish(job)
      if (entry.kind === 'agent') recorder.endTurn()
      else recorder.backgroundEnded()
      this.#leases.end(entry, recorder.settled())
    }
    for (const { workspace } of [...started, ...ended]) this.#events.changed(workspace)
  }

  restored(workspace: string): void {
    for (const recorder of this.#in(workspace)) recorder.restored()
  }

  #in(workspace: string): Recorder[] {
    return [...this.#recorders.values()].filter((recorder) => recorder.workspace === workspace)
  }

  /** Ends the open turns, and waits for their captures. */
  async close(): Promise<void> {
    const recorders = [...this.#recorders.values()]
    for (const recorder of recorders) recorder.endTurn()
    await Promise.all(recorders.map((recorder) => recorder.settled()))
  }
}
