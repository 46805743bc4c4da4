import { signal, type Signal } from '@preact/signals'
import { readSaved, save } from '../../saved.ts'

/** A list that this browser remembers, and that several of its tabs may change. */
export class SavedList<Item> {
  /** Change the items only with `update`. */
  readonly items: Signal<readonly Item[]>
  /** What storage held when it was last read or written. */
  #stored: string | null = null

  constructor(
    private readonly key: string,
    private readonly isItem: (value: unknown) => value is Item,
  ) {
    this.items = signal(this.#readIfChanged() ?? [])
  }

  update(change: (items: readonly Item[]) => readonly Item[]): void {
    this.items.value = change(this.#readIfChanged() ?? this.items.peek())
    save(this.key, JSON.stringify(this.items.peek()))
    this.#stored = readSaved(this.key)
  }

  #readIfChanged(): Item[] | undefined {
    const stored = readSaved(this.key)
    if (stored === this.#stored) return undefined
    this.#stored = stored
    try {
      return (JSON.parse(stored ?? '[]') as unknown[]).filter(this.isItem)
    } catch {
      return []
    }
  }
}
