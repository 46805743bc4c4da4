import { cpus, loadavg, release, totalmem } from 'node:os'
import { execa } from 'execa'

export function median(values: number[]): number {
  const sorted = values.toSorted((left, right) => left - right)
  return ((sorted[(sorted.length - 1) >> 1] ?? NaN) + (sorted[sorted.length >> 1] ?? NaN)) / 2
}

/** In milliseconds. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now()
  await work()
  return performance.now() - started
}

export const figure = (value: number): string => value.toLocaleString('en-US', { maximumSignificantDigits: 3 })

export const bytes = (count: number): string =>
  count < 1e6 ? `${figure(count / 1e3)} kB` : `${figure(count / 1e6)} MB`

export async function megabytesOnDisk(directories: string[]): Promise<number[]> {
  const { stdout } = await execa('du', ['-sk', ...directories], { lines: true })
  return stdout.map((line) => (parseInt(line) * 1024) / 1e6)
}

/** As Markdown, ready for the docs. The first row is the header. */
export function printTable([header = [], ...rows]: string[][]): void {
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column]?.length ?? 0)))
  const line = (row: string[]): string =>
    `| ${widths.map((width, column) => (row[column] ?? '').padEnd(width)).join(' | ')} |`
  console.log(
    ['', header, widths.map((width) => '-'.repeat(width)), ...rows]
      .map((row) => row && line(row as string[]))
      .join('\n'),
  )
}

export function describeMachine(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`
  return `${cpus().length} × ${cpus()[0]?.model}, ${memory}, ${process.platform} ${release()}, load ${loadavg()[0]?.toFixed(1)}`
}
