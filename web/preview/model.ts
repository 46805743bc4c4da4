import { batch, computed, signal, type ReadonlySignal } from '@preact/signals'
import type { WirePath } from '../../shared/files.ts'
import type {
  Applied,
  ApplyOptions,
  Carried,
  Plan,
  PlanRequest,
  Refreshed,
  Running,
  Target,
} from '../../shared/plan.ts'
import { canForkAt, forRetry } from '../../shared/plan.ts'
import type { Refusal, Result } from '../../shared/refusal.ts'
import type { LooseEnd } from '../../shared/remedies.ts'
import type { Mode, PreviewOptions } from '../app.ts'
import type { Host } from '../host.ts'
import type { Loadable } from '../request.ts'
import { SelectionModel } from '../review/selection.ts'
import { readLeftJobs, saveLeftJobs } from './left-jobs.ts'
import { Lesson } from './lesson.ts'
import { keyOf, looseEndsOf } from './loose-ends.ts'
import { hasOpenFiles } from './open-files.ts'

export interface Shown {
  plan: Plan
  selection: SelectionModel
}

/** With the choices about files that the plan lacks, which a later plan may have again. */
type Ticked = Shown & Pick<Carried, 'unplaced'>

/** Why the last attempt to confirm wrote nothing, or why the plan on screen has been replaced. */
export type Setback = { kind: 'stale'; changed: WirePath[] } | { kind: 'refused'; refusal: Refusal }

/** What the button does, as the user would name it. */
export type Action = PlanRequest['kind'] | 'retry' | 'restore' | 'bring-back'

/** Planning waits this long, because a dragged thumb passes many stops and each plan reads the disk. */
const SCRUB_DELAY_MS = 120

/** One preview: what is asked for, the plan that answers it, and the confirmation of exactly that plan. */
export class PreviewModel {
  readonly request = signal<PlanRequest>({ kind: 'redo' })
  readonly shown = signal<Loadable<Shown>>({ status: 'loading' })
  /** While `planning`, what is shown answers an earlier request and cannot be confirmed. */
  readonly activity = signal<'planning' | 'idle' | 'applying'>('planning')
  /** The running work that stands in the way of the plan. */
  readonly running = signal<Running[]>([])
  /** The commands of the jobs that the user leaves running. */
  readonly leftJobs = signal(readLeftJobs())
  /** A rewind of the conversation alone need not stop that conversation's work, and does so only if asked. */
  readonly stopsSource = signal(false)
  /** Bring back the repository, if it is gone and the plan has a copy. */
  readonly wantsRepository = signal(false)
  /** The user has agreed to write to a folder that holds another project, or may be the wrong one. */
  readonly acceptsFolder = signal(false)
  readonly action: Action
  readonly lesson: Lesson
  readonly setback = signal<Setback | undefined>(undefined)
  readonly ready: ReadonlySignal<Shown | undefined> = computed(() => {
    const shown = this.shown.value
    return shown.status === 'ready' ? shown.value : undefined
  })

  /** Whether the target is the start of a turn or of a step. No other point can be forked at. */
  readonly canFork: ReadonlySignal<boolean> = computed(() => {
    const request = this.request.value
    if (request.kind !== 'rewind' || request.paths) return false
    const subject = this.ready.value?.plan.subject
    return typeof request.target === 'number' || (subject !== undefined && canForkAt(subject))
  })

