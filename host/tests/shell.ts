import { execa } from 'execa'
import type { Shell } from '../dsh/harness.ts'

/** A real shell without dsh's sandbox, which the end-to-end tests cover. */
export const plainShell: Shell = {
  check: async () => {},
  async run({ command, folder, workdir = folder, env, signal, onOutput }) {
    const child = execa('sh', ['-c', command], { cwd: workdir, env, cancelSignal: signal, reject: false, all: true })
    child.all.on('data', (data) => onOutput(String(data)))
    return { exitCode: (await child).exitCode ?? null }
  },
}
