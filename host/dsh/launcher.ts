import { resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { Launcher } from './harness.ts'
import type { Settings } from '../settings.ts'
import { expandHome } from '../support/paths.ts'

export function createLauncher({ subprocess }: Context, { graceMs, maxOutputBytes }: Settings): Launcher {
  return {
    ownData: resolve(expandHome(process.env.DSH_HOME?.trim() || '~/.dsh')),
    async spawn([program, ...args]) {
      const child = subprocess.spawn({
        argv: [await subprocess.resolveExecutable(program), ...args],
        // The engine outlives any one workspace, and must not keep its directory in use.
        cwd: '/',
        graceMs,
        stdio: { stdin: 'pipe', stdout: 'pipe', stderr: { maxBytes: maxOutputBytes } },
      })
      const { stdin, stdout, done } = child
      if (!stdin || !stdout) throw await done.then(() => new Error('the subprocess provider gave no pipes'))
      const stderr = (): string => child.collected.stderr?.readFrom(0).text ?? ''
      return { stdin, stdout, done, stderr, terminate: () => child.terminate() }
    },
  }
}
