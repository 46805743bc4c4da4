import type { JSX } from 'preact'
import type { Counts } from '../../shared/timeline.ts'
import type { Stop } from './stops.ts'

/** A bar is at least this fraction of the full height, so that the smallest change can still be seen. */
const MIN_HEIGHT = 0.12

/** A turn that changed only binaries or modes still gets a bar. */
const sizeOf = ({ files, added, removed }: Counts): number => Math.max(added + removed, files)

/**
 * Draws a bar for the lines that each turn changed. The bars share a few SVG paths, since 500 elements would be slow.
 */
export function Bars({ stops, lit }: { stops: readonly Stop[]; lit: ReadonlySet<string> | undefined }): JSX.Element {
  const turns = stops.filter((stop) => stop.kind === 'turn').filter(({ turn }) => turn.counts.files > 0)
  const largest = Math.max(1, ...turns.map(({ turn }) => sizeOf(turn.counts)))
  const paths = new Map<string, string>()

  for (const { id, x, turn } of turns) {
    const draw = (kind: string, from: number, to: number): void => {
      const name = lit && !lit.has(id) ? `${kind} faded` : kind
      if (to > from) paths.set(name, `${paths.get(name) ?? ''}M${x} ${(1 - from).toFixed(3)}V${(1 - to).toFixed(3)}`)
    }
    const { added, removed } = turn.counts
    // The square root keeps a three-line fix visible beside a generated file.
    const height = Math.max(MIN_HEIGHT, Math.sqrt(sizeOf(turn.counts) / largest))
    if (added + removed === 0) draw('uncounted', 0, height)
    else {
      const split = (height * removed) / (added + removed)
      draw('removed', 0, split)
      draw('added', split, height)
    }
  }

  // The units are columns and full bars. The box is 1,000 columns wide, so that rounding its width moves no bar.
  return (
    <svg class="rail-bars" viewBox="0 0 1000 1" preserveAspectRatio="none" aria-hidden="true">
      {[...paths].map(([name, path]) => (
        <path key={name} class={name} d={path} />
      ))}
    </svg>
  )
}