  readonly mode: ReadonlySignal<Mode> = computed(() => (this.canFork.value ? this.#chosenMode.value : 'files'))

  readonly bringsRepository: ReadonlySignal<boolean> = computed(
    () => this.wantsRepository.value && this.ready.value?.plan.repository !== undefined,
  )

  readonly looseEnds: ReadonlySignal<LooseEnd[]> = computed(() => {
    const shown = this.ready.value
    return shown ? looseEndsOf(shown.plan, shown.selection) : []
  })

  /** The work that confirming stops. */
  readonly toStop: ReadonlySignal<Running[]> = computed(() => {
    if (this.stopsSource.value && this.ready.value?.plan.stillRunning) return this.ready.value.plan.stillRunning
    return this.running.value.filter((work) => !this.isLeft(work))
  })

  /** Whether confirming stops a job, which may be the program that has the plan's open files. */
  readonly mayFreeFiles: ReadonlySignal<boolean> = computed(() => {
    const shown = this.ready.value
    const stopsJob = this.toStop.value.some(({ kind, process }) => kind === 'job' && process === undefined)
    return stopsJob && shown !== undefined && hasOpenFiles(shown.plan)
  })

  readonly canConfirm: ReadonlySignal<boolean> = computed(() => {
    const shown = this.ready.value
    if (!shown || this.activity.value !== 'idle') return false
    if (this.mode.value !== 'files' && !this.lesson.isReady) return false
    if (needsConsent(shown.plan) && !this.acceptsFolder.value) return false
    if (this.toStop.value.some((work) => work.process !== undefined)) return false
    // Work that still runs may have written more than the plan shows.
    return this.#hasEffect(shown) || this.toStop.value.length > 0
  })

  readonly #remedyTicks = signal<Record<string, boolean>>({})
  readonly #chosenMode = signal<Mode>('both')
  /**
   * The point for which "conversation only" was chosen, so that the choice survives a drag over points that cannot
   * fork.
   */
  #forkablePoint: Target | undefined
  #planning: AbortController | undefined
  /** The ticks of the last plan that had files, so that trying "conversation only" does not lose them. */
  #ticks: Ticked | undefined

  constructor(
    private readonly host: Host,
    readonly session: string,
    request: PlanRequest,
    { mode, retry, withRepository = false }: PreviewOptions = {},
  ) {
    const isOwnBranch = request.kind === 'switch' && request.branch === session
    const isOfFiles = request.kind === 'rewind' && request.paths !== undefined
    this.action = retry ? 'retry' : isOfFiles ? 'restore' : isOwnBranch ? 'bring-back' : request.kind
    this.lesson = new Lesson(host, session)
    this.wantsRepository.value = withRepository
    const canKeep = request.kind === 'rewind' || request.kind === 'switch'
    const asked = canKeep ? { ...request, keepMine: request.keepMine ?? true } : request
    this.request.value = retry ? forRetry(asked) : asked
    if (request.kind === 'rewind') {
      this.#chosenMode.value = mode ?? (request.conversationOnly ? 'conversation' : 'both')
      if (this.#chosenMode.value === 'conversation') this.#forkablePoint = request.target
    }
  }

  /** Asks for the plan of the current request. Replies to earlier requests are dropped. */
  async plan(delayMs = 0): Promise<void> {
    if (this.activity.peek() === 'applying') return
    const abort = this.#supersede()
    this.activity.value = 'planning'
    if (delayMs > 0) await new Promise((resolve) => setTimeout(resolve, delayMs))
    if (abort.aborted) return

    await this.#load(abort)
  }

  /** Plans again although the user changed nothing, and tells the user if the new plan differs. */
  async refresh(): Promise<void> {
    const [request, before] = [this.request.peek(), this.ready.peek()?.plan.id]
    const wasIdle = this.activity.peek() === 'idle'
    // The user may be about to click, so the old plan stays confirmable; the host refuses it if it is outdated. A plan
    // that stops work must wait for the refresh, or it could stop work that the user has not seen.
    await (wasIdle && this.toStop.peek().length === 0 ? this.#load(this.#supersede()) : this.plan())
    const after = this.ready.peek()?.plan.id
    if (wasIdle && request === this.request.peek() && before && after && before !== after) {
      this.setback.value = { kind: 'stale', changed: [] }
    }
  }

  setMode(mode: Mode): void {
    if (this.activity.peek() === 'applying') return
    const needsPlan = mode === 'conversation' || this.#chosenMode.peek() === 'conversation'
    const request = this.request.peek()
    this.#chosenMode.value = mode
    if (mode === 'conversation' && request.kind === 'rewind') this.#forkablePoint = request.target
    if (needsPlan) this.#ask({ ...request })
  }

  setTarget(target: Target): void {
    const request = this.request.peek()
    if (request.kind !== 'rewind' || request.target === target || this.activity.peek() === 'applying') return
    this.#ask({ ...request, target }, SCRUB_DELAY_MS)
  }

  setKeepMine(keepMine: boolean): void {
    const request = this.request.peek()
    if (request.kind !== 'rewind' && request.kind !== 'switch') return
    // Earlier ticks would make an exact restore inexact, or overwrite what is now to be kept.
    this.#ticks = undefined
    this.#ask({ ...request, keepMine })
  }

  /** Reinstalling starts ticked. Whatever changes Git never does. */
  runsRemedy(end: LooseEnd): boolean {
    return this.#remedyTicks.value[keyOf(end)] ?? end.remedy?.kind === 'install'
  }

  setRemedy(end: LooseEnd, runs: boolean): void {
    this.#remedyTicks.value = { ...this.#remedyTicks.peek(), [keyOf(end)]: runs }
  }

  isLeft({ kind, label }: Running): boolean {
    return kind === 'job' && this.leftJobs.value.includes(label)
  }

  /** Leaves a job running, in this preview and in later ones, or takes that back. */
  leaveRunning(label: string, leave: boolean): void {
    const others = this.leftJobs.peek().filter((other) => other !== label)
    this.leftJobs.value = leave ? [...others, label] : others
    saveLeftJobs(this.leftJobs.peek())
  }

  /** Stops the listed work and applies the plan on screen. Returns undefined if nothing was restored. */
  async confirm(): Promise<Applied | undefined> {
    if (!this.canConfirm.peek()) return undefined
    this.dispose()
    batch(() => {
      this.activity.value = 'applying'
      this.setback.value = undefined
    })
    const shown = this.ready.peek()!
    const left = this.running.peek().filter((work) => this.isLeft(work))
    const reply = await this.host.call('apply', {
      session: this.session,
      plan: shown.plan.id,
      destination: { kind: this.mode.peek() === 'files' ? 'here' : 'fork' },
      stop: this.toStop.peek().length > 0,
      leaveRunning: left.map(({ label }) => label),
      withRepository: this.bringsRepository.peek(),
      retry: this.action === 'retry',
      remedies: this.looseEnds.peek().flatMap((end) => (end.remedy && this.runsRemedy(end) ? end.remedy.line : [])),
      resolutions: shown.selection.resolutions.peek(),
      ...(this.mode.peek() !== 'files' && this.lesson.options),
      ...chosenWrites(shown),
    })
    if (reply.ok) return reply.value
    await this.#recover(reply.refusal)
    return undefined
  }

  dispose(): void {
    this.#planning?.abort()
  }

  /** Drops the plan that is on its way, and returns the signal for the next. */
  #supersede(): AbortSignal {
    this.dispose()
    this.#planning = new AbortController()
    return this.#planning.signal
  }

  /** Whether confirming would do anything. It would not for a restore of files alone with nothing ticked. */
  #hasEffect({ selection }: Shown): boolean {
    const { kind } = this.request.value
    const onlyWrites = kind === 'revert' || kind === 'apply' || (kind === 'rewind' && this.mode.value === 'files')
    const { written, deleted } = selection.counts.value
    const runsAny = this.looseEnds.value.some((end) => this.runsRemedy(end))
    return !onlyWrites || written + deleted > 0 || this.bringsRepository.value || runsAny
  }

  #ask(request: PlanRequest, delayMs?: number): void {
    if (this.activity.peek() === 'applying') return
    batch(() => {
      this.request.value = request
      this.setback.value = undefined
      void this.plan(delayMs)
    })
  }

  async #load(abort: AbortSignal): Promise<void> {
    let request = this.request.peek()
    if (request.kind === 'rewind') {
      const canFork = typeof request.target === 'number' || request.target === this.#forkablePoint
      request = { ...request, conversationOnly: canFork && this.#chosenMode.peek() === 'conversation' }
    }
    const planned = await this.host.call('plan', { session: this.session, request }, abort)
    if (abort.aborted) return
    const reply = planned.ok ? await this.#withTicks(planned.value, abort) : planned
    if (abort.aborted) return
    if (reply.ok && reply.value.plan.files.length > 0) this.#ticks = reply.value
    batch(() => {
      this.shown.value = reply.ok
        ? { status: 'ready', value: reply.value }
        : { status: 'refused', refusal: reply.refusal }
      this.running.value = reply.ok ? reply.value.plan.running : []
      this.activity.value = 'idle'
    })
  }

  /** Shows the plan that the host made in place of an outdated one, with the choices that it carried over. */
  #adopt({ plan, selection, resolutions, news }: Refreshed, changed: WirePath[]): void {
    const shown = { plan, selection: SelectionModel.fromWire(plan, selection, resolutions) }
    this.#ticks = { ...shown, unplaced: [] }
    batch(() => {
      this.shown.value = { status: 'ready', value: shown }
      this.running.value = plan.running
      this.setback.value = {
        kind: 'stale',
        changed: news.length > 0 ? news.map((index) => plan.files[index]!) : changed,
      }
    })
  }

