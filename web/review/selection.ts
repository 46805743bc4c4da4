import { batch, computed, signal, type ReadonlySignal } from '@preact/signals'
import type { FileChange } from '../../shared/files.ts'
import type { Hunk, Overlap, PlannedFile, Resolution, Selection, StoredPlan, Unit } from '../../shared/plan.ts'

export type Tick = 'on' | 'off' | 'mixed'

export interface LineCounts {
  added: number
  removed: number
}

export interface SelectionCounts {
  written: number
  deleted: number
  unticked: number
}

export type SelectablePlan = Pick<StoredPlan, 'files' | 'units' | 'onlyCopies' | 'byProducts' | 'yours' | 'overlaps'> &
  Partial<Pick<StoredPlan, 'kind'>>

interface Choice {
  ticked: boolean
  /** Write the point's own side in place of the merge. */
  exact?: boolean
  /** Some, but not all, of the file's hunks. */
  hunks?: Hunk[]
  /** For a conflict that is settled region by region, the regions that go back. */
  take?: number[]
}

const TICKED: Choice = { ticked: true }
const UNTICKED: Choice = { ticked: false }

export const isPureRename = ({ before }: FileChange, { after }: FileChange): boolean =>
  before.kind === 'file' && after.kind === 'file' && before.content === after.content

export function countLines(hunks: readonly Hunk[]): LineCounts {
  const counts = { added: 0, removed: 0 }
  for (const { before, after } of hunks) {
    counts.removed += before[1] - before[0]
    counts.added += after[1] - after[0]
  }
  return counts
}

/** What the user has ticked in a plan. Every number is an index into the plan's files. A unit shares one tick. */
export class SelectionModel {
  readonly files: readonly PlannedFile[]
  readonly units: readonly Unit[]
  readonly onlyCopies: ReadonlySet<number>
  readonly byProducts: ReadonlySet<number>
  /** The files that hold a change which is the user's, or may be. */
  readonly yours: ReadonlySet<number>
  readonly counts: ReadonlySignal<SelectionCounts> = computed(() => this.count())
  /** The selection in the form that `apply` takes. */
  readonly wire: ReadonlySignal<Selection> = computed(() => this.toWire())
  readonly resolutions: ReadonlySignal<Resolution[]> = computed(() =>
    [...this.choices.value].flatMap(([file, { take }]) => (take ? { file, take } : [])),
  )

  /** The plan is about one turn or step, so a tick on a conflict must not undo other work in the file. */
  private readonly isOneChange: boolean
  private readonly unitsByFile = new Map<number, Unit>()
  private readonly overlaps: ReadonlyMap<number, Overlap>
  private readonly choices = signal<ReadonlyMap<number, Choice>>(new Map())
  /**
   * The line counts of files' exact versions, known once they have been shown. The plan counts only a merge's lines.
   */
  private readonly exactLines = signal<ReadonlyMap<number, LineCounts>>(new Map())

  constructor(plan: SelectablePlan) {
    this.files = plan.files
    this.units = plan.units
    this.isOneChange = plan.kind === 'revert' || plan.kind === 'apply'
    this.onlyCopies = new Set(plan.onlyCopies)
    this.byProducts = new Set(plan.byProducts)
    this.yours = new Set(plan.yours)
    this.overlaps = new Map(plan.overlaps.map((overlap) => [overlap.file, overlap]))
    for (const unit of plan.units) for (const index of unit.files) this.unitsByFile.set(index, unit)
  }

  /** The choices that the engine has carried over to a plan. */
  static fromWire(plan: SelectablePlan, wire: Selection, resolutions: readonly Resolution[]): SelectionModel {
    const selection = new SelectionModel(plan)
    selection.set(wire.include ?? [], true)
    for (const index of wire.exact ?? []) selection.setExact(index, true)
    for (const { file, hunks } of wire.hunks ?? []) {
      selection.choose(file, { ticked: true, exact: selection.isExact(file), hunks })
    }
    for (const { file, take } of resolutions) selection.resolve(file, take)
    selection.set(wire.exclude ?? [], false)
    return selection
  }

  unitOf(index: number): Unit | undefined {
    return this.unitsByFile.get(index)
  }

  tick(index: number): Tick {
    const choice = this.choice(index)
    return !choice.ticked ? 'off' : choice.hunks || choice.take ? 'mixed' : 'on'
  }

  tickOfAll(indexes: readonly number[]): Tick {
    const first = indexes[0] === undefined ? 'off' : this.tick(indexes[0])
    return indexes.every((index) => this.tick(index) === first) ? first : 'mixed'
  }

