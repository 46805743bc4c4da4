// Attempts are the ways in which related conversations go on from the same turns.
import type { TestRun, Timeline, Turn } from '../../shared/timeline.ts'
import { byStart, lanesOf, type Lane } from '../timeline/branches.ts'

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

/** Forks from one step have the same half of a turn, and differ in the prompt that follows it. */
const attemptId = (attempt: Attempt): string => `${identityOf(attempt.turns[0])} ${openingOf(attempt).key}`

const hasPrompt = ({ turns }: Attempt): boolean => turns.length > 1 || !turns[0].cutAt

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
  const partings = new Map(lanes.map((lane) => [lane, partingOf(open, lane)]))
  const columns = [...partings.values()].flatMap((x) => (open.turns[x - 1]?.cutAt ? [x - 1, x] : x))
  for (const column of new Set(columns.sort((a, b) => a - b))) {
    const own = attemptFrom(open, column)
    if (!own) continue
    const others = lanes
      .flatMap((lane) => (partings.get(lane)! >= column && attemptFrom(lane, column)) || [])
      .filter((attempt) => hasPrompt(attempt) && attemptId(attempt) !== attemptId(own))
    if (others.length === 0) continue
    // An attempt that was itself forked later on is represented by the conversation that was worked in last.
    const latest = [...Map.groupBy(others, attemptId).values()].map((same) =>
      same.reduce((a, b) => (latestOf(b) > latestOf(a) ? b : a)),
    )
    const attempts = [own, ...latest].sort((a, b) => byStart(a.turns, b.turns) || a.lane.row - b.lane.row)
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
export const openingOf = ({ turns }: Attempt): Turn => (turns[0].cutAt && turns[1]) || turns[0]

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
