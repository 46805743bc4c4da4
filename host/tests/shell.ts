import { execa } from 'execa'
import type { Shell } from '../dsh/harness.ts'

/** A real shell without dsh's sandbox, which the end-to-end tests cover. */
export const plainShell: Shell = {
  check: async () => {},
  async run({ command, folder, workdir = folder, env, signal, onOutput }) {
    signal.throwIfAborted()
    const child = execa('sh', ['-c', command], { cwd: workdir, env, detached: true, reject: false, all: true })
    // As dsh does, this ends the command's children too.
    const kill = () => execa('kill', ['--', `-${child.pid}`], { reject: false })
    signal.addEventListener('abort', kill)
    child.all.on('data', (data) => onOutput(String(data)))
    const { exitCode = null } = await child
    signal.removeEventListener('abort', kill)
    return { exitCode }
  },
}
