import type { Branch, Mark, Timeline, Turn } from '../../shared/timeline.ts'

/** A branch with its place in the tree of forks. */
export interface Lane {
  branch: Branch
  parent?: Lane
  depth: number
  row: number
  /** The lane's inherited turns, followed by its own. */
  turns: Turn[]
}

/** A turn that is cut short began with its source's, so there the next one counts. What has no prompt yet is newest. */
const beganAt = ([first, next]: Turn[]): number => (first?.cutAt ? next : first)?.at ?? Number.MAX_SAFE_INTEGER

/** Orders attempts, given by their turns, oldest first. */
export const byStart = (a: Turn[], b: Turn[]): number => beganAt(a) - beganAt(b)

/** Every related conversation, each followed by those that part from its own turns. Attempts at one turn are siblings. */
export function lanesOf(timeline: Timeline): Lane[] {
  const { session, turns } = timeline
  const branches = timeline.branches.some((branch) => branch.session === session)
    ? timeline.branches
    : [...timeline.branches, { session, title: '', inherited: 0, turns }]
  const known = new Set(branches.map((branch) => branch.session))
  // A fork whose source is gone starts a tree of its own.
  const forks = Map.groupBy(branches, ({ parent }) => (parent && known.has(parent) ? parent : undefined))

  const lanes: Lane[] = []
  const visit = (branch: Branch, parent?: Lane): void => {
    const inherited = parent?.turns.slice(0, branch.inherited) ?? []
    const lane: Lane = {
      branch,
      parent,
      depth: 0,
      row: 0,
      turns: branch.session === session ? turns : [...inherited, ...branch.turns],
    }
    lanes.push(lane)
    for (const fork of forks.get(branch.session) ?? []) visit(fork, lane)
  }
  for (const root of forks.get(undefined) ?? []) visit(root)

  const ownTurns = (lane: Lane): Turn[] => lane.turns.slice(startOf(lane))
  const twigs = Map.groupBy(lanes, trunkOf)
  const rows: Lane[] = []
  const place = (lane: Lane, depth: number): void => {
    rows.push(Object.assign(lane, { depth, row: rows.length }))
    for (const twig of twigs.get(lane)?.sort((a, b) => byStart(ownTurns(a), ownTurns(b))) ?? []) place(twig, depth + 1)
  }
  for (const root of twigs.get(undefined) ?? []) place(root, 0)
  return rows
}

/** The column of a lane's first own turn. */
export const startOf = (lane: Lane): number => (lane.parent ? Math.min(lane.branch.inherited, lane.turns.length) : 0)

/** For a lane and each of its ancestors, how many of its columns are part of this lane's history. */
export function reachOf(lane: Lane): Map<Lane, number> {
  const reach = new Map<Lane, number>([[lane, Infinity]])
  let columns = Infinity
  for (let child = lane; child.parent; child = child.parent) {
    columns = Math.min(columns, startOf(child))
    reach.set(child.parent, columns)
  }
  return reach
}

/** The lane that a fork's line leaves from: the nearest ancestor that has the last inherited turn as its own. */
export function trunkOf(lane: Lane): Lane | undefined {
  let trunk = lane.parent
  while (trunk?.parent && startOf(trunk) >= startOf(lane)) trunk = trunk.parent
  return trunk
}

/**
 * The marks on a lane's rail: its own, those made in an ancestor before the fork's place, and the rescues of restores
 * that left it. Marks of a conversation that is no longer listed go on every rail, so that they stay within reach.
 */
export function marksOf(lane: Lane, lanes: Lane[], marks: Mark[]): Mark[] {
  const reach = reachOf(lane)
  const { session } = lane.branch
  return marks.filter((mark) => {
    if (mark.restore?.session === session || mark.restore?.source === session) return true
    const home = lanes.find(({ branch }) => branch.session === mark.session)
    if (!home) return true
    const columns = reach.get(home)
    return columns !== undefined && mark.at < (home.turns[columns]?.at ?? Infinity)
  })
}
