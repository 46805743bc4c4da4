// One bisection: both ends, then the turns, then the steps of the turn that is left.
import { randomUUID } from 'node:crypto'
import { basename, join } from 'node:path'
import { type Bisection, type Culprit, SKIP_EXIT_CODE, type Trial, type Verdict } from '../../shared/bisect.ts'
import { type FileChange, isNotOurs } from '../../shared/files.ts'
import { excerpt } from '../../shared/text/format.ts'
import type { Harness, Header } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import { withOutput } from '../support/output.ts'
import { attempt, messageOf } from '../support/refusal.ts'
import { PROMPT_LENGTH } from '../timeline/subjects.ts'
import type { State } from './line.ts'
import { createScratch, removeScratch } from './scratch.ts'
import { type Bounds, firstJudged, narrow } from './search.ts'

const MAX_FILES = 50

export class BisectRun {
  /** This value is replaced on every change, and never altered. */
  value: Bisection
  /** Resolves when the value is final and the copy is gone. It never rejects. */
  readonly ended: Promise<void>
  readonly #abort = new AbortController()
  readonly #verdicts = new Map<number, Verdict>()
  #changed = Promise.withResolvers<void>()
  #scratch: string | undefined
  /** The engine's name for what it last wrote into the copy. */
  #checkout: string | undefined

  constructor(
    private readonly engine: Engine,
    private readonly harness: Harness,
    readonly header: Header,
    command: string,
    private readonly line: State[],
  ) {
    this.value = { id: randomUUID(), command, outcome: 'running', trials: [], lent: [], revision: 0 }
    this.ended = this.#run()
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

  async #run(): Promise<void> {
    const result = await attempt(() => this.#search())
    if (this.#scratch) {
      await removeScratch(this.#scratch).catch((error: unknown) => {
        this.harness.warn(`Delete ${this.#scratch} yourself. It could not be removed: ${messageOf(error)}`)
      })
    }
    if (result.ok) this.#update(result.value)
    else
      this.#update(
        this.#abort.signal.aborted ? { outcome: 'cancelled' } : { outcome: 'error', refusal: result.refusal },
      )
  }

  async #search(): Promise<Partial<Bisection>> {
    const all = [...this.line.keys()]
    const turns = all.filter((index) => index === 0 || !this.line[index]?.isInner)
    const judge = (index: number, bounds?: Bounds): Promise<Verdict> => this.#judge(index, bounds)

    // The later end goes first, before the agent changes it. An end that is skipped moves inwards.
    const late = await firstJudged(turns.toReversed(), judge)
    const early = await firstJudged(
      turns.filter((index) => late && index < late.index),
      judge,
    )
    if (late?.verdict === 'pass') return { outcome: 'passes' }
    if (!late || !early) return { outcome: 'untestable' }
    if (early.verdict === 'fail') return { outcome: 'fails' }

    const byTurn = await narrow({ good: early.index, bad: late.index }, turns, judge)
    return { outcome: 'found', ...(await this.#describe(await narrow(byTurn, all, judge))) }
  }

  /** Most steps change nothing, and a state with the files of a bound needs no run. */
  async #judge(index: number, bounds?: Bounds): Promise<Verdict> {
    let verdict = this.#verdicts.get(index)
    if (!verdict && bounds && (await this.#isSame(bounds.good, index))) verdict = 'pass'
    if (!verdict && bounds && (await this.#isSame(index, bounds.bad))) verdict = 'fail'
    verdict ??= await this.#try(index)
    this.#verdicts.set(index, verdict)
    return verdict
  }

  async #isSame(from: number, to: number): Promise<boolean> {
    // The workspace may have changed since it was tried.
    return this.line[to]?.moment.side !== 'now' && (await this.#changes(from, to)).length === 0
  }

  async #changes(from: number, to: number): Promise<FileChange[]> {
    const request = { session: this.header.id, from: this.line[from]?.moment.point, to: this.line[to]?.moment.point }
    return (await this.engine.call(this.header, 'compare', request, { signal: this.#abort.signal })).files
  }

  async #try(index: number): Promise<Verdict> {
    const { id: session, workspace } = this.header
    const { signal } = this.#abort
    const earlier = this.value.trials
    let trial: Trial = { ...this.line[index]!.moment, output: '' }
    const show = (change: Partial<Trial>): void =>
      this.#update({ trials: [...earlier, (trial = { ...trial, ...change })] })
    signal.throwIfAborted()
    show({})

    // Some tools take a project's name from its folder.
    const folder = join((this.#scratch ??= await createScratch()), basename(workspace) || 'workspace')
    const request = { point: trial.point, to: folder, after: this.#checkout }
    // The outcome is awaited, so that the engine does not write into a folder that is being removed.
    const options = { signal, timeoutMs: Infinity, awaitOutcome: true }
    const { token, lent } = await this.engine.call(this.header, 'checkout', request, options)
    this.#checkout = token
    this.#update({ lent })

    const onOutput = (text: string): void => show({ output: withOutput(trial.output, text) })
    const { exitCode, denied } = await this.harness.shell.run({
      session,
      command: this.value.command,
      folder,
      signal,
      onOutput,
    })
    signal.throwIfAborted()
    const verdict = exitCode === 0 ? 'pass' : exitCode === SKIP_EXIT_CODE ? 'skip' : 'fail'
    show({ verdict, exitCode, denied })
    return verdict
  }

  async #describe({ good, bad }: Bounds): Promise<Culprit> {
    const changes = await this.#changes(good, bad)
    const makers: State['madeBy'] = []
    let hasOthers = false
    for (let index = good + 1; index <= bad; index++) {
      const authors = (bad === good + 1 ? changes : await this.#changes(index - 1, index)).flatMap(
        (file) => file.authors,
      )
      const { madeBy = [] } = this.line[index] ?? {}
      if (madeBy.length > 0 && authors.some((author) => !isNotOurs(author))) makers.push(...madeBy)
      else hasOthers ||= authors.length > 0
    }

    const turns = [...new Set(makers.map(({ turn }) => turn))]
    const steps = [...new Set(makers.flatMap(({ step }) => step ?? []))]
    const turn = turns.length === 1 && !hasOthers ? turns[0] : undefined
    return {
      turn: turn?.turn,
      key: turn?.key,
      step: turn && steps.length === 1 ? steps[0] : undefined,
      prompt: turn && excerpt(turn.prompt, PROMPT_LENGTH),
      good: this.line[good]!.moment,
      bad: this.line[bad]!.moment,
      files: changes.slice(0, MAX_FILES).map(({ path }) => path),
      fileCount: changes.length,
      suspects: turn ? [] : turns.map(({ turn }) => turn),
    }
  }
}
