// Joins the turns of the session logs with the points of the store.
import { isDeepStrictEqual } from 'node:util'
import type { HeadMove, Restore } from '../../shared/plan.ts'
import { excerpt } from '../../shared/text/format.ts'
import type { Branch, Mark, Timeline, Turn } from '../../shared/timeline.ts'
import type { LostWork } from '../../shared/wire.ts'
import type { StoredPoint, StoredTimeline } from '../engine/protocol.ts'
import { type Conversation, type Conversations, type Header, type LoggedTurn, sharedTurns } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import type { Recorders } from '../capture/recorders.ts'
import type { Families } from './families.ts'
import { PROMPT_LENGTH, withWords } from './subjects.ts'
import { endFinder, findOffDisk } from './on-disk.ts'
import type { Revisions } from './revisions.ts'
import { belongsToTurn, turnLocator } from './turn-points.ts'

/** More than a screen of the chat. A conversation of up to twice as many turns is quick enough to be sent whole. */
const LATEST_TURNS = 50

export class Timelines {
  constructor(
    private readonly engine: Engine,
    private readonly conversations: Conversations,
    private readonly families: Families,
    private readonly recorders: Recorders,
    private readonly revisions: Revisions,
  ) {}

  async read(header: Header, isLatestEnough?: boolean): Promise<Timeline> {
    // The revision is read first, so that a change during the rest makes the next `wait` answer at once.
    const { running, ...latest } = await this.revisions.read(header)
    const self = await this.conversations.read(header.id)
    if (isLatestEnough && self.turns.length > 2 * LATEST_TURNS)
      return { ...latest, running, ...(await this.#latestPart(self)) }
    // The store counts half a turn only once it knows of it.
    await this.families.numbers.tell(self, [self])
    const stored = await this.families.timeline(self)
    const members = await this.families.members(self, stored)
    const describe = turnDescriber(this.recorders, stored, await this.#lostWork(self, stored))
    const endOf = endFinder(members, stored)
    const branches = members.map((member): Branch => {
      const { id: session, title, parent } = member
      const source = members.find(({ id }) => id === parent)
      const inherited = sharedTurns(member, source)
      const turns = member.turns.slice(inherited).map(describe)
      return { session, title, parent, inherited, turns, end: endOf(member) }
    })
    // Redo names the unrelated conversation whose work was reverted or applied. Older restores are not worth its log.
    const isOfOther = stored.redo?.subject?.of !== undefined
    const holders = isOfOther ? await this.families.everyone(self) : members
    const worded = (restore: Restore): Restore => ({
      ...restore,
      subject: restore.subject && withWords(restore.subject, holders),
    })
    const { movedTo, mayHaveMovedHere } = await this.engine.call(header, 'whereabouts', {})
    const unrewound = notRewound(self, members, stored, describe)
    return {
      ...latest,
      session: self.id,
      workspace: stored.workspace,
      ...(movedTo && { hasMoved: true }),
      ...(mayHaveMovedHere && { mayHaveMovedHere }),
      turns: self.turns.map(describe),
      marks: marksOf({ ...stored, restores: stored.restores.map(worded) }),
      branches,
      waiting: self.waiting,
      redo: stored.redo && worded(stored.redo),
      unfinished: stored.unfinished && worded(stored.unfinished),
      notRewound: unrewound,
      offDisk: unrewound ? undefined : await findOffDisk(this.engine, self, stored),
      running,
      storeBytes: stored.storeBytes,
      unprotected: stored.unprotected,
    }
  }

  /** Each turn here is exactly as in the whole timeline. What needs the earlier turns is left out. */
  async #latestPart(self: Conversation): Promise<Omit<Timeline, 'revision' | 'running'>> {
    const turns = self.turns.slice(-LATEST_TURNS)
    await this.families.numbers.tell(self, [{ id: self.id, turns }])
    // One more turn is read, for what happened between it and the first of these.
    const keys = self.turns.slice(-LATEST_TURNS - 1).map(({ key }) => key)
    const stored = await this.families.timelineFrom(self, keys)
    const { workspace, storeBytes, unprotected } = stored
    return {
      session: self.id,
      workspace,
      turns: turns.map(turnDescriber(this.recorders, stored, await this.#lostWork(self, stored))),
      earlierTurns: self.turns.length - turns.length,
      marks: [],
      branches: [],
      storeBytes,
      unprotected,
    }
  }

  async #lostWork(self: Conversation, stored: StoredTimeline): Promise<LostWork[]> {
    const isOwn = (key: string): boolean => self.turns.some((turn) => turn.key === key)
    const losing = [...stored.turns, ...stored.halves].filter(({ key, hadLosses }) => hadLosses && isOwn(key))
    const turns = [...new Set(losing.map(({ key }) => key))]
    return turns.length > 0 ? this.engine.call(self, 'lostWork', { session: self.id, turns }) : []
  }
}

function marksOf({ points, restores }: StoredTimeline): Mark[] {
  const byRescue = new Map(restores.map((restore) => [restore.rescue, restore]))
  const marks: Mark[] = []
  for (const { id, kind, session, at, name } of points) {
    if (kind === 'named' || kind === 'rescue')
      marks.push({ point: id, kind, session, at, name, restore: byRescue.get(id) })
  }
  return marks
}

function turnDescriber(recorders: Recorders, stored: StoredTimeline, lostWork: LostWork[]): (turn: LoggedTurn) => Turn {
  const lost = new Map(lostWork.map(({ turn, ...work }) => [turn, work]))
  const locate = turnLocator(recorders, stored)
  const summaries = new Map(stored.turns.map((turn) => [turn.key, turn]))
  const movesBefore = headMovesBeforeTurns(stored.points)

  return (logged) => {
    const { turn, key, prompt, origin, at, cutAt } = logged
    const { all, start, end, steps, failure, capturing, running } = locate(logged)
    const headMoves = all.flatMap(({ id, headMove }) => (id !== key && headMove) || [])
    // A store that fails may not even be able to note that the turn's later captures did.
    const hasOpenStep = steps.some(({ tools, after }) => tools.length > 0 && !after)
    const isCutShort = start && hasOpenStep && end?.kind !== 'end' && !running && !capturing
    const captured = start?.unprotected ? 'unprotected' : 'complete'
    const uncaptured = failure === undefined ? (capturing ? 'capturing' : 'missing') : 'failed'
    const summary = cutAt ? stored.halves.find((half) => half.key === key && half.cutAt === cutAt) : summaries.get(key)
    const { ignoredFiles, elsewhere = [] } = summary ?? {}
    return {
      turn,
      key,
      prompt: excerpt(prompt, PROMPT_LENGTH),
      origin,
      at,
      running,
      state: start ? captured : uncaptured,
      failure,
      unprotected: start?.unprotected ?? 0,
      reduced: start?.reduced ?? false,
      point: start?.id,
      end: end?.id,
      counts: summary?.counts ?? { files: 0, added: 0, removed: 0 },
      ignoredFiles: ignoredFiles || undefined,
      elsewhere: elsewhere.length > 0 ? elsewhere : undefined,
      lost: lost.get(key),
      othersFiles: summary?.othersFiles || undefined,
      unreadable: isCutShort || summary?.unreadable,
      outside: summaries.get(key)?.outside,
      headMoves: headMoves.length > 0 ? headMoves : undefined,
      headMoveBefore: movesBefore.get(key),
      models: logged.models,
      lastTest: logged.lastTest,
      note: logged.note,
      hasAccount: logged.hasAccount,
      steering: logged.steering?.map(({ id, step, text }) => ({ id, step, text: excerpt(text, PROMPT_LENGTH) })),
      cutAt,
      steps: steps.map(({ step, tools, before, after }) => {
        const during = before && after ? all.slice(all.indexOf(before) + 1, all.indexOf(after) + 1) : []
        const files = during.reduce((sum, { changed }) => sum + changed, 0)
        return {
          step,
          tools,
          descriptions: logged.descriptions?.get(step),
          calls: logged.calls?.get(step),
          before: before?.id,
          after: after?.id,
          files,
        }
      }),
    }
  }
}

/** By the id of a turn's point. A named point or a rescue may have been the first to see a move between two turns. */
function headMovesBeforeTurns(points: StoredPoint[]): Map<string, HeadMove> {
  const moves = new Map<string, HeadMove>()
  let since: HeadMove | undefined
  for (const point of points) {
    if (point.headMove) since = { from: since?.from ?? point.headMove.from, to: point.headMove.to }
    if (point.kind === 'turn' && since && !isDeepStrictEqual(since.from, since.to)) moves.set(point.id, since)
    if (belongsToTurn(point)) since = undefined
  }
  return moves
}

/** For a fork that the shell made and that has no turn of its own: the point that its files should go back to. */
function notRewound(
  self: Conversation,
  members: Conversation[],
  stored: StoredTimeline,
  describe: (turn: LoggedTurn) => Turn,
): Timeline['notRewound'] {
  const parentId = members.find(({ id }) => id === self.id)?.parent
  const parent = members.find(({ id }) => id === parentId)
  if (!parent || sharedTurns(self, parent) < self.turns.length) return undefined
  if (stored.restores.some(({ session, source, undone }) => session === self.id && (source || !undone)))
    return undefined
  const later = parent.turns.slice(self.turns.length).map(describe)
  const point = later[0]?.point
  return point && later.some(({ counts }) => counts.files > 0) ? { point } : undefined
}
