// The platforms that a release has an engine for, and the engine's builds for other systems than this one.
import { existsSync } from 'node:fs'
import { cp } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { execa } from 'execa'
import { ensureRust } from './setup.ts'
import { announce, cacheDir, engineDir, run, TaskError } from './tools.ts'

/** Rust's target for each `${process.platform}-${process.arch}`. */
export const TARGETS: Record<string, string> = {
  'linux-x64': 'x86_64-unknown-linux-gnu',
  'linux-arm64': 'aarch64-unknown-linux-gnu',
  'darwin-x64': 'x86_64-apple-darwin',
  'darwin-arm64': 'aarch64-apple-darwin',
  'win32-x64': 'x86_64-pc-windows-msvc',
  'win32-arm64': 'aarch64-pc-windows-msvc',
}
export const THIS_PLATFORM = `${process.platform}-${process.arch}`

/** The oldest glibc that Rust supports, from 2012. */
const GLIBC = '2.17'
const ZIG_PACKAGES = ['cargo-zigbuild==0.24.1', 'ziglang==0.17.1']

export const crossDir = join(cacheDir, 'cross')
/** Holds `<platform>/<engine>`, as `lib/engine` does. */
export const enginesDir = join(cacheDir, 'engines')

export function engineName(platform: string): string {
  return platform.startsWith('win32') ? 'filesnap.exe' : 'filesnap'
}

export function targetOf(platform: string): string {
  const target = TARGETS[platform]
  if (target) return target
  throw new TaskError(`Unknown platform "${platform}". Choose from: ${Object.keys(TARGETS).join(', ')}.`)
}

export async function ensureTarget(target: string): Promise<void> {
  await ensureRust()
  const { stdout: library } = await execa('rustc', ['--print', 'target-libdir', '--target', target])
  if (existsSync(library) || !(await run('rustup', ['target', 'add', target], { reject: false })).failed) return
  throw new TaskError(`Rust has no library for ${target}, and rustup could not add it. Install rust-std-${target}.`)
}

/** Installs packages into a Python environment of their own, and returns the directory of its programs. */
export async function ensurePythonTools(name: string, packages: string[]): Promise<string> {
  const venv = join(crossDir, name)
  if (!existsSync(join(venv, 'bin/pip'))) {
    announce(`Installing ${packages.join(', ')}`)
    if ((await run('python3', ['-m', 'venv', venv], { reject: false })).failed) {
      throw new TaskError(`Installing ${packages.join(', ')} needs Python 3 and its venv module.`)
    }
  }
  await run(join(venv, 'bin/pip'), ['install', '--quiet', '--disable-pip-version-check', ...packages])
  return join(venv, 'bin')
}

/** Zig links against a chosen glibc, whichever one this machine has. */
async function ensureZig(): Promise<void> {
  process.env.PATH = (await ensurePythonTools('zig', ZIG_PACKAGES)) + delimiter + process.env.PATH
}

/** Builds the engine that a release ships for one platform, into `enginesDir`. */
export async function buildPlatform(platform: string): Promise<void> {
  const target = targetOf(platform)
  await ensureTarget(target)
  const isLinux = platform.startsWith('linux')
  if (isLinux) await ensureZig()
  else if (!platform.startsWith(process.platform)) {
    throw new TaskError(`The engine for ${platform} needs that system's SDK, so build it on that system.`)
  }
  announce(`Building the engine for ${platform}`)
  const build = isLinux ? ['zigbuild', '--target', `${target}.${GLIBC}`] : ['build', '--target', target]
  const targetDir = join(crossDir, 'build')
  await run('cargo', [...build, '--release', '--locked'], { cwd: engineDir, env: { CARGO_TARGET_DIR: targetDir } })
  const name = engineName(platform)
  await cp(join(targetDir, target, 'release', name), join(enginesDir, platform, name))
}
