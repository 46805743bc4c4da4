import { join } from 'node:path'
import type { Refusal } from '../../shared/refusal.ts'
import type { Progress } from '../../shared/timeline.ts'
import type { Launcher } from '../dsh/harness.ts'
import type { Settings } from '../settings.ts'
import { messageOf, type Refused, refuse, refusedByEngine } from '../support/refusal.ts'
import { waitFor } from '../support/waiting.ts'
import { cannotStart, serveCommand } from './command.ts'
import { Connection } from './connection.ts'
import type { Calls, HeldCall } from './protocol.ts'

/** Whose store a call is for. A conversation finds its own wherever its folder is now, and a path the one that is there. */
export type Address = string | { id: string; workspace: string; parent?: string | undefined }

export interface CallOptions {
  /** In place of the setting. `Infinity` waits for as long as the engine runs. */
  timeoutMs?: number
  signal?: AbortSignal | undefined
  /**
   * For a call that changes the store, whose refusal must mean that it did not. The time limit and the signal then
   * only ask the engine to stop, and its answer says whether it was in time.
   */
  awaitOutcome?: boolean
}

export interface Held<Value> {
  value: Value
  /** Resolves when the lock is gone, because it was released or the engine ended. */
  ended: Promise<void>
  release(): Promise<void>
  /** With `awaitOutcome`: the answer crossed a cancel, so the lock is gone already. */
  cancelledBy?: Refused
}

/** What an answer says of damage, if it is one that looks for any. */
function damageIn(name: keyof Calls, value: unknown): boolean | undefined {
  if (name === 'doctor') return (value as Calls['doctor']['value']).damaged
  if (name === 'timeline') return (value as Calls['timeline']['value']).isDamaged || undefined
  return name === 'status' ? (value as Calls['status']['value']).damage !== undefined : undefined
}

/** The resident engine. It starts with the first call, and again with the first call after it has died. */
export class Engine {
  readonly #progress = new Map<object, { workspace: string; progress: Progress }>()
  readonly #damaged = new Set<string>()
  #connection: Promise<Connection> | undefined
  #closed = false

  constructor(
    private readonly settings: Settings,
    private readonly launcher: Launcher,
  ) {}

  /** Where the user changes the settings that the engine is started with. */
  get settingsFile(): string {
    return join(this.launcher.ownData, 'cordis.patch.yml')
  }

  async call<Name extends Exclude<keyof Calls, HeldCall>>(
    address: Address,
    name: Name,
    request: Calls[Name]['request'],
    options?: CallOptions,
  ): Promise<Calls[Name]['value']> {
    return (await this.#request(address, name, request, options)).value
  }

  hold<Name extends HeldCall>(
    address: Address,
    name: Name,
    request: Calls[Name]['request'],
    options?: CallOptions,
  ): Promise<Held<Calls[Name]['value']>> {
    return this.#request(address, name, request, options)
  }

  /** Of the newest call in this workspace that reports any. */
  progress(workspace: string): Progress | undefined {
    return [...this.#progress.values()].findLast((call) => call.workspace === workspace)?.progress
  }

  /** Whether a call has met damage in this workspace's store, and no check has found it sound since. */
  isDamaged(workspace: string): boolean {
    return this.#damaged.has(workspace)
  }

  async close(): Promise<void> {
    this.#closed = true
    const connection = await this.#connection?.catch(() => undefined)
    await connection?.close(this.settings.graceMs)
  }

  async #request<Name extends keyof Calls>(
    address: Address,
    name: Name,
    request: Calls[Name]['request'],
    { timeoutMs = this.settings.timeoutMs, signal, awaitOutcome }: CallOptions = {},
  ): Promise<Held<Calls[Name]['value']>> {
    const { workspace, id, parent }: Exclude<Address, string> =
      typeof address === 'string' ? { workspace: address, id: '' } : address
    const call = { call: name, workspace, conversation: id || undefined, parent, request }
    const connection = await this.#connect()
    const answer = Promise.withResolvers<Calls[Name]['value']>()
    const ended = Promise.withResolvers<void>()
    let answered = false
    let cancelledBy: Refused | undefined

    const cancel = connection.request(call, {
      line: ({ v: _v, id: _id, type, ...fields }) => {
        const isDamaged =
          type === 'call.done' ? damageIn(name, fields.value) : fields.code === 'store-damaged' || undefined
        if (isDamaged !== undefined) this.#damaged[isDamaged ? 'add' : 'delete'](workspace)
        if (type === 'call.done' || type === 'call.held') answer.resolve(fields.value as Calls[Name]['value'])
        else if (type === 'error')
          answer.reject((fields.code === 'cancelled' && cancelledBy) || refusedByEngine(fields as Refusal))
        else if (type === 'call.progress' && !answered) {
          this.#progress.set(answer, { workspace, progress: fields as unknown as Progress })
        }
      },
      end: (failure) => {
        answer.reject(failure)
        ended.resolve()
      },
    })
    const giveUp = (reason: Refused): void => {
      cancelledBy ??= reason
      cancel()
      if (!awaitOutcome) answer.reject(reason)
    }
    const abort = (): void => giveUp(refuse('cancelled'))
    const late = (): void => giveUp(refuse('timeout', { limit: timeoutMs, call: name }))
    const timer = Number.isFinite(timeoutMs) ? setTimeout(late, timeoutMs) : undefined
    signal?.addEventListener('abort', abort)
    if (signal?.aborted) abort()

    try {
      const release = (): Promise<void> => {
        cancel()
        return waitFor(ended.promise, AbortSignal.timeout(this.settings.timeoutMs))
      }
      return { value: await answer.promise, ended: ended.promise, release, cancelledBy }
    } finally {
      answered = true
      clearTimeout(timer)
      signal?.removeEventListener('abort', abort)
      this.#progress.delete(answer)
    }
  }

  #connect(): Promise<Connection> {
    if (this.#closed) throw refuse('unloading')
    if (this.#connection) return this.#connection
    const missing = (cause: string): Refused => cannotStart(this.settings, cause)
    const forget = (): void => {
      // One that was given up may end long after another has taken its place.
      if (this.#connection === started) this.#connection = undefined
    }
    const started = this.launcher.spawn(serveCommand(this.settings, this.launcher.ownData)).then(
      (child) => {
        child.done.then(forget, forget)
        return new Connection(child, missing, forget)
      },
      (error: unknown) => {
        forget()
        throw missing(messageOf(error))
      },
    )
    this.#connection = started
    return started
  }
}
