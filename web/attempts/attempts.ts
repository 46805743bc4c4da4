// Attempts are the ways in which related conversations go on from the same turns.
import type { TestRun, Timeline, Turn } from '../../shared/timeline.ts'
import { lanesOf, type Lane } from '../timeline/branches.ts'

export interface Attempt {
  lane: Lane
  /** From the turn at which it parts from the others. */
  turns: [Turn, ...Turn[]]
}

export interface Choice {
  /** Oldest first. */
  attempts: Attempt[]
  /** The index of the open conversation's. */
  own: number
}

/** A fork at a step has the same turn as its source, cut short. */
const identityOf = ({ key, cutAt }: Turn): string => `${key} ${cutAt}`

/** The column of the first turn that two conversations do not share. */
function partingOf(a: Lane, b: Lane): number {
  const column = a.turns.findIndex((turn, x) => !b.turns[x] || identityOf(turn) !== identityOf(b.turns[x]))
  return column < 0 ? a.turns.length : column
}

function attemptFrom(lane: Lane, column: number): Attempt | undefined {
  const [first, ...later] = lane.turns.slice(column)
  return first && { lane, turns: [first, ...later] }
}

const latestOf = ({ turns }: Attempt): number => turns.at(-1)!.at

/** When the attempt began. A turn that is cut short began with its source's, so there the next one counts. */
const startOf = ({ turns }: Attempt): number => turns.find(({ cutAt }) => !cutAt)?.at ?? Number.MAX_SAFE_INTEGER

/** Every row of a chat asks, so the answer is worked out once for each timeline. */
const known = new WeakMap<Timeline, Map<number, Choice>>()

/** The open conversation's turns that have several attempts, by their numbers. */
export function choicesOf(timeline: Timeline): Map<number, Choice> {
  const choices = known.get(timeline) ?? findChoices(timeline)
  known.set(timeline, choices)
  return choices
}

function findChoices(timeline: Timeline): Map<number, Choice> {
  const lanes = lanesOf(timeline).filter(({ branch }) => !branch.unrelated)
  const open = lanes.find(({ branch }) => branch.session === timeline.session)!
  const choices = new Map<number, Choice>()
  for (const [column, parting] of Map.groupBy(lanes, (lane) => partingOf(open, lane))) {
    const own = attemptFrom(open, column)
    const others = parting.flatMap((lane) => attemptFrom(lane, column) ?? [])
    if (!own || others.length === 0) continue
    // An attempt that was itself forked later on is represented by the conversation that was worked in last.
    const byFirstTurn = Map.groupBy(others, ({ turns }) => identityOf(turns[0]))
    const latest = [...byFirstTurn.values()].map((same) => same.reduce((a, b) => (latestOf(b) > latestOf(a) ? b : a)))
    const attempts = [own, ...latest].sort((a, b) => startOf(a) - startOf(b) || a.lane.row - b.lane.row)
    choices.set(own.turns[0].turn, { attempts, own: attempts.indexOf(own) })
  }
  return choices
}

/** What a conversation did since it parted from the open one. For the open one, since it last parted from any. */
export function attemptOf(lane: Lane, lanes: Lane[], session: string): Attempt | undefined {
  const open = lanes.find(({ branch }) => branch.session === session)
  if (!open) return undefined
  if (lane !== open) return attemptFrom(lane, partingOf(open, lane))
  const partings = lanes.map((other) => partingOf(open, other)).filter((column) => column < open.turns.length)
  return attemptFrom(open, Math.max(0, ...partings))
}

/** The turn that the attempt was started with, and so has its prompt and its note. */
export const openingOf = ({ turns }: Attempt): Turn => turns.find(({ cutAt }) => !cutAt) ?? turns[0]

export const modelsOf = ({ turns }: Attempt): string[] => [...new Set(turns.flatMap(({ models = [] }) => models))]

/** `isStale`: the attempt changed files after that run. */
export function lastTestOf({ turns }: Attempt): (TestRun & { isStale: boolean }) | undefined {
  const index = turns.findLastIndex(({ lastTest }) => lastTest)
  const { lastTest, steps = [] } = turns[index] ?? {}
  if (!lastTest) return undefined
  const isStale =
    steps.some(({ step, files }) => step > lastTest.step && files > 0) ||
    turns.slice(index + 1).some(({ counts }) => counts.files > 0)
  return { ...lastTest, isStale }
}
