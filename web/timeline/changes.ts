import { batch, signal } from '@preact/signals'
import type { Comparison } from '../../shared/files.ts'
import type { Refusal } from '../../shared/refusal.ts'
import { spanKey, type Comparisons } from './comparisons.ts'
import type { Span } from './stops.ts'
import type { Scene } from './views.ts'

const NO_CHANGES: Comparison = { files: [], left: [], leftCount: 0 }

/** The comparison on show. The last one stays until the next has arrived, so that scrubbing does not flicker. */
export class Changes {
  readonly shown = signal<{ key: string; comparison: Comparison; scene: Scene }>()
  /** Whether `shown` belongs to an earlier request. */
  readonly loading = signal(false)
  readonly refusal = signal<Refusal>()
  #ticket = 0

  constructor(private readonly comparisons: Comparisons) {}

  /** Shows a scene, and then fetches the spans that are likely to be next. */
  async show(scene: Scene, next: Span[] = []): Promise<void> {
    const { span } = scene
    const ticket = ++this.#ticket
    this.comparisons.cancelExcept(span ? [span, ...next] : next)
    const key = span ? spanKey(span) : ''
    const settle = (comparison?: Comparison, refusal?: Refusal): void =>
      batch(() => {
        if (comparison) this.shown.value = { key, comparison, scene }
        this.refusal.value = refusal
        this.loading.value = !comparison && !refusal
      })

    if (!span || span.from === span.to) settle(NO_CHANGES)
    else {
      const shown = this.shown.peek()
      const known = this.comparisons.peek(span) ?? (shown?.key === key ? shown.comparison : undefined)
      settle(known)
      const result = await this.comparisons.get(span)
      if (ticket !== this.#ticket) return
      if (!result.ok) return settle(undefined, result.refusal)
      if (!known || !isSame(known, result.value)) settle(result.value)
    }

    for (const neighbour of next) {
      if (ticket !== this.#ticket) return
      if (neighbour.from !== neighbour.to) await this.comparisons.get(neighbour)
    }
  }

  stop(): void {
    this.#ticket += 1
    this.comparisons.clear()
    this.shown.value = undefined
  }
}

/** A refresh that finds nothing new must not redraw the diff under the reader. */
const isSame = (a: Comparison, b: Comparison): boolean =>
  a === b || (a.files.length === b.files.length && JSON.stringify(a) === JSON.stringify(b))
