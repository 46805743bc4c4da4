import { existsSync } from 'node:fs'
import { chmod, cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { execa } from 'execa'
import { build as vite } from 'vite'
import pkg from '../package.json' with { type: 'json' }
import { engineName, enginesDir, TARGETS, THIS_PLATFORM } from './platforms.ts'
import { ensureRust } from './setup.ts'
import { announce, cacheDir, engineDir, fromUserDir, root, runAside, TaskError } from './tools.ts'

/** The path of the engine for each platform. */
type Engines = Record<string, string>

/** The path of an engine: the one that FILESNAP_ENGINE names, or else a release build. */
export async function buildEngine(): Promise<string> {
  if (process.env.FILESNAP_ENGINE) {
    const engine = fromUserDir(process.env.FILESNAP_ENGINE)
    if (!existsSync(engine)) throw new TaskError(`FILESNAP_ENGINE names ${engine}, which does not exist.`)
    announce(`Using the engine at ${engine} (FILESNAP_ENGINE)`)
    return engine
  }
  await ensureRust()
  announce('Building the engine')
  await runAside('cargo', ['build', '--release', '--locked'], { cwd: engineDir })
  return builtEngine('release')
}

export async function builtEngine(profile: 'debug' | 'release'): Promise<string> {
  // Cargo's own settings may move the target directory.
  const { stdout } = await execa('cargo', ['metadata', '--no-deps', '--format-version=1'], { cwd: engineDir })
  const metadata = JSON.parse(stdout) as { target_directory: string }
  return join(metadata.target_directory, profile, engineName(THIS_PLATFORM))
}

/** Fills `lib` with the bundles, the declarations and the engines. */
export async function buildLib(lib: string, engines: Engines): Promise<void> {
  announce('Building the plugin')
  await rm(lib, { recursive: true, force: true })
  for (const [mode, outDir] of Object.entries({ host: lib, client: lib, lazy: join(lib, 'lazy') })) {
    await vite({ root, mode, logLevel: 'warn', build: { outDir } })
  }

  // Type errors are for `npm run lint` to report. They should not keep anyone from trying a change.
  const emit = ['--noCheck', '--noEmit', 'false', '--declaration', '--emitDeclarationOnly']
  await runAside('tsc', ['--project', 'host', ...emit, '--outDir', join(lib, 'types')])

  for (const [platform, engine] of Object.entries(engines)) {
    const packaged = join(lib, 'engine', platform, engineName(platform))
    await cp(engine, packaged, { dereference: true })
    await chmod(packaged, 0o755)
  }
}

/** Builds the package for this platform and returns its tarball. */
export function pack(dir: string, engine: string): Promise<string> {
  return packEngines(dir, { [THIS_PLATFORM]: engine })
}

/** Builds one package with the release engines of the given platforms, or of all six, and returns its tarball. */
export function packRelease(platforms: string[]): Promise<string> {
  const wanted = platforms.length > 0 ? platforms : Object.keys(TARGETS)
  const engine = (platform: string): string => join(enginesDir, platform, engineName(platform))
  const missing = wanted.filter((platform) => !existsSync(engine(platform)))
  if (missing.length > 0) {
    throw new TaskError(
      `${enginesDir} has no engine for ${missing.join(', ')}. Build each with \`npm run release:engine -- <platform>\`.`,
    )
  }
  return packEngines(
    join(cacheDir, 'release'),
    Object.fromEntries(wanted.map((platform) => [platform, engine(platform)])),
  )
}

/** It writes only inside `dir`, so several runs can overlap. */
async function packEngines(dir: string, engines: Engines): Promise<string> {
  await mkdir(dir, { recursive: true })
  const stage = await mkdtemp(join(dir, 'package-'))
  try {
    await buildLib(join(stage, 'lib'), engines)
    for (const name of [...pkg.files, 'LICENSE', 'README.md']) {
      if (name !== 'lib' && existsSync(join(root, name))) {
        await cp(join(root, name), join(stage, name), { recursive: true })
      }
    }
    // Some versions of npm run `prepare` even with --ignore-scripts.
    await writeFile(join(stage, 'package.json'), JSON.stringify({ ...pkg, scripts: {} }, null, 2))
    const { stdout } = await execa('npm', ['pack', '--silent', '--pack-destination', dir], { cwd: stage })
    return join(dir, basename(stdout.trim()))
  } finally {
    await rm(stage, { recursive: true, force: true })
  }
}
