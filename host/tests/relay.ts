import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { PassThrough } from 'node:stream'
import type { Child } from '../dsh/harness.ts'

interface Fault {
  call: string
  /** Strike when the answer comes back, and not when the request is sent. */
  onAnswer: boolean
  /** Resolves to whether the line goes on. */
  strike(id: number): Promise<boolean>
}

/** Stands between the host and the real engine, notes the calls, and makes chosen ones go wrong. */
export class Relay {
  /** The names of the calls so far, and `cancel` for each cancel. */
  readonly sent: string[] = []
  /** The size of the latest answer to each call. */
  readonly answerBytes = new Map<string, number>()
  readonly engines: ChildProcess[] = []
  readonly #faults = new Set<Fault>()
  #toHost = new PassThrough()

  async spawn([program, ...args]: string[]): Promise<Child> {
    const engine = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] })
    const [stdin, stdout] = [new PassThrough(), new PassThrough()]
    const names = new Map<number, string>()
    const answers = new Map<number, Promise<unknown>>()
    this.engines.push(engine)
    this.#toHost = stdout
    engine.stdin.on('error', () => {})

    const passes = (id: number, onAnswer: boolean) =>
      [...this.#faults].find((fault) => fault.call === names.get(id) && fault.onAnswer === onAnswer)?.strike(id)
    createInterface({ input: stdin })
      .on('line', async (line) => {
        const { id, call } = JSON.parse(line)
        if (call) names.set(id, call)
        this.sent.push(call ?? 'cancel')
        if ((await passes(id, false)) ?? true) engine.stdin.write(`${line}\n`)
      })
      .on('close', () => engine.stdin.end())
    createInterface({ input: engine.stdout }).on('line', (line) => {
      const { id, type } = JSON.parse(line)
      if (type === 'call.done') this.answerBytes.set(names.get(id), line.length)
      const forward = async () => {
        if (engine.killed) return
        if (type === 'call.progress' || ((await passes(id, true)) ?? true)) stdout.write(`${line}\n`)
      }
      answers.set(id, Promise.resolve(answers.get(id)).then(forward))
    })
    const done = once(engine, 'close').then(async ([exitCode, signal]) => {
      await Promise.all(answers.values())
      stdout.end()
      return { exitCode, signal }
    })
    return { stdin, stdout, done, stderr: () => '', terminate: () => engine.kill() }
  }

  /** Holds the next such call back until `release`. A cancel overtakes it. */
  stall(call: string, { onAnswer = false } = {}) {
    const [struck, released] = [Promise.withResolvers<void>(), Promise.withResolvers<boolean>()]
    this.#once(call, onAnswer, () => (struck.resolve(), released.promise))
    return { struck: struck.promise, release: () => released.resolve(true) }
  }

  /** Kills the engine at the next such call. */
  kill(call: string, { onAnswer = false } = {}): void {
    this.#once(call, onAnswer, async () => !this.engines.at(-1).kill('SIGKILL'))
  }

  /** Refuses these calls as a failing store would, until the returned function is called. */
  refuse(...calls: string[]): () => void {
    const strike = async (id: number) => {
      this.say(JSON.stringify({ v: 1, id, type: 'error', code: 'store-failed', message: 'The store is locked.' }))
      this.say(JSON.stringify({ v: 1, id, type: 'exit', code: 2 }))
      return false
    }
    const faults = calls.map((call) => ({ call, onAnswer: false, strike }))
    for (const fault of faults) this.#faults.add(fault)
    return () => faults.forEach((fault) => this.#faults.delete(fault))
  }

  /** Gives the host a line as if from the engine. */
  say(line: string): void {
    this.#toHost.write(`${line}\n`)
  }

  #once(call: string, onAnswer: boolean, strike: Fault['strike']): void {
    const fault: Fault = { call, onAnswer, strike: (id) => (this.#faults.delete(fault), strike(id)) }
    this.#faults.add(fault)
  }
}
