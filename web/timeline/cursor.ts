import { batch, computed, signal, type ReadonlySignal } from '@preact/signals'
import type { Timeline } from '../../shared/timeline.ts'
import { lanesOf, marksOf, type Lane } from './branches.ts'
import { nearest, stepsOf, stopsOf, turnId, type StepStop, type Stop } from './stops.ts'

/** Where the thumb is: a branch, and a stop on it. It holds its place while the timeline grows around it. */
export class Cursor {
  readonly lanes: ReadonlySignal<Lane[]>
  /** The branch on the rail. */
  readonly lane: ReadonlySignal<Lane | undefined>
  readonly stops: ReadonlySignal<Stop[]>
  /** The stop on the rail that is, or holds, the chosen one. */
  readonly major: ReadonlySignal<Stop | undefined>
  readonly steps: ReadonlySignal<StepStop[]>
  readonly stop: ReadonlySignal<Stop | undefined>
  readonly #branch = signal<string>()
  /** With nothing chosen the thumb follows the latest turn. */
  readonly #chosen = signal<Stop>()

  constructor(timeline: ReadonlySignal<Timeline | undefined>) {
    this.lanes = computed(() => (timeline.value ? lanesOf(timeline.value) : []))
    this.lane = computed(() => {
      const find = (session?: string) => this.lanes.value.find(({ branch }) => branch.session === session)
      return find(this.#branch.value) ?? find(timeline.value?.session)
    })
    this.stops = computed(() => {
      const lane = this.lane.value
      if (!lane || !timeline.value) return []
      const { session } = lane.branch
      const marks = marksOf(lane, this.lanes.value, timeline.value.marks)
      return stopsOf(lane.turns, marks, { session, open: session === timeline.value.session })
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

  moveTo(stop: Stop | undefined): void {
    if (stop && stop.id !== this.#chosen.peek()?.id) this.#chosen.value = stop
  }

  /** Stays on the stop that is on show, where it would otherwise follow new turns. */
  hold(): void {
    this.moveTo(this.stop.value)
  }

  follow(): void {
    this.#chosen.value = undefined
  }

  /** Opens the next or previous step of the turn. Before the first step comes the whole turn. */
  moveByStep(delta: 1 | -1): void {
    const index = this.steps.value.findIndex(({ id }) => id === this.stop.value?.id) + delta
    this.moveTo(index < 0 ? this.major.value : this.steps.value[index])
  }

  /** Puts a branch on the rail, with the thumb on the turn with this key, or else on the branch's latest turn. */
  look(session: string, key?: string): void {
    batch(() => {
      this.#branch.value = session
      this.#chosen.value = key === undefined ? undefined : this.stops.value.find(({ id }) => id === turnId(key))
    })
  }
}
