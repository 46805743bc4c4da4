// The engine's tests on a file system that folds case and Unicode form, as those of macOS do.
import { statSync } from 'node:fs'
import { chmod, mkdir, mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { execa } from 'execa'
import { until } from '../../e2e/support/until.ts'
import { installPackages } from '../../e2e/support/apt.ts'
import { ensurePythonTools } from '../platforms.ts'
import { ensureRust } from '../setup.ts'
import { announce, TaskError } from '../tools.ts'
import { runEngineTests } from './engine-tests.ts'

const MODULES = ['restoring', 'coverage', 'model', 'folding', 'writer', 'races']

export async function testOnFoldingVolume(): Promise<void> {
  if (process.platform !== 'linux') throw new TaskError('The folding check needs Linux.')
  await ensureRust()
  const python = await ensureFuse()
  announce('Engine tests on a file system that folds names')
  const scratch = await mkdtemp(join(tmpdir(), 'filesnap-folding-'))
  const [backing, volume] = [join(scratch, 'backing'), join(scratch, 'volume')]
  // Under root, some tests run as another user.
  await chmod(scratch, 0o755)
  await Promise.all([mkdir(backing), mkdir(volume)])

  let hasEnded = false
  const casefs = join(import.meta.dirname, 'casefs.py')
  const server = execa(python, [casefs, backing, volume], { reject: false, stderr: 'inherit' })
  void server.then(() => (hasEnded = true))
  try {
    await until('the file system to be mounted', () => {
      if (hasEnded) throw new TaskError('Could not mount the file system. It needs the right to use /dev/fuse.')
      return statSync(volume).dev !== statSync(scratch).dev
    })
    await runEngineTests(MODULES, { FILESNAP_TEST_VOLUME: volume })
  } finally {
    // It unmounts itself on this signal.
    server.kill('SIGTERM')
    await server
    await rm(scratch, { recursive: true, force: true })
  }
}

/** Returns a Python that can mount a file system. */
async function ensureFuse(): Promise<string> {
  const python = join(await ensurePythonTools('fuse', ['fusepy==3.0.1']), 'python')
  const hasLibrary = async (): Promise<boolean> =>
    !(await execa(python, ['-c', 'import fuse'], { reject: false })).failed
  if (!(await hasLibrary())) await installPackages('libfuse2', 'fuse3')
  if (await hasLibrary()) return python
  throw new TaskError('The folding check needs FUSE 2. On Debian, install libfuse2 and fuse3.')
}
