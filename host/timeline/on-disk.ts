// Whose files are on disk. Related conversations share one workspace, and each turn or restore hands it to one of them.
import type { Restore } from '../../shared/plan.ts'
import type { OffDisk } from '../../shared/timeline.ts'
import type { Outline, StoredTimeline } from '../engine/protocol.ts'
import type { Conversation } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import { belongsToTurn } from './turn-points.ts'

/** The conversation that a restore leaves the user in. */
export const landingOf = ({ subject, session }: Restore): string => subject?.leadsTo ?? session

/** The keys of turns, latest first. Each list shares its tail with the one before, so a point costs no copy. */
type TurnList = { key: string; earlier: TurnList } | null

function keysOf(turns: TurnList): Set<string> {
  const keys = new Set<string>()
  for (let turn = turns; turn; turn = turn.earlier) keys.add(turn.key)
  return keys
}

interface Tenure {
  /** The conversation whose files are on disk now. */
  holder?: string
  /** The turns whose work is on disk now. */
  turns: TurnList
  /** The turns whose work was on disk at each point that was asked for or restored. */
  turnsAt: Map<string | undefined, TurnList>
  /** Each conversation's last capture, or the rescue of the restore that left it. */
  lastPoints: Map<string | undefined, string>
}

function replay({ points, restores }: Outline, asked?: string): Tenure {
  const noted = new Set([asked, ...restores.map(({ target }) => target)])
  const restoresByRescue = new Map(restores.map((restore) => [restore.rescue, restore]))
  const now: Tenure = { turns: null, turnsAt: new Map(), lastPoints: new Map() }
  for (const point of points) {
    if (noted.has(point.id)) now.turnsAt.set(point.id, now.turns)
    const restore = point.kind === 'rescue' ? restoresByRescue.get(point.id) : undefined
    if (belongsToTurn(point)) {
      now.holder = point.session
      now.lastPoints.set(now.holder, point.id)
      if (point.kind === 'turn') now.turns = { key: point.id, earlier: now.turns }
    } else if (restore && restore.kind !== 'nothing') {
      now.lastPoints.set(now.holder, point.id)
      now.holder = landingOf(restore)
      if (restore.target) now.lastPoints.set(now.holder, restore.target)
      const restored = now.turnsAt.get(restore.target)
      if (restore.kind !== 'revert' && restore.kind !== 'apply' && restored !== undefined) now.turns = restored
    }
  }
  return now
}

/** Finds the point that holds the files as a branch last had them. */
export function endFinder(members: Conversation[], stored: Outline): (branch: Conversation) => string | undefined {
  const { lastPoints } = replay(stored)
  let ids: Set<string | undefined> | undefined
  const isKnown = (id: string | undefined): boolean =>
    id === stored.points.at(-1)?.id || (ids ??= new Set(stored.points.map(({ id }) => id))).has(id)
  return (branch) => {
    const own = lastPoints.get(branch.id)
    if (own && isKnown(own)) return own
    // If its files were never on disk, they are those from before the parent's turn at which it was forked.
    const cut = members.find(({ id }) => id === branch.parent)?.turns[branch.turns.length]?.key
    if (cut && isKnown(cut)) return cut
    const last = branch.turns.at(-1)?.key
    return last && stored.points.findLast(({ turn }) => turn === last)?.id
  }
}

/** Set if this conversation's files were on disk, and a relative's have taken their place. */
export async function findOffDisk(
  engine: Engine,
  self: Conversation,
  stored: StoredTimeline,
): Promise<OffDisk | undefined> {
  const { holder, turns, lastPoints } = replay(stored)
  const point = lastPoints.get(self.id)
  if (!holder || holder === self.id || !point) return undefined
  const ownTurns = replay(stored, point).turnsAt.get(point)
  if (ownTurns === undefined) return undefined

  const [own, present] = [keysOf(ownTurns), keysOf(turns)]
  const changing = new Set(stored.turns.filter(({ counts }) => counts.files > 0).map(({ key }) => key))
  const lastTurn = self.turns.at(-1)?.key
  if (!lastTurn) {
    const differs = [...changing].some((key) => own.has(key) !== present.has(key))
    return differs ? { holder, point, turns: 0, files: 0 } : undefined
  }
  const { paths } = await engine.call(self, 'drift', { session: self.id, parent: self.parent, lastTurn })
  const gone = self.turns.filter(({ key }) => changing.has(key) && own.has(key) && !present.has(key))
  return paths.length > 0 ? { holder, point, turns: gone.length, files: paths.length } : undefined
}
