import { engineDir, run } from '../tools.ts'

/** Tests that a stand-in cannot express, under the reason. */
export type Skipped = Record<string, string[]>

/** Says what is skipped and why, and returns the arguments that do it. */
export function skipArguments(skipped: Skipped): string[] {
  for (const [reason, names] of Object.entries(skipped)) {
    console.error([`Skipped, since ${reason}:`, ...names].join('\n  '))
  }
  return Object.values(skipped).flatMap((names) => names.flatMap((name) => ['--skip', name]))
}

/** Runs modules of engine/tests/engine. `env` tells their support/system.rs what to run on. */
export async function runEngineTests(
  modules: string[],
  env: Record<string, string>,
  skipped: Skipped = {},
): Promise<void> {
  const build = ['--locked', '--all-features', '--test', 'engine']
  const harness = [...modules.map((name) => `${name}::`), ...skipArguments(skipped)]
  await run('cargo', ['test', ...build, '--', ...harness], { cwd: engineDir, env })
}
