import { wrap } from 'comlink'

/** Functions that a worker offers, by name. */
type Jobs = Record<string, (request: never) => unknown>

const JOB_LIMIT_MS = 30_000

/**
 * Runs a worker's jobs in turn. Jobs wait in this queue and not in the worker, so that a cancelled job never starts.
 */
export class JobQueue<Offered extends Jobs> {
  private running: { worker: Worker; jobs: Jobs } | undefined
  private last: Promise<unknown> = Promise.resolve()

  constructor(private readonly url: string) {}

  run<Name extends keyof Offered & string>(
    name: Name,
    request: Parameters<Offered[Name]>[0],
    signal: AbortSignal,
  ): Promise<ReturnType<Offered[Name]>> {
    const result = this.last.then(() => {
      signal.throwIfAborted()
      return this.send(name, request)
    })
    this.last = result.catch(() => {})
    return result as Promise<ReturnType<Offered[Name]>>
  }

  /** Starts the worker unless it runs. Call this early, to fetch its code ahead of the first job. */
  start(): { worker: Worker; jobs: Jobs } {
    if (!this.running) {
      const worker = new Worker(this.url, { type: 'module' })
      worker.addEventListener('error', () => this.stop())
      this.running = { worker, jobs: wrap<Jobs>(worker) }
    }
    return this.running
  }

  /** Ends the worker. The next job starts a fresh one. */
  private stop(): void {
    this.running?.worker.terminate()
    this.running = undefined
  }

  /** Comlink would wait for ever on a worker that hangs or fails to load. */
  private send(name: string, request: never): Promise<unknown> {
    const { worker, jobs } = this.start()
    const { promise: failure, reject } = Promise.withResolvers<never>()
    const timer = setTimeout(() => {
      this.stop()
      reject(new Error('The worker did not answer.'))
    }, JOB_LIMIT_MS)
    worker.onerror = () => reject(new Error(`Could not load ${this.url}.`))
    return Promise.race([jobs[name]!(request), failure]).finally(() => clearTimeout(timer))
  }
}
