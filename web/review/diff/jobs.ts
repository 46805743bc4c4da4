/** Functions that a worker offers, by name. */
export type Jobs = Record<string, (request: never) => unknown>

type Reply = { value: unknown } | { error: string }

/** The worker's side. */
export function serveJobs(jobs: Jobs): void {
  self.onmessage = ({ data }: MessageEvent<{ name: string; request: never }>) => {
    try {
      self.postMessage({ value: jobs[data.name]!(data.request) } satisfies Reply)
    } catch (error) {
      self.postMessage({ error: String(error) } satisfies Reply)
    }
  }
}

const JOB_LIMIT_MS = 30_000

/** The page's side. Jobs wait here, not in the worker, so that those nobody wants any more are never started. */
export class JobQueue<Offered extends Jobs> {
  private readonly url: string
  private worker: Worker | undefined
  private last: Promise<unknown> = Promise.resolve()

  constructor(url: string) {
    this.url = url
  }

  /** Fetches the worker's code ahead of its first job. */
  warmUp(): void {
    this.start()
  }

  run<Name extends keyof Offered>(
    name: Name,
    request: Parameters<Offered[Name]>[0],
    signal: AbortSignal,
  ): Promise<ReturnType<Offered[Name]>> {
    const result = this.last.then(() => {
      signal.throwIfAborted()
      return this.send({ name, request })
    })
    this.last = result.catch(() => {})
    return result as Promise<ReturnType<Offered[Name]>>
  }

  private start(): Worker {
    if (!this.worker) {
      this.worker = new Worker(this.url, { type: 'module' })
      this.worker.addEventListener('error', () => this.stop())
    }
    return this.worker
  }

  /** The next job starts a fresh worker. */
  private stop(): void {
    this.worker?.terminate()
    this.worker = undefined
  }

  private send(message: object): Promise<unknown> {
    const worker = this.start()
    const { promise, resolve, reject } = Promise.withResolvers<unknown>()
    const timer = setTimeout(() => {
      this.stop()
      reject(new Error('The worker did not answer.'))
    }, JOB_LIMIT_MS)
    worker.onmessage = ({ data }: MessageEvent<Reply>) =>
      'error' in data ? reject(new Error(data.error)) : resolve(data.value)
    worker.onerror = () => reject(new Error(`Could not load ${this.url}.`))
    worker.postMessage(message)
    return promise.finally(() => clearTimeout(timer))
  }
}
