// Whose files are on disk. Related conversations share one workspace, and each turn or restore hands it to one of them.
import type { Restore } from '../../shared/plan.ts'
import type { OffDisk } from '../../shared/timeline.ts'
import type { Outline, StoredTimeline } from '../engine/protocol.ts'
import type { Conversation } from '../harness.ts'
import type { Parts } from '../parts.ts'
import { belongsToTurn } from './turn-points.ts'

/** The conversation that a restore leaves the user in. */
export const landingOf = ({ subject, session }: Restore): string => subject?.leadsTo ?? session

interface Tenure {
  /** The conversation whose files are on disk now. */
  holder?: string
  /** The keys of the turns whose work is on disk now. */
  turns: string[]
  /** The same for each point. */
  turnsAt: Map<string | undefined, string[]>
  /** Each conversation's last capture, or the rescue of the restore that left it. */
  lastPoints: Map<string | undefined, string>
}

function replay({ points, restores }: Outline): Tenure {
  const restoresByRescue = new Map(restores.map((restore) => [restore.rescue, restore]))
  const now: Tenure = { turns: [], turnsAt: new Map(), lastPoints: new Map() }
  for (const point of points) {
    now.turnsAt.set(point.id, now.turns)
    const restore = restoresByRescue.get(point.id)
    if (belongsToTurn(point)) {
      now.holder = point.session
      now.lastPoints.set(now.holder, point.id)
      if (point.kind === 'turn') now.turns = [...now.turns, point.id]
    } else if (restore && restore.kind !== 'nothing') {
      now.lastPoints.set(now.holder, point.id)
      now.holder = landingOf(restore)
      if (restore.target) now.lastPoints.set(now.holder, restore.target)
      if (restore.kind !== 'revert') now.turns = now.turnsAt.get(restore.target) ?? now.turns
    }
  }
  return now
}

/** Finds the point that holds the files as a branch last had them. */
export function endFinder(members: Conversation[], stored: Outline): (branch: Conversation) => string | undefined {
  const { lastPoints } = replay(stored)
  const known = new Set<string | undefined>(stored.points.map(({ id }) => id))
  return (branch) => {
    // If its files were never on disk, they are those from before the parent's turn at which it was forked.
    const cut = members.find(({ id }) => id === branch.parent)?.turns[branch.turns.length]?.key
    const last = branch.turns.at(-1)?.key
    const ofLastTurn = stored.points.findLast(({ turn }) => last && turn === last)?.id
    return [lastPoints.get(branch.id), cut, ofLastTurn].find((id) => known.has(id))
  }
}

/** Set if this conversation's files were on disk, and a relative's have taken their place. */
export async function findOffDisk(
  { engine }: Parts,
  self: Conversation,
  stored: StoredTimeline,
): Promise<OffDisk | undefined> {
  const { holder, turns: present, turnsAt, lastPoints } = replay(stored)
  const point = lastPoints.get(self.id)
  const own = point && turnsAt.get(point)
  if (!holder || holder === self.id || !point || !own) return undefined

  const changing = stored.turns.filter(({ counts }) => counts.files > 0).map(({ key }) => key)
  const lastTurn = self.turns.at(-1)?.key
  if (!lastTurn) {
    const differs = changing.some((key) => own.includes(key) !== present.includes(key))
    return differs ? { holder, point, turns: 0, files: 0 } : undefined
  }
  const { paths } = await engine.call(self.workspace, 'drift', { session: self.id, parent: self.parent, lastTurn })
  const gone = self.turns.filter(({ key }) => changing.includes(key) && own.includes(key) && !present.includes(key))
  return paths.length > 0 ? { holder, point, turns: gone.length, files: paths.length } : undefined
}
