// The changed line that a search has led to.
import type { TextDiff } from './compare.ts'
import type { Block } from './layout.ts'

export interface SoughtLine {
  side: 'before' | 'after'
  index: number
}

/** The first added line that has a text, or else the first removed one. The text is in lower case. */
export function findChangedLine(diff: TextDiff, text: string): SoughtLine | undefined {
  for (const side of ['after', 'before'] as const) {
    for (const { [side]: range } of diff.hunks) {
      const offset = diff[side].lines.slice(...range).findIndex((line) => line.toLowerCase().includes(text))
      if (offset >= 0) return { side, index: range[0] + offset }
    }
  }
  return undefined
}

export const holdsLine = (block: Block, { side, index }: SoughtLine): boolean =>
  block.kind === 'change' && block[side][0] <= index && index < block[side][1]
