import { batch, computed, signal, type ReadonlySignal } from '@preact/signals'
import type { Timeline } from '../../shared/timeline.ts'
import { lanesOf, marksOf, type Lane } from './branches.ts'
import { revertedOn } from './reverted.ts'
import { latestPoint, nearest, stepsOf, stopsOf, turnId, type StepStop, type Stop } from './stops.ts'

/** Where the thumb is: a branch, and a stop on it. It holds its place while the timeline grows around it. */
export class Cursor {
  readonly lanes: ReadonlySignal<Lane[]>
  /** The branch on the rail. */
  readonly lane: ReadonlySignal<Lane | undefined>
  readonly stops: ReadonlySignal<Stop[]>
  /** The ids of the reverted turns and steps on the rail. */
  readonly reverted: ReadonlySignal<ReadonlySet<string>>
  /** The chosen stop or, if a step is chosen, the stop of its turn. */
  readonly major: ReadonlySignal<Stop | undefined>
  readonly steps: ReadonlySignal<StepStop[]>
  readonly stop: ReadonlySignal<Stop | undefined>
  readonly #branch = signal<string>()
  /** With nothing chosen the thumb follows the latest turn. */
  readonly #chosen = signal<Stop>()

  constructor(private readonly timeline: ReadonlySignal<Timeline | undefined>) {
    this.lanes = computed(() => (timeline.value ? lanesOf(timeline.value) : []))
    this.lane = computed(() => {
      const find = (session?: string) => this.lanes.value.find(({ branch }) => branch.session === session)
      return find(this.#branch.value) ?? find(timeline.value?.session)
    })
    this.stops = computed(() => (this.lane.value ? this.stopsOn(this.lane.value) : []))
    this.reverted = computed(() => {
      const branch = this.lane.value?.branch
      // The open conversation keeps the reverts that it made of an unrelated one's work.
      const open = branch?.unrelated && this.lanes.value.find((lane) => lane.branch.session === timeline.value?.session)
      const stops = open ? [...this.stops.value, ...this.stopsOn(open)].sort((a, b) => a.at - b.at) : this.stops.value
      return revertedOn(stops, branch?.session ?? '')
    })
    this.major = computed(() => {
      const stops = this.stops.value
      const chosen = this.#chosen.value
      if (!chosen) return stops.findLast(({ kind }) => kind === 'turn') ?? stops.at(-1)
      const id = chosen.kind === 'step' ? turnId(chosen.turn.key) : chosen.id
      return stops.find((stop) => stop.id === id) ?? nearest(stops, chosen.x)
    })
    this.steps = computed(() => (this.major.value?.kind === 'turn' ? stepsOf(this.major.value) : []))
    this.stop = computed(() => this.steps.value.find(({ id }) => id === this.#chosen.value?.id) ?? this.major.value)
  }

  /** The newest point of any conversation on show. */
  get latestPoint(): string | undefined {
    const turns = this.lanes.peek().flatMap((lane) => lane.turns)
    return latestPoint(turns, this.timeline.peek()?.marks ?? [])
  }

  stopsOn(lane: Lane): Stop[] {
    const timeline = this.timeline.value
    const { session, end } = lane.branch
    const marks = marksOf(lane, this.lanes.value, timeline?.marks ?? [])
    const open = session === timeline?.session
    const stops = stopsOf(lane.turns, marks, { session, end, open })
    // The turns that are still on their way keep their columns, so that nothing moves when they come.
    const earlier = open && timeline.earlierTurns
    return earlier ? stops.map((stop) => ({ ...stop, x: stop.x + earlier })) : stops
  }

  /** The lane on the rail if it has this turn, or else the first that does. */
  laneOfTurn(key: string): Lane | undefined {
    return [this.lane.value, ...this.lanes.value].find((lane) => lane?.turns.some((turn) => turn.key === key))
  }

  moveTo(stop: Stop | undefined): void {
    if (stop && stop.id !== this.#chosen.peek()?.id) this.#chosen.value = stop
  }

  /** Keeps the thumb on the present stop, so that it no longer follows new turns. */
  hold(): void {
    this.moveTo(this.stop.value)
  }

  /** Opens the next or previous step of the turn. Before the first step comes the whole turn. */
  moveByStep(delta: 1 | -1): void {
    const index = this.steps.value.findIndex(({ id }) => id === this.stop.value?.id) + delta
    this.moveTo(index < 0 ? this.major.value : this.steps.value[index])
  }

  /** Puts a branch on the rail, with the thumb on this stop, or else on the branch's latest turn. */
  look(session: string, stop?: Stop): void {
    batch(() => {
      this.#branch.value = session
      this.#chosen.value = stop
    })
  }

  /** Goes to the turn with this key, or to one of its steps, on a branch that has it. */
  showTurn(key: string, step?: number, lane = this.laneOfTurn(key)): void {
    const turn = lane && this.stopsOn(lane).find(({ id }) => id === turnId(key))
    if (!lane || turn?.kind !== 'turn') return
    this.look(lane.branch.session, stepsOf(turn).find((stop) => stop.step.step === step) ?? turn)
  }
}
