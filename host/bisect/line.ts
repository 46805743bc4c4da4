// The states that a conversation's files went through, oldest first.
import type { Moment } from '../../shared/bisect.ts'
import type { Target } from '../../shared/plan.ts'
import type { OutlinedPoint } from '../engine/protocol.ts'
import type { Conversation, LoggedTurn } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import type { Recorders } from '../capture/recorders.ts'
import type { Targets } from '../restore/resolving.ts'
import type { Families } from '../timeline/families.ts'
import { refuse } from '../support/refusal.ts'
import { findOffDisk } from '../timeline/on-disk.ts'
import { turnLocator, type TurnPoints } from '../timeline/turn-points.ts'

export interface State {
  moment: Moment
  /** The state lies inside a turn or at its end, so it is tried only once that turn is under suspicion. */
  isInner: boolean
  /** The turns and steps that ran since the state before. Between two turns, this is empty. */
  madeBy: { turn: LoggedTurn; step?: number }[]
}

export interface LineSources {
  engine: Engine
  families: Families
  recorders: Recorders
  targets: Targets
}

/** Reads the states to search, from the good end to the files as they are now. */
export async function readLine(sources: LineSources, self: Conversation, good: Target | undefined): Promise<State[]> {
  const stored = await sources.families.timeline(self)
  const locate = turnLocator(sources.recorders, stored)
  const line: State[] = []
  // If no point closes a step or a turn, it becomes a suspect at the next point.
  let unclosed: State['madeBy'] = []
  for (const turn of self.turns) {
    for (const { moment, madeBy, isInner } of statesOf(turn, locate(turn))) {
      unclosed.push(...madeBy)
      if (!moment.point || moment.point === line.at(-1)?.moment.point) continue
      line.push({ moment, isInner, madeBy: unclosed })
      unclosed = []
    }
  }
  if (line.length === 0 && good === undefined) throw refuse('nothing-to-search')

  // While a relative's files are on disk, this conversation's own are in a point.
  const offDisk = await findOffDisk(sources.engine, self, stored)
  const last: Moment = offDisk ? { side: 'point', point: offDisk.point } : { side: 'now' }
  line.push({ moment: last, isInner: false, madeBy: unclosed })
  return good === undefined ? line : startAt(sources, self, line, good)
}

function statesOf(turn: LoggedTurn, { start, steps, all }: TurnPoints<OutlinedPoint>): State[] {
  const at = (side: Moment['side'], point: OutlinedPoint | undefined, step?: number): Moment => ({
    side,
    point: point?.id,
    turn: turn.turn,
    key: turn.key,
    step,
  })
  const end = all.findLast(({ kind }) => kind === 'end')
  return [
    { moment: at('before', start), isInner: false, madeBy: [] },
    ...steps.flatMap(({ step, before, after }) => [
      { moment: at('before', before, step), isInner: true, madeBy: before ? [{ turn }] : [] },
      { moment: at('after', after, step), isInner: true, madeBy: [before || after ? { turn, step } : { turn }] },
    ]),
    ...(end && end === steps.at(-1)?.after ? [] : [{ moment: at('after', end), isInner: true, madeBy: [{ turn }] }]),
  ]
}

/** Drops what came before the good point. A named point or a rescue takes its place by when it was captured. */
async function startAt(sources: LineSources, self: Conversation, line: State[], good: Target): Promise<State[]> {
  const { point, subject } = await sources.targets.resolve(self, good)
  const index = line.findIndex(({ moment }) => moment.point === point)
  if (index >= 0) return line.slice(index)

  const ids = (await sources.families.outline(self, true)).points.map(({ id }) => id)
  const later = new Set(ids.slice(ids.indexOf(point) + 1))
  const rest = line.filter((state) => state === line.at(-1) || later.has(state.moment.point ?? ''))
  return [{ moment: { side: 'point', point, name: subject.name }, isInner: false, madeBy: [] }, ...rest]
}
