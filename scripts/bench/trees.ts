import { randomBytes } from 'node:crypto'
import { appendFileSync, existsSync } from 'node:fs'
import { appendFile, cp, mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import { announce, cacheDir, fromUserDir, root, run, TaskError } from '../tools.ts'

export const benchDir = join(cacheDir, 'bench')

export interface Tree {
  name: string
  dir: string
  /** The files that Git would take, which are the ones that the benchmark edits. */
  files: string[]
  rounds: number
}

export const DEFAULT_TREES = ['S', 'M', 'L']
const SIZES: Record<string, number> = { S: 100, M: 8000 }

/** `name` is one of the default trees, or a directory. That one is copied, since the benchmark edits its tree. */
export async function prepareTree(name: string): Promise<Tree> {
  await mkdir(benchDir, { recursive: true })
  const dir =
    name === 'L' ? await linuxSource() : name in SIZES ? await partOfLinux(name) : await copyOf(fromUserDir(name))
  if (DEFAULT_TREES.includes(name)) {
    // A run that was interrupted may have left this link.
    await rm(join(dir, '.jj'), { force: true })
    if (!existsSync(join(dir, '.git'))) await commitEverything(dir)
  }
  const files = await listFiles(dir)
  if (files.length === 0) throw new TaskError(`${name} holds no file to edit.`)
  return { name, dir, files, rounds: files.length > 20_000 ? 7 : 11 }
}

export async function git(dir: string, ...args: string[]): Promise<void> {
  const settings = ['user.name=bench', 'user.email=bench@example.com', 'gc.auto=0'].flatMap((one) => ['-c', one])
  await execa('git', [...settings, ...args], { cwd: dir, env: { GIT_CONFIG_GLOBAL: '/dev/null' } })
}

/** That leaves one loose object for each file, which is the dearest repository to copy. */
async function commitEverything(dir: string): Promise<void> {
  announce(`Committing ${dir}`)
  const draft = `${dir}.git`
  await rm(draft, { recursive: true, force: true })
  for (const args of [['init'], ['add', '--all'], ['commit', '--message', 'Everything']]) {
    await git(dir, '--git-dir', draft, '--work-tree', '.', ...args)
  }
  await git(dir, '--git-dir', draft, 'config', '--unset', 'core.worktree')
  await rename(draft, join(dir, '.git'))
}

async function listFiles(dir: string): Promise<string[]> {
  const gitDir = join(benchDir, 'empty.git')
  await execa('git', ['init', '--quiet', '--bare', gitDir])
  const git = ['--git-dir', gitDir, '--work-tree', '.', 'ls-files', '--others', '--exclude-standard', '-z']
  const listed = new Set((await execa('git', git, { cwd: dir })).stdout.split('\0'))
  const entries = await readdir(dir, { recursive: true, withFileTypes: true })
  const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name))
  return files
    .map((file) => file.slice(dir.length + 1))
    .filter((file) => listed.has(file) && !file.endsWith('ignore'))
    .toSorted()
}

/** Builds a tree beside its place and then moves it there, so that an interrupted run leaves no half of one. */
export async function once(name: string, build: (draft: string) => Promise<void>): Promise<string> {
  const dir = join(benchDir, name)
  if (existsSync(dir)) return dir
  announce(`Preparing the tree ${name}`)
  await rm(`${dir}.draft`, { recursive: true, force: true })
  await mkdir(`${dir}.draft`)
  await build(`${dir}.draft`)
  await rename(`${dir}.draft`, dir)
  return dir
}

function linuxSource(): Promise<string> {
  return once('L', async (draft) => {
    const findPackage = async (): Promise<string | undefined> =>
      (await readdir(benchDir)).find((file) => /^linux-source-6\.1_.*\.deb$/.test(file))
    if (!(await findPackage())) {
      await run('apt-get', ['download', 'linux-source-6.1'], { cwd: benchDir }).catch(() => {
        throw new TaskError(
          "The default trees need Debian's linux-source-6.1. Name a directory: npm run bench -- <dir>",
        )
      })
    }
    await execa('dpkg-deb', ['--fsys-tarfile', join(benchDir, (await findPackage()) ?? '')], { buffer: false })
      .pipe('tar', ['-xO', './usr/src/linux-source-6.1.tar.xz'], { buffer: false })
      .pipe('tar', ['-xJ', '--strip-components=1', '-C', draft])
    // Debian's rule would make Git ignore the whole tree.
    const rules = await readFile(join(draft, '.gitignore'), 'utf8')
    await writeFile(join(draft, '.gitignore'), rules.replace(/^\/\*$/m, ''))
  })
}

/** Whole directories, taken evenly from all over the kernel. M also gets this project's own `node_modules`. */
async function partOfLinux(name: string): Promise<string> {
  const source = await linuxSource()
  return once(name, async (draft) => {
    const [all, size] = [await listFiles(source), SIZES[name] ?? 0]
    const directories = [...Map.groupBy(all, (file) => dirname(file)).values()].filter(
      (files) => files.length <= size / 10,
    )
    const stride = Math.max(1, Math.floor(directories.flat().length / size / 1.2))
    for (const file of directories
      .filter((_, index) => index % stride === 0)
      .flat()
      .slice(0, size)) {
      await cp(join(source, file), join(draft, file))
    }
    await cp(join(source, '.gitignore'), join(draft, '.gitignore'))
    await appendFile(join(draft, '.gitignore'), 'node_modules/\n')
    if (name === 'M') await run('cp', ['-a', join(root, 'node_modules'), draft])
  })
}

async function copyOf(source: string): Promise<string> {
  if (!existsSync(source)) throw new TaskError(`${source} does not exist. Name a directory, or S, M or L.`)
  await rm(join(benchDir, 'own'), { recursive: true, force: true })
  return once('own', (draft) => cp(source, draft, { recursive: true, verbatimSymlinks: true }))
}

/** Appends a line to files that are spread over the tree, and that differ from one call to the next. */
export function editor({ dir, files }: Tree): { pick(count: number): string[]; edit(paths: string[]): void } {
  let offset = 0
  return {
    pick(count) {
      const stride = Math.max(1, Math.floor(files.length / count))
      offset = (offset + 7919) % stride
      return files
        .filter((_, index) => index % stride === offset)
        .slice(0, count)
        .map((file) => join(dir, file))
    },
    edit(paths) {
      for (const path of paths) appendFileSync(path, `/* ${randomBytes(8).toString('hex')} */\n`)
    },
  }
}
