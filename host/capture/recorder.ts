import type { Problem } from '../../shared/problem.ts'
import type { Engine } from '../engine/engine.ts'
import type { Calls, Place } from '../engine/protocol.ts'
import type { Header } from '../dsh/harness.ts'
import type { Activity, ToolUse, TurnListener } from '../dsh/listeners.ts'
import { causeOf, hasCode, messageOf } from '../support/refusal.ts'
import type { Evictions } from './evictions.ts'
import type { UnrecordedTools } from './unrecorded-tools.ts'

/**
 * `startTurn` and `joinTurn` lead to `in-turn`, `endTurn` from there to `between-turns`, and a restore on to `restored`.
 * `key` is the latest turn's. A job or a subagent that outlives its turn is recorded under it.
 */
type State = OpenTurn | { is: 'between-turns' | 'restored'; key: string | undefined }

interface OpenTurn {
  is: 'in-turn'
  key: string
  step: number
  /**
   * Each step goes through these in order. Its first tool makes it `uncaptured`, and it stays so while its tools only
   * read. The next capture then also gives the point before the step.
   */
  progress: 'no-tools' | 'uncaptured' | 'captured'
  /** Why the turn's steps are no longer captured: it has no point, or each capture would hold a tool for long. */
  halted?: string
}

const uncapturedStep = (turn: OpenTurn | undefined): number | undefined =>
  turn?.progress === 'uncaptured' ? turn.step : undefined

export interface RecorderEvents {
  changed(workspace: string): void
  warn(message: string): void
  turnStarted(header: Header, turn: { turn: number; key: string }): Promise<void>
  turnEnded(header: Header): void
}

/**
 * The captures of one conversation and its subagents, in order.
 * The engine gives an author to the changes between two points, so a point goes wherever the author may change.
 */
export class Recorder implements TurnListener {
  /** Why turns have no point, by key. The store is told too, but it may be the very thing that failed. */
  readonly failures = new Map<string, Problem>()
  readonly capturing = new Set<string>()
  readonly #open = new Set<Activity>()
  readonly #unreported = new Set<string>()
  #finished: Activity[] = []
  #queue: Promise<unknown> = Promise.resolve()
  #queued = 0
  /** The copies of the repository, which run beside the queue. */
  #copies: Promise<unknown> = Promise.resolve()
  #state: State = { is: 'between-turns', key: undefined }
  #lastFailure: string | undefined

  /** `inWorkspace` gives the recorders of every conversation in this workspace, this one included. */
  constructor(
    private readonly engine: Engine,
    private readonly unrecorded: UnrecordedTools,
    private readonly evictions: Evictions,
    private readonly header: Header,
    private readonly events: RecorderEvents,
    private readonly inWorkspace: () => Recorder[],
  ) {}

  get session(): string {
    return this.header.id
  }

  get workspace(): string {
    return this.header.workspace
  }

  get runningTurn(): string | undefined {
    return this.#turn?.key
  }

  get latestTurn(): string | undefined {
    return this.#state.key
  }

  /** Nothing is under way, and the store has heard of all that has happened. */
  get isAtRest(): boolean {
    return !this.#turn && this.#queued + this.#open.size + this.#finished.length + this.#unreported.size === 0
  }

  /** Resolves when everything asked for so far is done. It never rejects. */
  async settled(): Promise<void> {
    await this.#queue
  }

  /** As `settled`, and the repository is copied too. */
  async copied(): Promise<void> {
    await this.#queue
    await this.#copies
  }

  /** As `settled`, for a tool that is about to run. */
  ready(): Promise<void> {
    this.evictions.giveWay(this.workspace)
    return this.settled()
  }

