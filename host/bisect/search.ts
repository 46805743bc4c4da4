// Binary search over states of which some cannot be judged.
import type { Verdict } from '../../shared/bisect.ts'

/** The indexes of the last state that is known to pass, and of the first that is known to fail. */
export interface Bounds {
  good: number
  bad: number
}

/** Narrows the bounds until no candidate between them is left, or all that are left were skipped. */
export async function narrow(
  bounds: Bounds,
  candidates: number[],
  judge: (index: number, bounds: Bounds) => Promise<Verdict>,
): Promise<Bounds> {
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

    const verdict = await judge(nearest.index, { good, bad })
    if (verdict === 'pass') good = nearest.index
    else if (verdict === 'fail') bad = nearest.index
    else skipped.add(nearest.index)
  }
}

/** The first of the candidates that can be judged. */
export async function firstJudged(
  candidates: number[],
  judge: (index: number) => Promise<Verdict>,
): Promise<{ index: number; verdict: Verdict } | undefined> {
  for (const index of candidates) {
    const verdict = await judge(index)
    if (verdict !== 'skip') return { index, verdict }
  }
  return undefined
}
