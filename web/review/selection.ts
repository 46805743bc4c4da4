import { batch, computed, signal, type ReadonlySignal } from '@preact/signals'
import type { FileChange } from '../../shared/files.ts'
import type { Hunk, PlannedFile, Selection, StoredPlan, Unit } from '../../shared/plan.ts'
import { pathKey } from '../paths.ts'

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

export type SelectablePlan = Pick<StoredPlan, 'files' | 'units' | 'onlyCopies' | 'byProducts'>

interface Choice {
  ticked: boolean
  /** Write the point's own side in place of the merge. */
  exact?: boolean
  /** Some, but not all, of the file's hunks. */
  hunks?: Hunk[]
}

type Chosen = [PlannedFile, Choice]

const TICKED: Choice = { ticked: true }
const UNTICKED: Choice = { ticked: false }

const sidesKey = ({ before, after, exact }: PlannedFile): string => JSON.stringify([before, after, exact])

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
  readonly counts: ReadonlySignal<SelectionCounts> = computed(() => this.count())
  /** What `apply` takes. */
  readonly wire: ReadonlySignal<Selection> = computed(() => this.toWire())

  private readonly unitsByFile = new Map<number, Unit>()
  private readonly choices = signal<ReadonlyMap<number, Choice>>(new Map())
  /** Choices about files that this plan lacks, kept for a later plan that has them again. */
  private readonly elsewhere: Chosen[] = []
  /** A plan counts the lines of a merge. Those of the exact version are known once it has been shown. */
  private readonly exactLines = signal<ReadonlyMap<number, LineCounts>>(new Map())

  /** `previous` is the selection of the plan that this one replaces. Choices about unchanged files carry over. */
  constructor(plan: SelectablePlan, previous?: SelectionModel) {
    this.files = plan.files
    this.units = plan.units
    this.onlyCopies = new Set(plan.onlyCopies)
    this.byProducts = new Set(plan.byProducts)
    for (const unit of plan.units) for (const index of unit.files) this.unitsByFile.set(index, unit)
    if (previous) this.carryOver(previous)
  }

  unitOf(index: number): Unit | undefined {
    return this.unitsByFile.get(index)
  }

  tick(index: number): Tick {
    const choice = this.choice(index)
    return !choice.ticked ? 'off' : choice.hunks ? 'mixed' : 'on'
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

  toggle(indexes: readonly number[]): void {
    this.set(indexes, this.tickOfAll(indexes) !== 'on')
  }

  isExact(index: number): boolean {
    return this.choice(index).exact ?? false
  }

  setExact(index: number, exact: boolean): void {
    this.choose(index, { ticked: true, exact })
  }

  noteExactLines(index: number, lines: LineCounts): void {
    this.exactLines.value = new Map(this.exactLines.peek()).set(index, lines)
  }

  /** The hunks that will be applied, out of all the file's hunks. */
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
    const { hunks, exact } = this.choice(index)
    if (hunks) return countLines(hunks)
    return (exact && this.exactLines.value.get(index)) || this.files[index]!
  }

  /** Whether both write the same bytes to the same paths, if this one's files at `except` are left out. */
  writesTheSameAs(other: SelectionModel, except: readonly number[] = []): boolean {
    return this.describeWrites(new Set(except)) === other.describeWrites(new Set())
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

  private carryOver(previous: SelectionModel): void {
    const made = [...previous.choices.peek()].map(([index, choice]): Chosen => [previous.files[index]!, choice])
    const indexes = new Map(this.files.map((file, index) => [pathKey(file), index]))
    const choices = new Map<number, Choice>()
    for (const [old, choice] of [...previous.elsewhere, ...made]) {
      const index = indexes.get(pathKey(old))
      const file = this.files[index ?? -1]
      if (index === undefined || !file) this.elsewhere.push([old, choice])
      else if (sidesKey(old) === sidesKey(file) && old.selected === file.selected) choices.set(index, choice)
      // The user wanted to keep some or all of this file. Newer edits in it are no reason to overwrite it whole.
      else if (!choice.ticked || choice.hunks) choices.set(index, { ticked: false })
    }
    this.choices.value = choices
    // A choice may have reached only some files of a unit. Leaving all of it is the side that loses nothing.
    const torn = this.units.filter(({ files }) => this.tickOfAll(files) === 'mixed')
    this.set(
      torn.flatMap(({ files }) => files),
      false,
    )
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

  private describeWrites(except: ReadonlySet<number>): string {
    const writes = this.files.flatMap((file, index) => {
      const { ticked, exact = false, hunks } = this.choice(index)
      return ticked && !except.has(index) ? [[pathKey(file), sidesKey(file), exact, hunks]] : []
    })
    return JSON.stringify(writes)
  }

  private toWire(): Selection {
    const wire: Selection = {}
    this.files.forEach((file, index) => {
      const { ticked, exact, hunks } = this.choice(index)
      if (ticked !== file.selected) (wire[ticked ? 'include' : 'exclude'] ??= []).push(index)
      if (ticked && exact) (wire.exact ??= []).push(index)
      if (ticked && hunks) (wire.hunks ??= []).push({ file: index, hunks })
    })
    return wire
  }
}
