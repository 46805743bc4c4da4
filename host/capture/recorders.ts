import type { Problem } from '../../shared/problem.ts'
import type { Engine } from '../engine/engine.ts'
import type { Header, RunningHere } from '../dsh/harness.ts'
import type { Activity } from '../dsh/listeners.ts'
import type { Evictions } from './evictions.ts'
import type { UnrecordedTools } from './unrecorded-tools.ts'
import type { Leases } from './leases.ts'
import { Recorder, type RecorderEvents } from './recorder.ts'

/**
 * This many idle recorders are kept. A subagent may wake long after its conversation's last turn, and only the recorder
 * knows which turn that was.
 */
const KEPT_AT_REST = 32

const keyOf = ({ id, workspace }: Header): string => `${id}\0${workspace}`

/** What this process knows of a turn's capture, and the store may not. */
export interface TurnState {
  failure?: Problem
  capturing: boolean
  running: boolean
}

/** One recorder for each conversation, kept in step with what runs in this process. */
export class Recorders {
  /** The recorders, in the order of their last use. */
  readonly #recorders = new Map<string, Recorder>()
  readonly #jobs = new Map<string, { activity: Activity; turn: string | undefined }>()

  constructor(
    private readonly engine: Engine,
    private readonly leases: Leases,
    private readonly unrecorded: UnrecordedTools,
    private readonly evictions: Evictions,
    private readonly events: RecorderEvents,
  ) {}

  of(header: Header): Recorder {
    const key = keyOf(header)
    const recorder =
      this.#recorders.get(key) ??
      new Recorder(this.engine, this.unrecorded, this.evictions, header, this.events, () => this.#in(header.workspace))
    this.#recorders.delete(key)
    this.#recorders.set(key, recorder)
    return recorder
  }

  /** Forks share turns, so any recorder may know this one. If it has a point, only its `owner` can have failed it. */
  turnState(key: string, owner?: string): TurnState {
    const state: TurnState = { capturing: false, running: false }
    for (const { session, failures, capturing, runningTurn } of this.#recorders.values()) {
      if (session === (owner ?? session)) state.failure ??= failures.get(key)
      state.capturing ||= capturing.has(key)
      state.running ||= runningTurn === key
    }
    return state
  }

  /** The key of the turn that started a running job, unless that was before the plugin was loaded. */
  turnOfJob(id: string): string | undefined {
    return this.#jobs.get(id)?.turn
  }

  /** Waits for a conversation's pending captures and copies, and for the leases and the eviction that outlast them. */
  async settled(header: Header): Promise<void> {
    await this.#recorders.get(keyOf(header))?.copied()
    await Promise.all([this.leases.released(header.id), this.evictions.settled(header.workspace)])
  }

  /** Brings leases and authors in line with what runs now. */
  sync(running: RunningHere[]): void {
    const { started, ended } = this.leases.changes(running)
    for (const entry of started) {
      this.leases.start(entry)
      if (entry.kind === 'job') {
        const recorder = this.of(entry.root)
        const activity = recorder.begin({ label: entry.label, doubt: 'background' })
        this.#jobs.set(entry.id, { activity, turn: recorder.latestTurn })
      }
    }
    for (const entry of ended) {
      const recorder = this.of(entry.root)
      const job = this.#jobs.get(entry.id)
      this.#jobs.delete(entry.id)
      if (job) recorder.finish(job.activity)
      if (entry.kind === 'agent') recorder.endTurn()
      else recorder.backgroundEnded()
      this.leases.end(entry, recorder.settled())
    }
    for (const { workspace } of [...started, ...ended]) this.events.changed(workspace)
    if (ended.length > 0) this.#forgetOldest(running)
  }

  restored(workspace: string): void {
    for (const recorder of this.#in(workspace)) recorder.restored()
  }

  #forgetOldest(running: RunningHere[]): void {
    const busy = new Set(running.map(({ root }) => keyOf(root)))
    const atRest = [...this.#recorders].filter(([key, recorder]) => !busy.has(key) && recorder.isAtRest)
    for (const [key] of atRest.slice(0, -KEPT_AT_REST)) this.#recorders.delete(key)
  }

  #in(workspace: string): Recorder[] {
    return [...this.#recorders.values()].filter((recorder) => recorder.workspace === workspace)
  }

  /** Ends the open turns, and waits for their captures. */
  async close(): Promise<void> {
    const recorders = [...this.#recorders.values()]
    for (const recorder of recorders) recorder.endTurn()
    await Promise.all(recorders.map((recorder) => recorder.copied()))
    await Promise.all(recorders.map(({ workspace }) => this.evictions.settled(workspace)))
  }
}
