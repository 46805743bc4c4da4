import { engineDir, run } from '../tools.ts'

/** Tests that a stand-in cannot express, under the reason. */
export type Skipped = Record<string, string[]>

/** Runs modules of engine/tests/engine. `env` tells their support/system.rs what to run on. */
export async function runEngineTests(modules: string[], skipped: Skipped, env: Record<string, string>): Promise<void> {
  for (const [reason, names] of Object.entries(skipped)) {
    console.error([`Skipped, since ${reason}:`, ...names].join('\n  '))
  }
  const filters = modules.map((name) => `${name}::`)
  const skips = Object.values(skipped).flatMap((names) => names.flatMap((name) => ['--skip', name]))
  const build = ['--locked', '--all-features', '--test', 'engine']
  await run('cargo', ['test', ...build, '--', ...filters, ...skips], { cwd: engineDir, env })
}
