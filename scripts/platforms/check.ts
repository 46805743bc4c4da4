// `npm run check:platforms`: all that can be learnt about the other platforms without leaving this one.
import { join } from 'node:path'
import { crossDir, ensureTarget, targetOf, TARGETS, THIS_PLATFORM } from '../platforms.ts'
import { announce, engineDir, run, TaskError } from '../tools.ts'
import { testOnFoldingVolume } from './folding.ts'
import { testUnderWine } from './wine.ts'

const CHECKS: Record<string, () => Promise<void>> = {
  ...Object.fromEntries(Object.keys(TARGETS).map((platform) => [platform, () => clippyFor(platform)])),
  folding: testOnFoldingVolume,
  wine: testUnderWine,
}

/** Runs the named checks, or all that make sense here. */
export async function checkPlatforms(names: string[]): Promise<void> {
  const byDefault = Object.keys(TARGETS).filter((platform) => platform !== THIS_PLATFORM)
  if (process.platform === 'linux') byDefault.push('folding')
  if (THIS_PLATFORM === 'linux-x64') byDefault.push('wine')
  const checks = (names.length > 0 ? names : byDefault).map((name) => {
    const check = CHECKS[name]
    if (check) return check
    throw new TaskError(`Unknown check "${name}". Choose from: ${Object.keys(CHECKS).join(', ')}.`)
  })
  for (const check of checks) await check()
}

/** Nothing is linked, so it needs no C compiler or SDK. */
async function clippyFor(platform: string): Promise<void> {
  const target = targetOf(platform)
  await ensureTarget(target)
  announce(`Clippy for ${target}`)
  // Each of the three C libraries has its own way to leave its C uncompiled.
  const withoutC = [`--config=target.${target}.zstd.rustc-link-lib=[]`, '--features=blake3/pure']
  const env = { LIBSQLITE3_SYS_USE_PKG_CONFIG: '1', CARGO_TARGET_DIR: join(crossDir, 'check') }
  // The dev profile would spend minutes optimising macros.
  const build = ['--all-targets', '--all-features', '--release', '--locked', '--target', target, ...withoutC]
  await run('cargo', ['clippy', ...build, '--', '-D', 'warnings'], { cwd: engineDir, env })
}