  startTurn(key: string, number: number): void {
    this.endTurn()
    const turn: OpenTurn = { is: 'in-turn', key, step: 1, progress: 'no-tools' }
    this.#state = turn
    this.capturing.add(key)
    // In the engine no activity spans the start of a turn, so those that go on are closed and begun again.
    // That holds for other conversations' jobs too, like a dev server that was left running through a rewind.
    const ongoing = [...this.#open]
    const jobs = this.inWorkspace().flatMap((owner) =>
      owner === this ? [] : owner.#jobs.map((job) => ({ owner, job })),
    )
    const closing = [...this.#finished.splice(0), ...ongoing, ...jobs.map(({ job }) => job)]
    void this.#enqueue(async () => {
      try {
        await this.#storeTurn(key, closing)
      } catch (error) {
        turn.halted = messageOf(error)
        this.failures.set(key, causeOf(error))
        this.#unreported.add(key)
        this.events.warn(`Turn ${number} has no point, so its files cannot be rewound. ${turn.halted}`)
        void this.#reportFailures()
      }
      this.capturing.delete(key)
      this.events.changed(this.header.workspace)
      for (const activity of ongoing) await this.#announce(activity, key)
      for (const { owner, job } of jobs) if (owner.#open.has(job)) await owner.#announce(job, owner.#state.key)
      if (!turn.halted) await this.events.turnStarted(this.header, { turn: number, key })
    })
    this.events.changed(this.header.workspace)
  }

  /** Picks up a turn whose start this recorder did not see, as when the plugin was loaded again meanwhile. */
  joinTurn(key: string, step: number): void {
    if (!this.#turn) this.#state = { is: 'in-turn', key, step, progress: 'no-tools' }
  }

  startStep(step: number): void {
    const turn = this.#turn
    if (!turn) return
    if (turn.progress !== 'no-tools') this.#capture('after')
    turn.step = step
    turn.progress = 'no-tools'
  }

  endTurn(): void {
    const turn = this.#turn
    if (!turn) return
    this.#state = { is: 'between-turns', key: turn.key }
    this.#capture(undefined, turn.halted ? undefined : uncapturedStep(turn))
    void this.#enqueue(async () => {
      this.evictions.start(this.header)
      this.events.turnEnded(this.header)
    })
    this.events.changed(this.header.workspace)
  }

  /** Queues what must come before a tool. For a command, pass the activity to `finish` afterwards. */
  startTool({ writes, label, bySubagent, isPassive, onlyReads, elsewhere }: ToolUse): Activity | undefined {
    const turn = this.#turn
    if (turn?.progress === 'no-tools' && !bySubagent) turn.progress = 'uncaptured'
    if (writes === 'command') this.#capture()
    // Even an edit needs the capture first: a file watcher may answer it with changes that nothing declares.
    else if (writes !== 'nothing') this.#captureStart()
    this.closeFinished()
    if (writes === 'indirectly' || (writes === 'command' && !onlyReads)) this.#waitForCopies()
    return writes === 'command' ? this.begin({ label, elsewhere, doubt: isPassive ? 'passive' : undefined }) : undefined
  }

  /** Why a tool that ran now could not be taken back, once `settled`. */
  get failure(): string | undefined {
    return this.#turn?.halted ?? this.#lastFailure
  }

  begin(activity: Activity): Activity {
    this.#captureStart()
    const key = this.#state.key
    this.#open.add(activity)
    void this.#enqueue(() => this.#announce(activity, key))
    return activity
  }

  /** Runs a command that belongs to no turn. What it writes is not taken for the user's. */
  async apartFromTurns<Value>(label: string, command: () => Promise<Value>): Promise<Value> {
    this.restored()
    // What the user saved since the last point is not the command's.
    this.#capture()
    this.#waitForCopies()
    const activity: Activity = { label }
    this.#open.add(activity)
    await this.#enqueue(() => this.#announce(activity, undefined))
    try {
      return await command()
    } finally {
      this.finish(activity)
      this.closeFinished()
      await this.settled()
    }
  }