  /** The plan with the user's earlier choices, as the engine carries them over. */
  async #withTicks(plan: Plan, abort: AbortSignal): Promise<Result<Ticked>> {
    const earlier = this.#ticks
    const untouched = { plan, selection: new SelectionModel(plan), unplaced: [] }
    if (!earlier || plan.files.length === 0) return { ok: true, value: untouched }
    if (earlier.plan.id === plan.id) return { ok: true, value: { ...earlier, plan } }
    const { unplaced } = earlier
    const [selection, resolutions] = [earlier.selection.wire.peek(), earlier.selection.resolutions.peek()]
    if (Object.keys(selection).length + resolutions.length + unplaced.length === 0)
      return { ok: true, value: untouched }

    const choices = { from: earlier.plan.id, to: plan.id, selection, resolutions, unplaced }
    const reply = await this.host.call('carry', { session: this.session, ...choices }, abort)
    if (!reply.ok) {
      // The earlier plan has left the store, so another try would fail too.
      if (reply.refusal.code === 'unknown-plan') this.#ticks = undefined
      return reply
    }
    // The earlier plan is still on screen, and the user may have gone on ticking.
    if (earlier.selection.wire.peek() !== selection) return this.#withTicks(plan, abort)
    const carried = SelectionModel.fromWire(plan, reply.value.selection, reply.value.resolutions)
    return { ok: true, value: { plan, selection: carried, unplaced: reply.value.unplaced } }
  }

  async #recover(refusal: Refusal): Promise<void> {
    this.activity.value = 'idle'
    if (refusal.code === 'plan-stale' && refusal.refreshed) {
      this.#adopt(refusal.refreshed, refusal.changed)
    } else if (refusal.code === 'plan-stale' || refusal.code === 'unknown-plan') {
      this.setback.value = { kind: 'stale', changed: refusal.code === 'plan-stale' ? refusal.changed : [] }
      await this.plan()
    } else if (refusal.code === 'unfinished-restore') {
      // The disk may be anywhere between the plan's two sides, so the plan is no longer worth showing.
      this.shown.value = { status: 'refused', refusal }
    } else if (refusal.code === 'busy') {
      const isNewWork = this.toStop.peek().length === 0 && refusal.running.length > 0
      // The refusal does not list the jobs that are left running, and the next confirmation has to name them again.
      const isListed = ({ label }: Running): boolean => refusal.running.some((work) => work.label === label)
      const left = this.running.peek().filter((work) => this.isLeft(work) && !isListed(work))
      this.running.value = [...left, ...refusal.running]
      if (!isNewWork) this.setback.value = { kind: 'refused', refusal }
    } else {
      this.setback.value = { kind: 'refused', refusal }
    }
  }
}

const needsConsent = ({ otherProject, folderQuestion }: Plan): boolean => otherProject || folderQuestion !== undefined

/**
 * The host refuses a doubtful folder and a redo's conflicts unless forced. By now the user has accepted the folder and
 * seen each conflict, so the ticks alone decide what is written.
 */
function chosenWrites({ plan, selection }: Shown): Pick<ApplyOptions, 'selection' | 'force'> {
  const wire = selection.wire.peek()
  if (plan.kind !== 'redo') return { selection: wire, force: needsConsent(plan) }
  const conflicts = plan.files.flatMap((file, index) => (file.conflict ? [index] : []))
  const exclude = new Set([...(wire.exclude ?? []), ...conflicts.filter((index) => selection.tick(index) === 'off')])
  return { selection: { ...wire, exclude: [...exclude] }, force: true }
}