  /** Ticks or unticks whole files, with the other files of their units. */
  set(indexes: readonly number[], ticked: boolean): void {
    const choices = new Map(this.choices.value)
    const lists = new Set(indexes.map((index) => this.unitOf(index)?.files ?? [index]))
    for (const index of [...lists].flat()) choices.set(index, { ticked, exact: choices.get(index)?.exact })
    this.choices.value = choices
  }

  /** The state of the files' checkbox. */
  boxOf(indexes: readonly number[]): Tick {
    const boxes = new Set(
      indexes.map((index) => {
        const regions = this.tickedRegions(index)
        return regions && regions.length === this.takenRegions(index)?.length ? 'on' : this.tick(index)
      }),
    )
    return boxes.size > 1 ? 'mixed' : ([...boxes][0] ?? 'off')
  }

  toggle(indexes: readonly number[]): void {
    const ticked = this.boxOf(indexes) !== 'on'
    batch(() => {
      this.set(indexes, ticked)
      for (const index of ticked ? indexes : []) {
        const regions = this.tickedRegions(index)
        if (regions) this.resolve(index, regions)
      }
    })
  }

  /** The regions of a conflict that a tick takes, where it does not overwrite the file. */
  tickedRegions(index: number): number[] | undefined {
    return this.isOneChange ? this.overlapOf(index)?.regions.map((_, region) => region) : undefined
  }

  isExact(index: number): boolean {
    return this.choice(index).exact ?? false
  }

  setExact(index: number, exact: boolean): void {
    this.choose(index, { ticked: true, exact })
  }

  /** Whether the present choice for this file would lose a change that is the user's, or may be. */
  replacesYours(index: number): boolean {
    const { ticked, exact = false, take } = this.choice(index)
    if (!ticked || !this.yours.has(index)) return false
    if (take) return take.length > 0
    return exact || !this.files[index]!.exact
  }

  /** The regions of a conflict that can be chosen one by one. A unit goes back whole. */
  overlapOf(index: number): Overlap | undefined {
    return this.unitOf(index) ? undefined : this.overlaps.get(index)
  }

  takenRegions(index: number): readonly number[] | undefined {
    return this.choice(index).take
  }

  /** Takes back these regions of a conflict, and every change in the file that does not conflict. */
  resolve(index: number, take: readonly number[]): void {
    this.choose(index, { ticked: true, take: [...new Set(take)].sort((a, b) => a - b) })
  }

  noteExactLines(index: number, lines: LineCounts): void {
    this.exactLines.value = new Map(this.exactLines.peek()).set(index, lines)
  }

  chosenHunks(index: number, all: readonly Hunk[]): readonly Hunk[] {
    const choice = this.choice(index)
    return choice.ticked ? (choice.hunks ?? all) : []
  }

  toggleHunk(index: number, all: readonly Hunk[], hunk: Hunk): void {
    const starts = new Set(this.chosenHunks(index, all).map(({ before }) => before[0]))
    if (!starts.delete(hunk.before[0])) starts.add(hunk.before[0])
    const hunks = all.filter(({ before }) => starts.has(before[0]))
    const partial = hunks.length > 0 && hunks.length < all.length
    this.choose(index, { ticked: hunks.length > 0, exact: this.isExact(index), ...(partial && { hunks }) })
  }

  /** The lines that the file changes if it is ticked. */
  lines(index: number): LineCounts {
    const { ticked, hunks, exact, take } = this.choice(index)
    // The plan has line counts only for overwriting the whole file, and none for a choice of regions.
    if (take || (!ticked && this.tickedRegions(index))) return { added: 0, removed: 0 }
    if (hunks) return countLines(hunks)
    return (exact && this.exactLines.value.get(index)) || this.files[index]!
  }

  private choice(index: number): Choice {
    return this.choices.value.get(index) ?? (this.files[index]!.selected ? TICKED : UNTICKED)
  }

  private choose(index: number, choice: Choice): void {
    batch(() => {
      this.set([index], choice.ticked)
      this.choices.value = new Map(this.choices.value).set(index, choice)
    })
  }

  private count(): SelectionCounts {
    const counts = { written: 0, deleted: 0, unticked: 0 }
    this.files.forEach((file, index) => {
      const { ticked, exact } = this.choice(index)
      if (ticked) counts[((exact && file.exact) || file.after).kind === 'absent' ? 'deleted' : 'written']++
      else counts.unticked++
    })
    return counts
  }

  private toWire(): Selection {
    const wire: Selection = {}
    this.files.forEach((file, index) => {
      const { ticked, exact, hunks, take } = this.choice(index)
      // A resolution selects its file by itself.
      if (take) return
      if (ticked !== file.selected) (wire[ticked ? 'include' : 'exclude'] ??= []).push(index)
      if (ticked && exact) (wire.exact ??= []).push(index)
      if (ticked && hunks) (wire.hunks ??= []).push({ file: index, hunks })
    })
    return wire
  }
}
