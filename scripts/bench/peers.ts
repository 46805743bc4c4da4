// Other tools that snapshot a tree. They are compared on captures and on size.
import { mkdir, rm, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { TaskError } from '../tools.ts'
import type { Contender } from './contenders.ts'
import { execute } from './shell.ts'
import type { Tree } from './trees.ts'

export const findProgram = async (name: string): Promise<string | undefined> =>
  (await execute('sh', '-c', 'command -v "$0" || true', name)).trim() || undefined

/** jj looks for its repository inside the tree, so a link there leads to it. */
export async function jujutsu(program: string, dir: string, store: string): Promise<Contender> {
  const settings = ['snapshot.max-new-file-size=0', 'user.name=bench', 'user.email=bench@example.com']
  const jj = (...args: string[]): Promise<string> =>
    execute('env', 'JJ_CONFIG=/dev/null', program, '--quiet', ...settings.flatMap((one) => ['--config', one]), ...args)
  await mkdir(store)
  await jj('git', 'init', '--no-colocate', store)
  await symlink(join(store, '.jj'), join(dir, '.jj'))
  return {
    name: 'jj',
    store,
    capture: () => jj('--repository', dir, 'util', 'snapshot'),
    stop: () => rm(join(dir, '.jj')),
  }
}

/** The engine of the `filesnap-cli` crate, which holds the files in Git's index. */
export function published(program: string, { dir, files }: Tree, store: string): Contender {
  const place = ['--data-dir', store, '--cwd', dir, '--session', 'bench']
  return {
    name: 'filesnap-cli',
    store,
    async capture() {
      const turn = crypto.randomUUID()
      const answer = await execute(program, 'capture', ...place, '--turn', turn)
      const { reused, hashed } = JSON.parse(answer.trim().split('\n').at(-1) ?? '') as Record<
        'reused' | 'hashed',
        number
      >
      // It leaves out hidden files and the very largest.
      if (reused + hashed < 0.95 * files.length)
        throw new TaskError(`filesnap-cli holds only ${reused + hashed} of ${files.length} files.`)
      return turn
    },
  }
}
