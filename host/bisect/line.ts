// The states that led to the folder's present files, oldest first.
import type { Moment } from '../../shared/bisect.ts'
import type { Restore, Target } from '../../shared/plan.ts'
import type { FolderPoint } from '../../shared/wire.ts'
import type { Conversation } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import type { Recorders } from '../capture/recorders.ts'
import type { Targets } from '../restore/resolving.ts'
import type { Families } from '../timeline/families.ts'
import { refuse } from '../support/refusal.ts'
import { describeTurn, type Folder, readFolder } from '../timeline/folder.ts'
import { findOffDisk } from '../timeline/on-disk.ts'
import { turnLocator } from '../timeline/turn-points.ts'

export interface State {
  moment: Moment
  /** Equal for equal files. */
  contents: string
  /** The state is not the start of a turn, so it is tried only once its neighbours are under suspicion. */
  isInner: boolean
  /** A restore has run since the state before. */
  followsRestore?: boolean
  /** What that restore went back over. Changes that were not `session`'s may have stayed. */
  passedOver?: { states: State[]; session: string }
}

export interface Line {
  states: State[]
  turns: Folder['turns']
}

export interface LineSources {
  engine: Engine
  families: Families
  recorders: Recorders
  targets: Targets
}

/** Reads the states to search, from the good end to the files as they are now. */
export async function readLine(sources: LineSources, self: Conversation, good: Target | undefined): Promise<Line> {
  const points = await sources.engine.call(self, 'points', {})
  const folder = await readFolder(sources.families, self)
  const start = good === undefined ? undefined : (await sources.targets.resolve(self, good)).point
  const all = statesOf(sources.recorders, folder, points, self.id)
  if (all.length === 0) throw refuse('nothing-to-search')

  // While a relative's files are on disk, this conversation's own are in a point.
  const offDisk = await findOffDisk(sources.engine, self, await sources.families.timeline(self))
  const indexes = new Map(all.map(({ moment }, index) => [moment.point, index]))
  const end = offDisk && indexes.get(offDisk.point)
  if (end === undefined) all.push({ moment: { side: 'now' }, contents: 'now', isInner: false })

  const byRescue = new Map(folder.stored.restores.map((restore) => [restore.rescue, restore]))
  const first = (start && indexes.get(start)) || 0
  const states: State[] = []
  // Going backwards, a rewind leads straight to its target. So an attempt that was given up is not on the line.
  for (let index = end ?? all.length - 1; index > first;) {
    const restore = byRescue.get(all[index - 1]!.moment.point ?? '')
    const target = restore?.target && wentBack(restore) ? indexes.get(restore.target) : undefined
    const before = target !== undefined && target < index ? target : index - 1
    const passedOver = restore && { states: all.slice(before + 1, index), session: restore.source ?? restore.session }
    states.push({ ...all[index]!, followsRestore: restore !== undefined, passedOver })
    index = before
  }
  states.push({ ...all[first]!, isInner: false })
  return { states: states.reverse(), turns: folder.turns }
}

const wentBack = ({ kind, state, isPartial }: Restore): boolean =>
  state === 'complete' && !isPartial && ['rewind', 'switch', 'redo', 'roll-back'].includes(kind)

function statesOf(recorders: Recorders, { stored, turns }: Folder, points: FolderPoint[], asker: string): State[] {
  const locate = turnLocator(recorders, stored)
  const moments = new Map<string | undefined, Moment>()
  const untrusted = new Set<string>()
  for (const known of turns.values()) {
    const { session, title, key, turn } = describeTurn(known, asker)
    const { start, steps, all } = locate(known.turn)
    const note = (point: string | undefined, side: Moment['side'], step?: number): void => {
      if (!moments.has(point)) moments.set(point, { side, point, session, title, turn, key, step })
    }
    if (start) note(start.id, 'before')
    else untrusted.add(key)
    for (const { step, before, after } of steps) {
      note(before?.id, 'before', step)
      note(after?.id, 'after', step)
    }
    for (const { id } of all) note(id, 'after')
  }
  return points
    .filter(({ id }) => !untrusted.has(id))
    .map(({ id, kind, name, contents }) => ({
      moment: moments.get(id) ?? { side: 'point', point: id, name, isSave: kind === 'save' || undefined },
      contents,
      isInner: kind !== 'turn',
    }))
}
