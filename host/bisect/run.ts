// One bisection, as those who follow it see it.
import { randomUUID } from 'node:crypto'
import type { Bisection, BisectRequest } from '../../shared/bisect.ts'
import type { Harness, Header } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import { attempt, messageOf } from '../support/refusal.ts'
import { Copy } from './copy.ts'
import { type Compare, MAX_FILES } from './culprit.ts'
import { Inquiry } from './inquiry.ts'
import type { Line } from './line.ts'
import { removeScratch } from './scratch.ts'
import { Trials } from './trials.ts'

export class BisectRun {
  /** This value is replaced on every change, and never altered. */
  value: Bisection
  /** Resolves when the value is final and the copy is gone. It never rejects. */
  readonly ended: Promise<void>
  readonly #abort = new AbortController()
  #changed = Promise.withResolvers<void>()

  constructor(
    private readonly engine: Engine,
    private readonly harness: Harness,
    readonly header: Header,
    request: BisectRequest,
    line: Line,
  ) {
    const { command, ...choices } = request
    const nothingYet = { trials: [], lent: [], carried: [], carriedCount: 0, revision: 0 }
    this.value = { id: randomUUID(), command, choices, outcome: 'running', ...nothingYet }
    this.ended = this.#run(request, line)
  }

  get changed(): Promise<void> {
    return this.#changed.promise
  }

  cancel(): Promise<void> {
    this.#abort.abort()
    return this.ended
  }

  #update(change: Partial<Bisection>): void {
    this.value = { ...this.value, ...change, revision: this.value.revision + 1 }
    this.#changed.resolve()
    this.#changed = Promise.withResolvers()
  }

  async #run(request: BisectRequest, line: Line): Promise<void> {
    const { header } = this
    const { signal } = this.#abort
    const copy = new Copy(this.engine, this.harness.shell, header, request, signal)
    const trials: Trials = new Trials(copy, () => this.#update({ trials: trials.list, lent: trials.lent }))
    const compare: Compare = async (from, to, session = header.id) =>
      (await this.engine.call(header, 'compare', { session, from: from.moment.point, to: to.moment.point }, { signal }))
        .files
    const result = await attempt(() => new Inquiry(request, line, copy, trials, header.id, compare).answer())
    if (copy.scratch) {
      await removeScratch(copy.scratch).catch((error: unknown) => {
        this.harness.warn(`Delete ${copy.scratch} yourself. It could not be removed: ${messageOf(error)}`)
      })
    }
    const carried = [...new Set(trials.all.flatMap((tried) => tried.carried))].sort()
    if (result.ok) this.#update({ ...result.value, carried: carried.slice(0, MAX_FILES), carriedCount: carried.length })
    else this.#update(signal.aborted ? { outcome: 'cancelled' } : { outcome: 'error', refusal: result.refusal })
  }
}
