// Binary search over states of which some cannot be judged.
import type { Verdict } from '../../shared/bisect.ts'

/** The indexes of the last state that is known to pass, and of the first that is known to fail. */
export interface Bounds {
  good: number
  bad: number
}

export type Judge = (index: number) => Promise<Verdict>

/** Narrows the bounds until no candidate between them is left, or all that are left were skipped. */
export async function narrow(bounds: Bounds, candidates: number[], judge: Judge): Promise<Bounds> {
  let { good, bad } = bounds
  const skipped = new Set<number>()
  for (;;) {
    const between = candidates.filter((index) => good < index && index < bad)
    const middle = (between.length - 1) / 2
    const [nearest] = between
      .map((index, position) => ({ index, distance: Math.abs(position - middle) }))
      .filter(({ index }) => !skipped.has(index))
      .sort((a, b) => a.distance - b.distance)
    if (!nearest) return { good, bad }

    const verdict = await judge(nearest.index)
    if (verdict === 'pass') good = nearest.index
    else if (verdict === 'fail') bad = nearest.index
    else skipped.add(nearest.index)
  }
}

/** The first of the candidates that passes. */
export async function firstPassing(
  candidates: number[],
  judge: Judge,
  goesOn = (): boolean => true,
): Promise<number | undefined> {
  for (const index of candidates) {
    if (!goesOn()) return undefined
    if ((await judge(index)) === 'pass') return index
  }
  return undefined
}

/**
 * Tries the likely places for a pass before `end`: the start, where the code under test first exists, and then turns
 * ever further back.
 */
export async function findPassQuickly(
  end: number,
  turns: number[],
  judge: Judge,
  goesOn: () => boolean,
): Promise<number | undefined> {
  for (let [low, high, index] = [0, end, 0]; low < high && goesOn(); index = (low + high) >> 1) {
    const verdict = await judge(index)
    if (verdict === 'pass') return index
    if (verdict === 'skip') low = index + 1
    else high = index
  }
  const back = turns.filter((index) => index < end).toReversed()
  return firstPassing(
    back.filter((_, distance) => Number.isInteger(Math.log2(distance + 1))),
    judge,
    goesOn,
  )
}

/** Every state before `end`, latest first. Turns and steps alternate, so that a search gets far back and looks closely. */
export function everyState(end: number, turns: number[]): number[] {
  const back = turns.filter((index) => index < end).toReversed()
  return [...new Set([...Array(end).keys()].flatMap((distance) => [back[distance] ?? [], end - 1 - distance].flat()))]
}
