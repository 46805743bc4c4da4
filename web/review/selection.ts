import { computed, signal, type ReadonlySignal } from '@preact/signals'
import type { FileChange } from '../../shared/files.ts'
import type { Hunk, PlannedFile, Selection } from '../../shared/plan.ts'
import { pathKey } from '../paths.ts'

export type Tick = 'on' | 'off' | 'mixed'

export interface LineCounts {
  added: number
  removed: number
}

export interface SelectionCounts {
  written: number
  deleted: number
}

export interface SelectionOptions {
  /** Leave git-ignored logs, databases and build output unticked unless they have to be brought back. */
  ignoredDefaults?: boolean
  /** The selection of the plan that this one replaces. Choices about files that are the same in both carry over. */
  previous?: SelectionModel | undefined
}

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

const GENERATED_FOLDER = /(^|\/)(logs?|te?mp|dist|build|out|target|bin|obj|coverage|\.next|\.nuxt|\.output)\//i
const GENERATED_FILE =
  /\.(log(\.\d+)?|(db|sqlite3?)(-wal|-shm|-journal)?|duckdb|rdb|pid|o|a|so|pyc|class|map|tsbuildinfo)$/i

function isByProduct(file: PlannedFile): boolean {
  if (!file.gitIgnored || file.change === 'create' || file.renamePair !== undefined) return false
  if (file.authors.some((author) => author.kind === 'tool')) return false
  return GENERATED_FOLDER.test(file.path) || GENERATED_FILE.test(file.path)
}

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

/** What the user has ticked in a plan. Every number is an index into the plan's files. */
export class SelectionModel {
  readonly files: readonly PlannedFile[]
  readonly counts: ReadonlySignal<SelectionCounts> = computed(() => this.count())
  /** What `apply` takes. */
  readonly wire: ReadonlySignal<Selection> = computed(() => this.toWire())

  private readonly defaults: readonly boolean[]
  private readonly choices = signal<ReadonlyMap<number, Choice>>(new Map())
  /** Choices about files that this plan lacks, kept for a later plan that has them again. */
  private readonly elsewhere: Chosen[] = []
  /** A plan counts the lines of a merge. Those of the exact version are known once it has been shown. */
  private readonly exactLines = signal<ReadonlyMap<number, LineCounts>>(new Map())

  constructor(plan: { files: readonly PlannedFile[] }, { ignoredDefaults, previous }: SelectionOptions = {}) {
    this.files = plan.files
    this.defaults = plan.files.map((file) => file.selected && !(ignoredDefaults && isByProduct(file)))
    if (previous) this.carryOver(previous)
  }

  tick(index: number): Tick {
    const choice = this.choice(index)
    return !choice.ticked ? 'off' : choice.hunks ? 'mixed' : 'on'
  }

  tickOfAll(indexes: readonly number[]): Tick {
    const first = indexes[0] === undefined ? 'off' : this.tick(indexes[0])
    return indexes.every((index) => this.tick(index) === first) ? first : 'mixed'
  }

  /** Ticks or unticks whole files. */
  set(indexes: readonly number[], ticked: boolean): void {
    const choices = new Map(this.choices.value)
    for (const index of indexes) choices.set(index, { ticked, exact: choices.get(index)?.exact })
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

  writesTheSameAs(other: SelectionModel): boolean {
    return this.describeWrites() === other.describeWrites()
  }

  private choice(index: number): Choice {
    return this.choices.value.get(index) ?? (this.defaults[index] ? TICKED : UNTICKED)
  }

  private choose(index: number, choice: Choice): void {
    this.choices.value = new Map(this.choices.value).set(index, choice)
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
  }

  private count(): SelectionCounts {
    const counts = { written: 0, deleted: 0 }
    this.files.forEach((file, index) => {
      const { ticked, exact } = this.choice(index)
      if (ticked) counts[((exact && file.exact) || file.after).kind === 'absent' ? 'deleted' : 'written']++
    })
    return counts
  }

  private describeWrites(): string {
    const writes = this.files.flatMap((file, index) => {
      const { ticked, exact = false, hunks } = this.choice(index)
      return ticked ? [[pathKey(file), sidesKey(file), exact, hunks]] : []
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
