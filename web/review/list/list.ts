import { computed, signal, type ReadonlySignal } from '@preact/signals'
import type { WirePath } from '../../../shared/files.ts'
import { groupOf, pathsOf, type Entry } from '../entries.ts'
import type { SelectionModel } from '../selection.ts'
import { pathKey } from '../../paths.ts'
import { buildTree, flatten, isContainer, type Container, type Row } from './tree.ts'

/** The user's filter and folds. They are kept apart from the files, so that they survive a move to another turn. */
export class ListState {
  readonly filter = signal('')
  /** Containers that the user has opened or folded, by key. */
  readonly toggled = signal<ReadonlyMap<string, boolean>>(new Map())
}

/** A longer list of paths that cannot be compared or brought back starts folded. */
const MAX_OPEN_LEFT = 8

// A name may be stored decomposed, while keyboards type it composed.
const searchable = (text: string): string => text.normalize().toLowerCase()

/** The entries as a tree that can be filtered, folded and stepped through. */
export class FileList {
  readonly groups: ReadonlySignal<Container[]> = computed(() =>
    buildTree(this.#matching(), (entry) => groupOf(entry, this.selection)),
  )
  readonly rows: ReadonlySignal<Row[]> = computed(() =>
    flatten(this.groups.value, (container) => this.isOpen(container)),
  )
  /** The rows of every entry that passes the filter, folded away or not. */
  readonly #leaves = computed(() => flatten(this.groups.value, () => true).filter(({ node }) => !isContainer(node)))
  /** The entry that was first under this filter. It stays on show when a tick moves it. */
  #first: { filter: string; entry: Entry | undefined } | undefined

  constructor(
    readonly entries: readonly Entry[],
    readonly state: ListState,
    private readonly selection?: SelectionModel,
  ) {}

  isOpen(container: Container): boolean {
    const chosen = this.state.toggled.value.get(container.key)
    if (chosen !== undefined) return chosen
    const { kind, group, size, ignored } = container
    if (this.state.filter.value.trim()) return true
    if (kind === 'folder') return group === 'ignored' || ignored < size
    if (this.groups.value.length === 1) return true
    return group === 'left' || group === 'vanished' ? size <= MAX_OPEN_LEFT : group !== 'ignored'
  }

  setOpen(containers: readonly Container[], open: boolean): void {
    const toggled = new Map(this.state.toggled.peek())
    for (const { key } of containers) toggled.set(key, open)
    this.state.toggled.value = toggled
  }

  /** Setting a filter forgets the folds, since they could hide what the filter finds. */
  setFilter(filter: string): void {
    this.state.toggled.value = new Map()
    this.state.filter.value = filter
  }

  /** The entry that holds a path, under either name of a rename, or else the first. */
  shown(path: WirePath | undefined): Entry | undefined {
    const key = path && pathKey(path)
    const found = key && this.entries.find((entry) => pathsOf(entry).some((held) => pathKey(held) === key))
    const filter = this.state.filter.value
    if (this.#first?.filter !== filter) {
      const inSight = this.rows.peek().find(({ node }) => !isContainer(node)) ?? this.#leaves.peek()[0]
      this.#first = { filter, entry: inSight?.node as Entry | undefined }
    }
    return found || this.#first.entry || this.entries[0]
  }

  /** The next or previous entry on screen. If the filter hides `entry`, the next is the first that it shows. */
  neighbour(entry: Entry, step: 1 | -1): Entry | undefined {
    const leaves = this.#leaves.value
    return leaves[leaves.findIndex(({ node }) => node === entry) + step]?.node as Entry | undefined
  }

  /** Opens the containers above an entry. */
  reveal(entry: Entry): void {
    const folded: Container[] = []
    for (let row = this.#leaves.value.find(({ node }) => node === entry); row; row = row.parent) {
      if (isContainer(row.node) && !this.isOpen(row.node)) folded.push(row.node)
    }
    if (folded.length > 0) this.setOpen(folded, true)
  }

  #matching(): readonly Entry[] {
    const words = searchable(this.state.filter.value).split(/\s+/).filter(Boolean)
    if (words.length === 0) return this.entries
    return this.entries.filter((entry) =>
      pathsOf(entry).some(({ path }) => {
        const text = searchable(path)
        return words.every((word) => text.includes(word))
      }),
    )
  }
}
