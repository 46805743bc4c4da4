// DeepSeek's wheel on PyPI holds all of dsh in one executable. This turns it into a tree that Node runs.
import { existsSync, globSync } from 'node:fs'
import { cp, mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import { installPackages } from '../e2e/support/apt.ts'
import { run, TaskError } from './tools.ts'

const works = async (program: string, ...args: string[]): Promise<boolean> =>
  !(await execa(program, args, { reject: false })).failed

/** The wheels lack the Landlock launcher, so on Linux their only sandbox is bubblewrap. */
export async function ensureBubblewrap(): Promise<void> {
  const confines = (): Promise<boolean> => works('bwrap', '--ro-bind', '/', '/', '--unshare-pid', 'true')
  if (process.platform !== 'linux' || (await confines())) return
  await installPackages('bubblewrap')
  if (await confines()) return
  throw new TaskError('This dsh needs a working bubblewrap as its sandbox. Install it, and allow it user namespaces.')
}

export async function unpackWheel(version: string, destination: string): Promise<void> {
  await mkdir(dirname(destination), { recursive: true })
  const scratch = await mkdtemp(`${destination}-unpacking-`)
  try {
    const executable = await download(version, join(scratch, 'wheel'))
    const tree = join(scratch, 'tree')
    await copyOut(executable, scratch, tree)

    const packages = join(tree, 'node_modules')
    await cp(`${executable}-rg`, join(packages, `@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`))
    // 0.2.1 nests the directory picker where its workspace controller cannot find it.
    const nested = join(packages, '@deepseek-ai/dsh/node_modules/@deepseek-ai')
    const picker = join(nested, 'dsh-host-directory-picker-browse/node_modules/@deepseek-ai/dsh-host-directory-picker')
    if (existsSync(picker)) await cp(picker, join(nested, 'dsh-host-directory-picker'), { recursive: true })
    await rename(tree, destination)
  } finally {
    await rm(scratch, { recursive: true, force: true })
  }
}

/** Returns the path of the executable. */
async function download(version: string, dir: string): Promise<string> {
  const hasPip = (): Promise<boolean> => works('python3', '-m', 'pip', '--version')
  if (!(await hasPip())) await installPackages('python3-pip')
  if (!(await hasPip())) throw new TaskError('This dsh comes from PyPI. Install Python 3 with pip, and try again.')
  const wheel = `deepseek-harness-runtime-bin==${version}`
  await run('python3', ['-m', 'pip', 'install', '-qq', '--no-deps', '--only-binary=:all:', '--target', dir, wheel])
  const [executable] = globSync(`*/runtime/deepseek-harness-sdk-runtime-*-${process.arch}`, { cwd: dir })
  if (!executable) throw new TaskError(`${wheel} has no dsh for this machine. Set DSH_VERSION to one that npm has.`)
  return join(dir, executable)
}

/** Only a plugin that the executable has loaded can read the packages inside it. */
async function copyOut(executable: string, scratch: string, tree: string): Promise<void> {
  const patch = join(scratch, 'patch.yml')
  const rows = [
    { id: 'session-title-llm', disabled: true },
    { id: 'headless-runner', disabled: true },
    { insert: [{ id: 'copy-out', name: join(import.meta.dirname, 'wheel-plugin.js'), config: { tree } }] },
  ]
  await writeFile(patch, JSON.stringify(rows))
  const env = { DSH_HOME: join(scratch, 'home'), DSH_AGENTS_HOME: join(scratch, 'agents'), DSH_TELEMETRY_DISABLED: '1' }
  await execa(executable, ['--profile', 'headless', '--patch', patch, 'unused'], { cwd: scratch, env, stdin: 'ignore' })
}
