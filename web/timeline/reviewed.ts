// How far the user has reviewed a conversation. This browser remembers it, as the id of a point.
import { computed, signal, type ReadonlySignal } from '@preact/signals'
import type { FileChange } from '../../shared/files.ts'
import type { Refusal } from '../../shared/refusal.ts'
import type { Timeline, Turn } from '../../shared/timeline.ts'
import type { Host } from '../host.ts'
import { pathKey } from '../paths.ts'
import { Request, unwrap } from '../request.ts'
import { readSaved, save } from '../saved.ts'
import { latestPoint, pointsOf } from './stops.ts'
import { text } from './text.ts'

interface Saved {
  point: string
  at: number
  /** The latest point of the conversation's turns when the mark was set. Turns after it are new. */
  turnPoint?: string
}

export interface Unreviewed {
  /** The point where the unreviewed changes start. It is missing while the conversation has no point. */
  from?: string
  /** When the user last marked the conversation as reviewed, if ever. */
  markedAt?: number
  /** The index of the first turn that is not wholly reviewed. */
  column: number
  /** How many turns from there on changed files. */
  turns: number
}

export class Reviewed {
  readonly unreviewed: ReadonlySignal<Unreviewed>
  /** `outdated`: the files had changed since they were shown, so nothing was marked. */
  readonly #marking = new Request<'marked' | 'outdated'>()
  readonly #saved = signal<Saved>()
  /** The timeline of this revision may not have the marked point yet. */
  #markedAtRevision: string | undefined

  constructor(
    private readonly host: Host,
    private readonly session: string,
    private readonly timeline: ReadonlySignal<Timeline | undefined>,
  ) {
    this.reload()
    this.unreviewed = computed(() => {
      const { turns = [], marks = [] } = timeline.value ?? {}
      const saved = this.#saved.value ?? (timeline.value && inherited(timeline.value))
      const known = [...turns.flatMap(pointsOf), ...marks.map(({ point }) => point)]
      // If the marked point has been deleted, everything counts as unreviewed again.
      const isTooNew = timeline.value?.revision === this.#markedAtRevision
      const valid = saved && (isTooNew || known.includes(saved.point)) ? saved : undefined
      const last = turns.findIndex((turn) => valid?.turnPoint && pointsOf(turn).includes(valid.turnPoint))
      const column = last < 0 ? 0 : turns[last]!.end === valid?.turnPoint ? last + 1 : last
      return {
        from: valid?.point ?? turns.find(({ point }) => point)?.point,
        markedAt: valid?.at,
        column,
        turns: turns.slice(column).filter(({ counts }) => counts.files > 0).length,
      }
    })
  }

  get isBusy(): boolean {
    return this.#marking.isLoading
  }

  /** Why the last attempt marked nothing. */
  get setback(): 'outdated' | Refusal | undefined {
    return this.#marking.value === 'outdated' ? 'outdated' : this.#marking.refusal
  }

  /** Reads the saved mark again, since another tab may have set it. */
  reload(): void {
    this.#saved.value = load(this.session) ?? this.#saved.peek()
  }

  /** Marks the files as reviewed, if they are still as the user has `seen` them. */
  mark(seen: readonly FileChange[]): Promise<void> {
    const [timeline, { from }] = [this.timeline.value, this.unreviewed.value]
    const session = this.session
    const isAsSeen = async (to?: string): Promise<boolean> =>
      fingerprint(unwrap(await this.host.call('compare', { session, from, to })).files) === fingerprint(seen)

    return this.#marking.run(async () => {
      if (!timeline || !(await isAsSeen())) return 'outdated'
      const at = Date.now()
      let point = latestPoint(timeline.turns, timeline.marks)
      // No point holds edits by hand, or the result of a restore, until the next turn.
      if (!point || !(await isAsSeen(point))) {
        point = unwrap(await this.host.call('mark', { session, name: text.reviewedName(at) })).point
        if (!(await isAsSeen(point))) return 'outdated'
      }
      this.#markedAtRevision = this.timeline.peek()?.revision
      this.#saved.value = { point, at, turnPoint: lastEnd(timeline.turns) }
      save(`reviewed.${session}`, JSON.stringify(this.#saved.value))
      return 'marked'
    })
  }
}

const lastEnd = (turns: Turn[]): string | undefined => turns.findLast(({ end }) => end)?.end

/** Git-ignored files are left out, or a log that grows would never let the user finish. */
const fingerprint = (files: readonly FileChange[]): string =>
  JSON.stringify(files.filter(({ gitIgnored }) => !gitIgnored).map((file) => [pathKey(file), file.after]))

function load(session: string): Saved | undefined {
  try {
    const saved = JSON.parse(readSaved(`reviewed.${session}`) ?? '') as Saved
    return typeof saved.point === 'string' && typeof saved.at === 'number' ? saved : undefined
  } catch {
    return undefined
  }
}

/** A fork starts with what was reviewed in its nearest ancestor, as far as it shares those turns. */
function inherited({ session, turns, branches }: Timeline): Saved | undefined {
  const byId = new Map(branches.map((branch) => [branch.session, branch]))
  let shared = turns
  for (let fork = byId.get(session); fork?.parent; fork = byId.get(fork.parent)) {
    shared = shared.slice(0, fork.inherited)
    const saved = load(fork.parent)
    if (!saved) continue
    const point = shared.flatMap(pointsOf).find((point) => point === saved.turnPoint) ?? lastEnd(shared)
    return point && saved.turnPoint ? { point, at: saved.at, turnPoint: point } : undefined
  }
  return undefined
}
