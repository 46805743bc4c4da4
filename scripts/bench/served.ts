import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import type { Calls } from '../../host/engine/protocol.ts'
import { TaskError } from '../tools.ts'

/** Linux counts a process's time in hundredths of a second, whatever its clock is. */
const TICK_MS = 10

interface Request {
  lines: string[]
  end(code: unknown): void
}

/** `filesnap serve` in one workspace. */
export class Served {
  readonly #dir: string
  readonly #child
  readonly #requests = new Map<number, Request>()
  #lastId = 0

  constructor(engine: string, dir: string, store: string, { flags = [] as string[], watcher = true } = {}) {
    this.#dir = dir
    const env = watcher ? process.env : { ...process.env, FILESNAP_NO_WATCHER: '1' }
    this.#child = spawn(engine, ['--data-dir', store, ...flags, 'serve'], {
      cwd: dir,
      env,
      stdio: ['pipe', 'pipe', 'inherit'],
    })
    createInterface(this.#child.stdout).on('line', (line) => this.#receive(line))
    this.#child.on('close', (code, signal) => this.#requests.forEach(({ end }) => end(signal ?? code)))
  }

  /** Returns the lines of the answer. */
  ask(...args: string[]): Promise<string[]> {
    return this.#send({ args })
  }

  async #send(request: object): Promise<string[]> {
    const [id, lines] = [++this.#lastId, [] as string[]]
    const ended = new Promise((end) => this.#requests.set(id, { lines, end }))
    this.#child.stdin.write(`${JSON.stringify({ id, ...request })}\n`)
    const code = await ended
    this.#requests.delete(id)
    if (code !== 0) throw new TaskError(`${JSON.stringify(request)} failed (${code}): ${lines.join('\n')}`)
    return lines
  }

  /** One of the host's private calls. */
  async call<Name extends keyof Calls>(name: Name, request: Calls[Name]['request']): Promise<Calls[Name]['value']> {
    const lines = await this.#send({ call: name, workspace: this.#dir, request })
    return JSON.parse(lines.at(-1) ?? '').value
  }

  /** The processor time of all its threads so far. Linux only. */
  cpuMs(): number {
    const fields = this.#proc('stat').split(') ').at(-1)?.split(' ') ?? []
    return (Number(fields[11]) + Number(fields[12])) * TICK_MS
  }

  /** In MB, from the kernel: `VmHWM` is the peak and `VmRSS` the present. Linux only. */
  memory(field: 'VmHWM' | 'VmRSS'): number {
    return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(this.#proc('status'))?.[1]) / 1000
  }

  /** It lets open requests finish, unless `signal` is given. */
  async stop(signal?: NodeJS.Signals): Promise<void> {
    if (this.#child.exitCode !== null || this.#child.signalCode !== null) return
    if (signal) this.#child.kill(signal)
    else this.#child.stdin.end()
    await once(this.#child, 'close')
  }

  #proc(file: string): string {
    return process.platform === 'linux' ? readFileSync(`/proc/${this.#child.pid}/${file}`, 'utf8') : ''
  }

  #receive(line: string): void {
    const { id, type, code } = JSON.parse(line) as { id: number; type: string; code?: unknown }
    const request = this.#requests.get(id)
    if (type === 'exit') request?.end(code)
    else request?.lines.push(line)
  }
}
