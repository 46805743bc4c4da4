import { computed } from '@preact/signals'
import type { FileState } from '../../../shared/files.ts'
import { sidesOf, type FileEntry } from '../entries.ts'
import { SavedList } from './saved-list.ts'

/** Beyond this many ticks the oldest are dropped, since the browser's storage is small and is shared with dsh. */
const MAX_TICKS = 5000
const HASH_LENGTH = 16

const stateKey = (state: FileState): string =>
  state.kind === 'file' ? `${state.content.slice(-HASH_LENGTH)} ${state.mode}` : JSON.stringify(state)

function changeKey(entry: FileEntry): string {
  const { before, after } = sidesOf(entry)
  return [entry.key, stateKey(before), stateKey(after)].join('\n')
}

/** The changes that the user has read. A tick is tied to both sides of a file, so a further change clears it. */
export class Viewed {
  readonly #list = new SavedList('viewed', (value) => typeof value === 'string')
  readonly #keys = computed(() => new Set(this.#list.items.value))

  has(entry: FileEntry): boolean {
    return this.#keys.value.has(changeKey(entry))
  }

  toggle(entry: FileEntry): void {
    const key = changeKey(entry)
    const added = this.has(entry) ? [] : [key]
    this.#list.update((keys) => [...keys.filter((other) => other !== key), ...added].slice(-MAX_TICKS))
  }
}

export const viewed: Viewed = new Viewed()
