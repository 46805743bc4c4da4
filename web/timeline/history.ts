import { batch, computed, signal, type ReadonlySignal } from '@preact/signals'
import type { Author, WirePath } from '../../shared/files.ts'
import type { Refusal, Result } from '../../shared/refusal.ts'
import type { FileVersion } from '../../shared/timeline.ts'
import type { Lane } from './branches.ts'
import type { Cursor } from './cursor.ts'
import { stepsOf, turnId, type Stop } from './stops.ts'

export type ReadHistory = (path: WirePath, signal: AbortSignal) => Promise<Result<FileVersion[]>>

/** What happened to one file between two points. */
export interface Entry {
  from: string
  to?: string
  at: number
  change: 'create' | 'modify' | 'delete'
  authors: Author[]
  /** The background job that ran during the last of the changes. */
  job?: string
}

/** Oldest first. Changes between the same two points become one, since only a point can be restored. */
export function entriesOf(versions: FileVersion[]): Entry[] {
  const inTime = versions.toSorted((a, b) => a.at - b.at)
  return [...Map.groupBy(inTime, ({ from }) => from).values()].map((group) => {
    const [first, last] = [group[0]!, group.at(-1)!]
    const change = first.before.kind === 'absent' ? 'create' : last.after.kind === 'absent' ? 'delete' : 'modify'
    return {
      from: first.from,
      to: last.to,
      at: last.at,
      job: last.job,
      change,
      authors: group.map(({ author }) => author),
    }
  })
}

export const turnKeyOf = (entry: Entry): string | undefined =>
  entry.authors.map((author) => ('turn' in author ? author.turn : undefined)).findLast(Boolean)

/** The stop of this rail at which a change happened, if it happened on this rail. */
function stopOfEntry(entry: Entry, stops: readonly Stop[]): Stop | undefined {
  const key = turnKeyOf(entry)
  if (key !== undefined) return stops.find(({ id }) => id === turnId(key))
  if (entry.authors.some(({ kind }) => kind === 'restore')) {
    return stops.find((stop) => stop.kind === 'mark' && stop.mark.point === entry.from)
  }
  const within = stops.find(
    (stop) =>
      stop.kind === 'turn' &&
      stop.turn.steps.some(({ before, after }) => entry.to && [before, after].includes(entry.to)),
  )
  const before = stops.find((stop) => stop.kind === 'outside' && stop.turn.point === entry.to)
  return before ?? within ?? stops.find((stop) => stop.kind !== 'turn' && stop.kind !== 'mark' && stop.at >= entry.at)
}

/** One file's changes. Choosing one moves the thumb, and moving the thumb chooses the latest one up to there. */
export class History {
  readonly path = signal<WirePath>()
  /** Undefined while loading. */
  readonly entries = signal<Entry[]>()
  readonly refusal = signal<Refusal>()
  readonly entry: ReadonlySignal<Entry | undefined>
  /** Where each entry lies on the rail. */
  readonly places: ReadonlySignal<Map<Entry, Stop>>
  /** The entry that the user picked. It holds until the thumb moves away. */
  readonly #chosen = signal<{ from: string; thumb: string | undefined }>()
  readonly #cursor: Cursor
  readonly #read: ReadHistory
  #abort: AbortController | undefined

  constructor(cursor: Cursor, read: ReadHistory) {
    this.#cursor = cursor
    this.#read = read
    this.places = computed(() => {
      const places = new Map<Entry, Stop>()
      for (const entry of this.entries.value ?? []) {
        const stop = stopOfEntry(entry, cursor.stops.value)
        if (stop) places.set(entry, stop)
      }
      return places
    })
    this.entry = computed(() => {
      const entries = this.entries.value ?? []
      const chosen = this.#chosen.value
      const thumb = cursor.stop.value
      const kept = chosen?.thumb === thumb?.id && entries.find(({ from }) => from === chosen?.from)
      const ofStep = thumb?.kind === 'step' && entries.find(({ from }) => from === thumb.step.before)
      const upToThumb = entries.findLast((entry) => (this.places.value.get(entry)?.x ?? Infinity) <= (thumb?.x ?? 0))
      return kept || ofStep || upToThumb || entries[0]
    })
  }

  async open(path: WirePath): Promise<void> {
    batch(() => {
      this.close()
      this.#cursor.hold()
      this.path.value = path
    })
    await this.refresh()
  }

  close(): void {
    this.stop()
    batch(() => {
      this.path.value = this.entries.value = this.refusal.value = this.#chosen.value = undefined
    })
  }

  stop(): void {
    this.#abort?.abort()
  }

  async refresh(): Promise<void> {
    const path = this.path.peek()
    if (!path) return
    this.stop()
    const abort = (this.#abort = new AbortController())
    const result = await this.#read(path, abort.signal)
    if (abort.signal.aborted) return
    batch(() => {
      if (result.ok) this.entries.value = entriesOf(result.value)
      this.refusal.value = result.ok ? undefined : result.refusal
    })
  }

  /** The branch that made a change, when it is not the one on the rail. */
  laneOf(entry: Entry): Lane | undefined {
    const key = turnKeyOf(entry)
    if (key === undefined || this.places.value.has(entry)) return undefined
    return this.#cursor.lanes.value.find(({ turns }) => turns.some((turn) => turn.key === key))
  }

  choose(entry: Entry | undefined): void {
    if (!entry) return
    batch(() => {
      const lane = this.laneOf(entry)
      if (lane) this.#cursor.look(lane.branch.session)
      const stop = this.places.value.get(entry)
      const step = stop?.kind === 'turn' ? stepsOf(stop).find(({ step }) => step.before === entry.from) : undefined
      this.#cursor.moveTo(step ?? stop)
      this.#chosen.value = { from: entry.from, thumb: this.#cursor.stop.value?.id }
    })
  }

  /** The change after, or before, the one on show. */
  neighbour(delta: 1 | -1): Entry | undefined {
    const entries = this.entries.value ?? []
    return this.entry.value && entries[entries.indexOf(this.entry.value) + delta]
  }
}
