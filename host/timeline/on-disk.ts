// Whose files are on disk. Related conversations share one workspace, and each restore, or turn that
// changes files, hands it to one of them.
import type { Restore } from '../../shared/plan.ts'
import type { OffDisk } from '../../shared/timeline.ts'
import type { StoredTimeline } from '../engine/protocol.ts'
import type { Drift } from '../../shared/wire.ts'
import type { Conversation, Conversations, Header } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import type { Families } from './families.ts'
import { beforeCut, belongsToTurn } from './turn-points.ts'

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
  /** The turns that ran on a relative's files and changed none, as a question does. */
  visits: Set<string | undefined>
  /** The conversations that a restore has left, and that have had no turn since. */
  left: Set<string | undefined>
}

function replay({ points, restores, turns }: StoredTimeline, asked?: string): Tenure {
  const unchanging = new Set<string | undefined>(
    turns.filter(({ counts, unreadable }) => counts.files === 0 && !unreadable).map(({ key }) => key),
  )
  const noted = new Set([asked, ...restores.map(({ target }) => target)])
  const restoresByRescue = new Map(restores.map((restore) => [restore.rescue, restore]))
  const now: Tenure = { turns: null, turnsAt: new Map(), lastPoints: new Map(), visits: new Set(), left: new Set() }
  for (const point of points) {
    if (noted.has(point.id)) now.turnsAt.set(point.id, now.turns)
    const restore = point.kind === 'rescue' ? restoresByRescue.get(point.id) : undefined
    if (belongsToTurn(point)) {
      now.left.delete(point.session)
      if (now.holder !== point.session && now.lastPoints.has(point.session) && unchanging.has(point.turn)) {
        now.visits.add(point.turn)
        continue
      }
      now.holder = point.session
      now.lastPoints.set(now.holder, point.id)
      if (point.kind === 'turn') now.turns = { key: point.id, earlier: now.turns }
    } else if (restore && restore.kind !== 'nothing') {
      now.lastPoints.set(now.holder, point.id)
      now.left.add(restore.source ?? restore.session)
      now.holder = landingOf(restore)
      now.left.delete(now.holder)
      if (restore.target) now.lastPoints.set(now.holder, restore.target)
      const restored = now.turnsAt.get(restore.target)
      if (restore.kind !== 'revert' && restore.kind !== 'apply' && restored !== undefined) now.turns = restored
    }
  }
  return now
}

/** Finds the point that holds the files as a branch last had them. */
export function endFinder(
  members: Conversation[],
  stored: StoredTimeline,
): (branch: Conversation) => string | undefined {
  const { lastPoints } = replay(stored)
  let ids: Set<string | undefined> | undefined
  const isKnown = (id: string | undefined): boolean =>
    id === stored.points.at(-1)?.id || (ids ??= new Set(stored.points.map(({ id }) => id))).has(id)
  return (branch) => {
    const own = lastPoints.get(branch.id)
    if (own && isKnown(own)) return own
    // If its files were never on disk, they are those from before the parent's turn at which it was forked.
    const last = branch.turns.at(-1)
    const cut = members.find(({ id }) => id === branch.parent)?.turns[branch.turns.length]?.key
    if (cut && isKnown(cut) && !last?.cutAt) return cut
    const points = last ? stored.points.filter(({ turn }) => turn === last.key) : []
    return beforeCut(points, last?.cutAt).at(-1)?.id
  }
}

/** Set if this conversation's files were on disk, and a relative's have taken their place or a restore took them. */
export async function findOffDisk(
  engine: Engine,
  self: Conversation,
  stored: StoredTimeline,
): Promise<OffDisk | undefined> {
  const { holder, turns, lastPoints, visits } = replay(stored)
  const point = lastPoints.get(self.id)
  const readDrift = (lastTurn: string): Promise<Drift> =>
    engine.call(self, 'drift', { session: self.id, parent: self.parent, lastTurn })
  if (!holder || !point) return undefined
  const changing = new Set(stored.turns.filter(({ counts }) => counts.files > 0).map(({ key }) => key))
  if (holder === self.id) {
    const lastWork = self.turns.findLast(({ key }) => changing.has(key))?.key
    const taken = lastWork && (await readDrift(lastWork)).taken
    return taken
      ? { holder: taken.by, point: taken.point, turns: 0, files: taken.paths.length, paths: taken.paths }
      : undefined
  }
  const ownTurns = replay(stored, point).turnsAt.get(point)
  if (ownTurns === undefined) return undefined

  const [own, present] = [keysOf(ownTurns), keysOf(turns)]
  const lastTurn = self.turns.findLast(({ key }) => !visits.has(key))?.key
  if (!lastTurn) {
    const differs = [...changing].some((key) => own.has(key) !== present.has(key))
    return differs ? { holder, point, turns: 0, files: 0 } : undefined
  }
  const { paths } = await readDrift(lastTurn)
  const gone = self.turns.filter(({ key }) => changing.has(key) && own.has(key) && !present.has(key))
  return paths.length > 0 ? { holder, point, turns: gone.length, files: paths.length } : undefined
}

/** Whether the folder is another conversation's now, so that this one must not start to work in it by itself. */
export async function isDisplaced(
  engine: Engine,
  conversations: Conversations,
  families: Families,
  header: Header,
): Promise<boolean> {
  const stored = await families.timeline(header)
  if (replay(stored).left.has(header.id)) return true
  const offDisk = await findOffDisk(engine, await conversations.read(header.id), stored)
  return offDisk !== undefined && !offDisk.paths
}