  /** The next capture closes it. */
  finish(activity: Activity): void {
    if (this.#open.delete(activity)) this.#finished.push(activity)
  }

  /** Captures now if an activity has finished, so that later changes are not blamed on it. */
  closeFinished(): void {
    if (this.#finished.length > 0) this.#capture()
  }

  /** The files are no longer the latest turn's, so what a job that is left running ends with is not that turn's either. */
  restored(): void {
    if (!this.#turn) this.#state = { is: 'restored', key: this.#state.key }
  }

  /** A subagent or a job has ended, perhaps long after its turn. */
  backgroundEnded(): void {
    if (this.#turn) this.closeFinished()
    else this.#capture()
  }

  declare(label: string, path: string): Promise<number | null> {
    this.#captureStart()
    if (path.split(/[/\\]/).includes('.git')) this.#waitForCopies()
    const request = { session: this.header.id, turn: this.#state.key, label, path }
    return this.#enqueue(() =>
      this.engine.call(this.header, 'declare', request).catch((error: unknown) => {
        this.unrecorded.add(this.header, request.turn, label)
        throw error
      }),
    )
  }

  /** After the tool: records what it wrote to the paths that it declared. */
  closeDeclarations(declarations: number[]): void {
    void this.#enqueue(() => this.engine.call(this.header, 'settle', { declarations }))
  }

  get #turn(): OpenTurn | undefined {
    return this.#state.is === 'in-turn' ? this.#state : undefined
  }

  get #jobs(): Activity[] {
    return [...this.#open].filter(({ doubt }) => doubt === 'background')
  }

  /** Holds back a tool that could destroy a repository of which no copy is held yet. */
  #waitForCopies(): void {
    void this.#enqueue(() => Promise.all([this, ...this.inWorkspace()].map((recorder) => recorder.#copies)))
  }

  #captureStart(): void {
    if (this.#turn?.progress === 'uncaptured') this.#capture()
  }

  #capture(phase?: Place['phase'], before = uncapturedStep(this.#turn)): void {
    const turn = this.#turn
    if (turn?.progress === 'uncaptured') turn.progress = 'captured'
    const closing = this.#finished.splice(0)
    const place = turn
      ? ({ kind: 'step', turn: turn.key, step: turn.step, phase } as const)
      : ({ kind: 'end', turn: this.#state.is === 'restored' ? undefined : this.#state.key, walk: true } as const)
    void this.#enqueue(async () => {
      if (turn?.halted) return
      const hasWarned = this.#lastFailure !== undefined
      // Nothing has been written yet, so a capture within the step is itself the point before it.
      const isBefore = turn && !phase && before !== undefined
      await this.#store(isBefore ? { ...place, phase: 'before' } : { ...place, before }, closing).catch(
        (error: unknown) => {
          if (turn && hasCode(error, 'timeout')) turn.halted = messageOf(error)
          if (!hasWarned) this.events.warn(`A capture failed, so some steps have no point. ${messageOf(error)}`)
        },
      )
    })
  }

  async #storeTurn(key: string, closing: Activity[]): Promise<void> {
    try {
      await this.#store({ kind: 'turn', turn: key, id: key, walk: true }, closing)
    } catch (error) {
      if (!hasCode(error, 'point-exists')) throw error
      // A fork has copied a queued prompt, or a stopped one is sent again. Its point stands, and authors need one here.
      await this.#store({ kind: 'step', turn: key, step: 1, walk: true }, closing)
    }
  }

  /** If this fails, no later capture closes `closing`, so the engine takes the authors of that time for unknown. */
  async #store(place: Omit<Calls['capture']['request'], 'session'>, closing: Activity[]): Promise<void> {
    const { id: session, parent, workspace } = this.header
    const closes = closing.flatMap(({ id }) => id ?? [])
    try {
      await this.unrecorded.record(workspace)
      const point = await this.engine.call(this.header, 'capture', { ...place, session, parent, closes })
      // A copy that fails costs no point. The status says that none is held, and the next capture tries again.
      const copy = (): Promise<unknown> => this.engine.call(this.header, 'holdRepository', { point: point.id })
      this.#copies = this.#copies.then(copy).catch(() => {})
      this.#lastFailure = undefined
    } catch (error) {
      this.#lastFailure = messageOf(error)
      throw error
    }
    await this.#reportFailures()
  }

  async #announce(activity: Activity, turn: string | undefined): Promise<void> {
    // An activity opens at the latest point. After a failed capture that is an old one, which the user's changes follow.
    const isCommand = activity.doubt === undefined || activity.doubt === 'passive'
    const doubt = isCommand && this.failure !== undefined ? 'no-capture' : activity.doubt
    const request = { session: this.header.id, turn, label: activity.label, doubt, elsewhere: activity.elsewhere }
    const begin = (): Promise<number> => this.engine.call(this.header, 'begin', request)
    try {
      // An engine that has died starts again with the next call.
      activity.id = await begin().catch((error) => (hasCode(error, 'engine-failed') ? begin() : Promise.reject(error)))
    } catch (error) {
      activity.id = undefined
      this.unrecorded.add(this.header, turn, activity.label)
      if (this.failure === undefined)
        this.events.warn(`The author of some changes will be unknown. ${messageOf(error)}`)
      this.#lastFailure = messageOf(error)
    }
  }

  async #reportFailures(): Promise<void> {
    for (const turn of this.#unreported) {
      const request = { session: this.header.id, turn, message: this.failures.get(turn) ?? '' }
      await this.engine.call(this.header, 'fail', request).then(
        () => this.#unreported.delete(turn),
        () => {},
      )
    }
  }

  #enqueue<Value>(job: () => Promise<Value>): Promise<Value> {
    this.#queued++
    const result = this.#queue.then(job).finally(() => this.#queued--)
    this.#queue = result.catch(() => {})
    return result
  }
}
