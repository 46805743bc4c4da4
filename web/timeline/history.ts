import { batch, computed, signal, type ReadonlySignal } from '@preact/signals'
import type { WirePath } from '../../shared/files.ts'
import type { Host } from '../host.ts'
import { Request, unwrap } from '../request.ts'
import type { Lane } from './branches.ts'
import type { Cursor } from './cursor.ts'
import { entriesOf, isRestore, uncaptured, type Entry } from './entries.ts'
import { stepsOf, turnId, type Stop } from './stops.ts'

/** The stop of this rail at which a change happened, if it happened on this rail. */
function stopOfEntry(entry: Entry, stops: readonly Stop[]): Stop | undefined {
  if (entry.turn !== undefined) return stops.find(({ id }) => id === turnId(entry.turn!))
  if (entry.authors.some(({ kind }) => kind === 'restore')) {
    return stops.find((stop) => stop.kind === 'mark' && stop.mark.point === entry.from)
  }
  const within = stops.find(
    (stop) =>
      stop.kind === 'turn' &&
      stop.turn.steps.some(({ before, after }) => entry.to && [before, after].includes(entry.to)),
  )
  const before = stops.find((stop) => stop.kind === 'outside' && stop.turn.point === entry.to)
  if (before || within || entry.at < (stops[0]?.at ?? 0)) return before ?? within
  return stops.find((stop) => stop.kind !== 'turn' && stop.kind !== 'mark' && stop.at >= entry.at)
}

/** One file's changes. Choosing one moves the thumb, and moving the thumb chooses the latest one up to there. */
export class History {
  readonly path = signal<WirePath>()
  /** The conversation from which the history was opened. That is the open one, unless the file was chosen in an unrelated one. */
  session: string
  /** Every change, oldest first. */
  readonly all = new Request<Entry[]>()
  /** A restore only repeats an earlier version, so restores are listed on request. */
  readonly showsRestores = signal(false)
  readonly restores: ReadonlySignal<number>
  /** The history is the folder's. This narrows it to what happened on the rail. */
  readonly isOnlyOfRail = signal(false)
  readonly hasOtherConversations: ReadonlySignal<boolean>
  readonly entries: ReadonlySignal<Entry[]>
  readonly entry: ReadonlySignal<Entry | undefined>
  /** Where each entry lies on the rail. */
  readonly places: ReadonlySignal<Map<Entry, Stop>>
  /** The entry that the user picked. It holds until the thumb moves away. */
  readonly #chosen = signal<{ from: string; thumb: string | undefined }>()
  readonly #session: string

  constructor(
    private readonly cursor: Cursor,
    private readonly host: Host,
    session: string,
  ) {
    this.session = this.#session = session
    this.hasOtherConversations = computed(() => this.all.value?.some(({ elsewhere }) => elsewhere) ?? false)
    const inView = computed(() => {
      const all = this.all.value ?? []
      return this.isOnlyOfRail.value ? all.filter((entry) => stopOfEntry(entry, cursor.stops.value)) : all
    })
    this.restores = computed(() => {
      const all = inView.value
      return all.every(isRestore) ? 0 : all.filter(isRestore).length
    })
    this.entries = computed(() => {
      const all = inView.value
      return this.showsRestores.value || this.restores.value === 0 ? all : all.filter((entry) => !isRestore(entry))
    })
    this.places = computed(() => {
      const places = new Map<Entry, Stop>()
      for (const entry of this.entries.value) {
        const stop = stopOfEntry(entry, cursor.stops.value)
        if (stop) places.set(entry, stop)
      }
      return places
    })
    this.entry = computed(() => {
      const entries = this.entries.value
      const chosen = this.#chosen.value
      const thumb = cursor.stop.value
      const kept = chosen?.thumb === thumb?.id && entries.find(({ from }) => from === chosen?.from)
      const ofStep = thumb?.kind === 'step' && entries.find(({ from }) => from === thumb.step.before)
      const upToThumb = entries.findLast((entry) => (this.places.value.get(entry)?.x ?? Infinity) <= (thumb?.x ?? 0))
      return kept || ofStep || upToThumb || entries.findLast(({ at }) => at <= (thumb?.at ?? 0)) || entries[0]
    })
  }

  /** Where the file is now, unless it has been deleted. */
  get presentPath(): WirePath | undefined {
    return this.all.value?.at(-1)?.after
  }

  async open(path: WirePath): Promise<void> {
    batch(() => {
      this.close()
      this.cursor.hold()
      const { session, unrelated } = this.cursor.lane.value?.branch ?? {}
      this.session = (unrelated && session) || this.#session
      this.path.value = path
    })
    await this.refresh()
  }

  close(): void {
    batch(() => {
      this.all.cancel()
      this.isOnlyOfRail.value = false
      this.path.value = this.#chosen.value = undefined
    })
  }

  async refresh(): Promise<void> {
    const path = this.path.peek()
    if (path) await this.all.run((abort) => this.#read(path, abort), { keep: true })
  }

  /** The conversation that made a change, when it is not the one on the rail. */
  laneOf(entry: Entry): Lane | undefined {
    return entry.turn === undefined || this.places.value.has(entry) ? undefined : this.cursor.laneOfTurn(entry.turn)
  }

  choose(entry: Entry | undefined): void {
    if (!entry) return
    batch(() => {
      const lane = this.laneOf(entry)
      if (lane) this.cursor.look(lane.branch.session)
      const stop = this.places.value.get(entry)
      const step = stop?.kind === 'turn' ? stepsOf(stop).find(({ step }) => step.before === entry.from) : undefined
      this.cursor.moveTo(step ?? stop)
      this.#chosen.value = { from: entry.from, thumb: this.cursor.stop.value?.id }
    })
  }

  /** The change after, or before, the one on show. */
  neighbour(delta: 1 | -1): Entry | undefined {
    const entries = this.entries.value
    return this.entry.value && entries[entries.indexOf(this.entry.value) + delta]
  }

  async #read(path: WirePath, abort: AbortSignal): Promise<Entry[]> {
    const session = this.session
    const versions = unwrap(await this.host.call('fileHistory', { session, ...path }, abort))
    const last = versions.toSorted((a, b) => a.at - b.at).at(-1)
    const from = last?.to ?? last?.from ?? this.cursor.latestPoint
    const since = from && (await this.host.call('compare', { session, from }, abort))
    // The captured changes are worth showing even if the disk cannot be read.
    return entriesOf(
      since && since.ok ? [...versions, ...uncaptured(last?.path ?? path, from, since.value, last)] : versions,
    )
  }
}
