import { join, resolve } from 'node:path'
import { execa } from 'execa'

export const root = resolve(import.meta.dirname, '..')
export const cacheDir = join(root, '.cache')
export const engineDir = join(root, 'engine')

/** A failure whose message says all there is to say, so it is printed without a stack. */
export class TaskError extends Error {}

/** Runs a tool from the repository's root, with its output on the terminal. */
export const run = execa({ cwd: root, stdio: 'inherit' })

/** As `run`, but all output goes to stderr: `npm pack` builds first, and its stdout is its result. */
export const runAside = execa({ cwd: root, stdio: ['ignore', 2, 2] })

/** As `Promise.all`, but a failure waits for the other steps, so that none of their processes outlives the task. */
export async function sideBySide<Results extends unknown[]>(
  ...steps: { [Index in keyof Results]: Promise<Results[Index]> }
): Promise<Results> {
  await Promise.allSettled(steps)
  return Promise.all(steps) as Promise<Results>
}

export function announce(step: string): void {
  console.error(`\n▸ ${step}`)
}

/** Resolves a path that the user typed. npm moves to the package's root before it runs a script. */
export function fromUserDir(path: string): string {
  return resolve(process.env.INIT_CWD ?? '.', path)
}
