import { setTimeout as sleep } from 'node:timers/promises'
import type { Running } from '../../shared/plan.ts'
import type { Address, Engine } from '../engine/engine.ts'
import type { Calls } from '../engine/protocol.ts'
import type { Header, RunningHere } from '../dsh/harness.ts'
import { hasCode } from '../support/refusal.ts'
import { waitFor } from '../support/waiting.ts'

const RETAKE_AFTER_MS = 200
/** How long to wait for the engine before a turn or a conversation goes ahead without it. */
export const PATIENCE_MS = 5000

/** An OS lock in the engine. It is taken again if the engine dies. */
class Lease {
  readonly #released = new AbortController()
  #held: ReturnType<Engine['hold']> | undefined

  constructor(
    private readonly engine: Engine,
    private readonly address: Address,
    private readonly request: Calls['lease']['request'],
  ) {
    this.#keep()
  }

  /** Resolves once the lease is held. After a failure, the next call tries again. */
  async take(): Promise<void> {
    const options = { timeoutMs: Infinity, signal: this.#released.signal }
    await (this.#held ??= this.engine.hold(this.address, 'lease', this.request, options).then(
      (held) => {
        void held.ended.then(async () => {
          this.#held = undefined
          await sleep(RETAKE_AFTER_MS, undefined, { ref: false })
          this.#keep()
        })
        return held
      },
      (error: unknown) => {
        this.#held = undefined
        throw error
      },
    ))
  }

  async release(): Promise<void> {
    this.#released.abort()
    await (await this.#held?.catch(() => undefined))?.release()
  }

  /** A failure is not reported here: its cause also fails the next capture, which warns. */
  #keep(): void {
    if (!this.#released.signal.aborted) this.take().catch(() => {})
  }
}

/** Tells every dsh process what runs in this one, and which conversations it has open. */
export class Leases {
  readonly #running = new Map<string, { runner: RunningHere; lease: Lease }>()
  readonly #releasing = new Map<string, Promise<unknown>>()
  readonly #sessions = new Map<string, Lease>()
  /** The host's own commands, of which dsh knows nothing. Each promise resolves when its command has ended. */
  readonly #own = new Map<RunningHere, Promise<unknown>>()

  constructor(private readonly engine: Engine) {}

  /** What has started or ended since the last call. */
  changes(current: RunningHere[]): { started: RunningHere[]; ended: RunningHere[] } {
    const ids = new Set(current.map(({ id }) => id))
    return {
      started: current.filter(({ id }) => !this.#running.has(id)),
      ended: [...this.#running.values()]
        .map(({ runner }) => runner)
        .filter((runner) => !ids.has(runner.id) && !this.#own.has(runner)),
    }
  }

  start(runner: RunningHere): void {
    const { kind, session, label, root } = runner
    const lease = new Lease(this.engine, root, { lease: 'running', kind, session, label, process: process.pid })
    this.#running.set(runner.id, { runner, lease })
  }

  /** The lease is kept until `captured`. Otherwise that last capture could record what a restore writes. */
  end({ id, session }: RunningHere, captured: Promise<void>): void {
    const lease = this.#running.get(id)?.lease
    this.#running.delete(id)
    const releasing = Promise.allSettled([this.#releasing.get(session), captured.then(() => lease?.release())]).then(
      () => {
        if (this.#releasing.get(session) === releasing) this.#releasing.delete(session)
      },
    )
    this.#releasing.set(session, releasing)
  }

  /** Shows a command of the host's own as running until `ended`, and keeps agents in its workspace waiting. Resolves once no restore is under way. */
  async startOwn(runner: RunningHere, ended: Promise<void>): Promise<void> {
    this.start(runner)
    const released = ended.then(() => {
      this.#own.delete(runner)
      this.end(runner, ended)
    })
    this.#own.set(runner, released)
    await this.#running.get(runner.id)?.lease.take()
  }

  get own(): RunningHere[] {
    return [...this.#own.keys()]
  }

  /** Waits for a restore and its remedies to finish, however long they take, but not for an engine that does not answer. */
  async admit(id: string, signal: AbortSignal): Promise<void> {
    const running = this.#running.get(id)
    if (!running) return
    await this.#awaitRestore(running, signal)
    const own = [...this.#own].filter(([{ workspace }]) => workspace === running.runner.workspace)
    await waitFor(Promise.all(own.map(([, released]) => released)), signal)
  }

  async #awaitRestore(running: { runner: RunningHere; lease: Lease }, signal: AbortSignal): Promise<void> {
    const taken = waitFor(running.lease.take(), signal).then(() => true)
    while (!(await waitFor(taken, AbortSignal.timeout(1000)))) {
      // A lease is slow both behind a restore and in an engine that hangs. Only in the first case does the engine
      // answer another call.
      try {
        await this.engine.call(running.runner.root, 'running', {}, { timeoutMs: PATIENCE_MS, signal })
      } catch {
        return
      }
    }
  }

  /** A restore must not slip in before the leases that a dead engine dropped are back. */
  async renew(): Promise<void> {
    const taken = Promise.allSettled([...this.#running.values()].map(({ lease }) => lease.take()))
    await waitFor(taken, AbortSignal.timeout(PATIENCE_MS))
  }

  /** Resolves when whatever has ended in this conversation has given up its lease. */
  async released(session: string): Promise<void> {
    await this.#releasing.get(session)
  }

  /** The engine's list as a user sees it: each thing once, without what has ended here and only waits for its capture. */
  active(running: Running[]): Running[] {
    const ours = [...this.#running.values()].map(({ runner }) => runner)
    const distinct = new Map(running.map((entry) => [JSON.stringify(entry), entry]))
    return [...distinct.values()].flatMap(({ process: owner, ...entry }) => {
      if (owner !== process.pid) return [{ ...entry, process: owner }]
      const alike = ours.filter(({ session, kind }) => session === entry.session && kind === entry.kind)
      // Two jobs may have one command.
      if (entry.kind === 'job') return alike.filter(({ label }) => label === entry.label).map(() => entry)
      return alike.length > 0 ? [entry] : []
    })
  }

  /**
   * Leases a conversation, or refuses with `session-held` if another process has it open. A failing engine locks nobody
   * out.
   */
  async open({ id, workspace }: Pick<Header, 'id' | 'workspace'>, label: string): Promise<void> {
    const request = { lease: 'session', session: id, label, process: process.pid } as const
    const lease = this.#sessions.get(id) ?? new Lease(this.engine, workspace, request)
    this.#sessions.set(id, lease)
    const taken = lease.take()
    await Promise.race([taken, sleep(PATIENCE_MS, undefined, { ref: false })]).catch((error: unknown) => {
      if (hasCode(error, 'session-held')) throw error
    })
  }

  close(session: string): void {
    void this.#sessions.get(session)?.release()
    this.#sessions.delete(session)
  }
}
