import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { z } from 'zod'
import type { Child } from '../dsh/harness.ts'
import { messageOf, type Refused, refuse } from '../support/refusal.ts'
import { waitFor } from '../support/waiting.ts'
import { SILENT_SECONDS, Watchdog } from './watchdog.ts'

/** The engine reads no longer line, its newline included. */
const MAX_REQUEST_BYTES = 16 * 1024 ** 2

/** The id is missing where the engine could not read a request far enough to find it. */
const Line = z.looseObject({ v: z.literal(1), id: z.unknown().optional(), type: z.string() })
export type Line = z.infer<typeof Line>

export interface Listener {
  line(line: Line): void
  /** The request is over. `failure` is the refusal to give if it had no answer. */
  end(failure: Refused): void
}

export class Connection {
  readonly ended: Promise<void>
  readonly #listeners = new Map<unknown, Listener>()
  readonly #watchdog: Watchdog
  #lastId = 0
  #hasAnswered = false
  #failure: Refused | undefined

  constructor(
    private readonly child: Child,
    cannotStart: (cause: string) => Refused,
    onHung: () => void,
  ) {
    this.#watchdog = new Watchdog(
      () => child.stdin.writable && child.stdin.write('{"ping":true}\n'),
      () => {
        onHung()
        this.#fail(refuse('engine-hung', { seconds: SILENT_SECONDS }))
        child.terminate()
      },
    )
    // A broken pipe means that the process ended, which `done` reports with its cause.
    child.stdin.on('error', () => {})
    const lines = createInterface({ input: child.stdout, crlfDelay: Infinity })
    const drained = once(lines, 'close').catch(() => {})
    lines.on('line', (text) => this.#receive(text))
    this.ended = child.done.then(
      async ({ exitCode, signal }) => {
        await waitFor(drained, AbortSignal.timeout(1000))
        const said = child.stderr().trim().split('\n').slice(-3).join(' ').slice(-500)
        const how = `${signal ?? `exit code ${exitCode}`}${said && `: ${said}`}`
        this.#fail(refuse('engine-stopped', { how }))
      },
      (error: unknown) => this.#fail(cannotStart(messageOf(error))),
    )
  }

  /** Returns a function that cancels the request. */
  request(call: object, listener: Listener): () => void {
    const id = ++this.#lastId
    const line = JSON.stringify({ id, ...call }, wellFormed)
    const failure = this.#failure ?? checkSize(line)
    if (failure) queueMicrotask(() => listener.end(failure))
    else {
      this.#listeners.set(id, listener)
      this.#watchdog.expect(id)
    }
    this.#send(id, line)
    return () => this.#send(id, JSON.stringify({ cancel: id }))
  }

  /** The engine ends when its input does. */
  async close(graceMs: number): Promise<void> {
    this.child.stdin.end()
    await waitFor(this.ended, AbortSignal.timeout(graceMs))
    this.child.terminate()
    await this.ended
  }

  #send(id: number, line: string): void {
    if (this.#listeners.has(id) && this.child.stdin.writable) this.child.stdin.write(`${line}\n`)
  }

  #receive(text: string): void {
    let line: Line
    try {
      line = Line.parse(JSON.parse(text))
    } catch {
      // Every conversation's leases end with the process, so a stray line does not end one that has proved to work.
      if (this.#hasAnswered) return
      this.#fail(refuse('engine-unreadable', { answer: text.slice(0, 200) }))
      return this.child.terminate()
    }
    this.#hasAnswered = true
    this.#watchdog.heard(line.type === 'call.progress' ? undefined : line.id)
    const listener = this.#listeners.get(line.id)
    if (line.type !== 'exit') return listener?.line(line)
    this.#listeners.delete(line.id)
    listener?.end(refuse('engine-silent'))
  }

  #fail(failure: Refused): void {
    this.#failure ??= failure
    this.#watchdog.stop()
    for (const listener of this.#listeners.values()) listener.end(this.#failure)
    this.#listeners.clear()
  }
}

/** Half of a surrogate pair is valid in JavaScript, but not in the engine's JSON. */
const wellFormed = (_key: string, value: unknown): unknown => (typeof value === 'string' ? value.toWellFormed() : value)

function checkSize(line: string): Refused | undefined {
  const bytes = Buffer.byteLength(line)
  if (bytes < MAX_REQUEST_BYTES) return undefined
  return refuse('request-too-large', { bytes, limit: MAX_REQUEST_BYTES })
}
