import type { Bisection, BisectRequest, Trial } from '../../shared/bisect.ts'
import { excerpt } from '../../shared/text/format.ts'
import type { Harness, Header } from '../dsh/harness.ts'
import type { UnrecordedTools } from '../capture/unrecorded-tools.ts'
import type { Revisions } from '../timeline/revisions.ts'
import { attempt, messageOf, Refused, refuse } from '../support/refusal.ts'
import { Pending, waitFor } from '../support/waiting.ts'
import { type LineSources, readLine } from './line.ts'
import { BisectRun } from './run.ts'
import { sweepScratch } from './scratch.ts'

const LONG_POLL_MS = 25_000

export interface Following {
  /** Cancels the search. */
  signal?: AbortSignal | undefined
  /** Hears of each run of the command when it has ended. */
  onTrial?: ((trial: Trial) => void) | undefined
}

/** Each conversation's latest bisection in this process. */
export class Bisections {
  readonly #runs = new Map<string, BisectRun>()
  readonly #sweeps = new Pending()

  constructor(
    private readonly sources: LineSources,
    private readonly harness: Harness,
    private readonly unrecorded: UnrecordedTools,
    private readonly revisions: Revisions,
  ) {
    this.#sweep()
  }

  async start(header: Header, request: BisectRequest): Promise<BisectRun> {
    await this.harness.shell.check(header.id)
    await this.unrecorded.record(header.workspace)
    const line = await readLine(this.sources, await this.harness.conversations.read(header.id), request.good)
    const earlier = this.#runs.get(header.id)?.value
    if (earlier?.outcome === 'running') throw refuse('search-running', { command: excerpt(earlier.command) })
    this.#sweep()
    const run = new BisectRun(this.sources.engine, this.harness, header, request, line)
    this.#runs.set(header.id, run)
    // An open Timeline learns from this that a search was typed.
    this.revisions.touch(header.workspace)
    return run
  }

  /** Starts a search and waits for its end. A search that is cancelled or cannot go on gives a refusal. */
  async complete(header: Header, request: BisectRequest, { signal, onTrial }: Following = {}): Promise<Bisection> {
    const run = await this.start(header, request)
    let told = 0
    do {
      await waitFor(Promise.race([run.changed, run.ended]), signal)
      if (signal?.aborted) await run.cancel()
      const judged = run.value.trials.filter(({ verdict }) => verdict)
      // A listener that throws must not leave the search running unattended.
      for (const trial of judged.slice(told)) void attempt(async () => onTrial?.(trial))
      told = judged.length
    } while (run.value.outcome === 'running')
    if (run.value.refusal) throw new Refused(run.value.refusal)
    if (run.value.outcome === 'cancelled') throw refuse('search-cancelled')
    return run.value
  }

  async read({ id }: Header, known: number | undefined, signal?: AbortSignal): Promise<Bisection | null> {
    const run = this.#runs.get(id)
    if (run?.value.outcome === 'running' && run.value.revision === known) {
      await waitFor(run.changed, signal, AbortSignal.timeout(LONG_POLL_MS))
    }
    return this.#runs.get(id)?.value ?? null
  }

  async end({ id }: Header, forget?: boolean): Promise<Bisection | null> {
    const run = this.#runs.get(id)
    await run?.cancel()
    if (forget && this.#runs.get(id) === run) this.#runs.delete(id)
    return this.#runs.get(id)?.value ?? null
  }

  /** Call this after a purge, since a search's copy and its output may hold what was purged. */
  async forgetAllIn(workspace: string): Promise<void> {
    const headers = [...this.#runs.values()]
      .map(({ header }) => header)
      .filter((header) => header.workspace === workspace)
    await Promise.all(headers.map((header) => this.end(header, true)))
    if (headers.length > 0) this.revisions.touch(workspace)
  }

  async close(): Promise<void> {
    const runs = [...this.#runs.values()]
    // A page that follows a search must not hear that it was cancelled, as if by the user.
    this.#runs.clear()
    await Promise.all([this.#sweeps.settled(), ...runs.map((run) => run.cancel())])
  }

  #sweep(): void {
    const warn = (error: unknown): void => this.harness.warn(`A bisect's old copy stays: ${messageOf(error)}`)
    void this.#sweeps.add(sweepScratch().catch(warn))
  }
}
