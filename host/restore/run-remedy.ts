// Runs the commands of one remedy under a conversation's sandbox.
import { mkdtemp, realpath, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import type { Remedy } from '../../shared/wire.ts'
import type { Shell, ShellRun } from '../dsh/harness.ts'
import { toShellLine } from '../support/shell-words.ts'

type Place = Omit<ShellRun, 'command'>
type Exit = Awaited<ReturnType<Shell['run']>>

/**
 * The caches that hold nothing but downloads. pnpm's store and the caches of Poetry and Yarn are not among them:
 * what is installed goes on needing those.
 */
const CACHES = ['npm_config_cache', 'BUN_INSTALL_CACHE_DIR', 'UV_CACHE_DIR', 'PIP_CACHE_DIR', 'COMPOSER_CACHE_DIR']

export async function runRemedy(
  shell: Shell,
  { kind, folder, commands }: Remedy,
  place: Place,
  onRetry: () => void,
): Promise<Exit> {
  for (const words of commands) {
    const request = { ...place, workdir: resolve(place.folder, folder), command: toShellLine(words) }
    let exit = await shell.run(request)
    if (kind === 'install' && exit.exitCode !== 0 && exit.denied) {
      onRetry()
      exit = await runWithOwnCaches(shell, request)
    }
    if (exit.exitCode !== 0) return exit
  }
  return { exitCode: 0 }
}

/**
 * dsh's default sandbox lets a command write only to the workspace and the temporary directory. The user's caches get
 * the first try all the same, since they may have what cannot be downloaded.
 */
async function runWithOwnCaches(shell: Shell, request: ShellRun): Promise<Exit> {
  const caches = await realpath(await mkdtemp(join(tmpdir(), 'filesnap-caches-')))
  try {
    const own = Object.fromEntries(CACHES.map((name) => [name, join(caches, name)]))
    return await shell.run({ ...request, env: { ...request.env, ...own } })
  } finally {
    await rm(caches, { recursive: true, force: true, maxRetries: 3 })
  }
}
