// Installs the dsh that the demo and the tests run on. Always with pnpm: npm never finishes resolving its peers.
import { existsSync, readFileSync } from 'node:fs'
import { mkdir, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { execa } from 'execa'
import { harnessDir, otherVersion, pinnedHarnessDir } from '../e2e/support/harness.ts'
import { announce, root, run, TaskError } from './tools.ts'

const DSH = '@deepseek-ai/dsh'
const QUIET = ['--reporter=append-only', '--loglevel=warn']

export async function ensureHarness(): Promise<void> {
  if (otherVersion) return installOther(otherVersion)
  const installed = join(harnessDir, 'node_modules/.pnpm/lock.yaml')
  if (existsSync(installed) && readFileSync(installed).equals(readFileSync(join(harnessDir, 'pnpm-lock.yaml')))) return
  announce('Installing the pinned DeepSeek Harness')
  await run('pnpm', ['install', '--frozen-lockfile', ...QUIET], { cwd: harnessDir })
}

async function installOther(wanted: string): Promise<void> {
  const version = await resolveVersion(wanted)
  announce(`Installing DeepSeek Harness ${version} (DSH_VERSION)`)
  // Only the 0.1.0 line needs the older Cordis that the pinned project's overrides give it.
  const pinned = readFileSync(join(pinnedHarnessDir, 'pnpm-workspace.yaml'), 'utf8')
  const settings = /^0\.1\.0(-|$)/.test(version) ? pinned : `onlyBuiltDependencies: ['${DSH}-subprocess-local']\n`
  await mkdir(harnessDir, { recursive: true })
  await writeFile(join(harnessDir, 'pnpm-workspace.yaml'), settings)
  await writeFile(join(harnessDir, 'package.json'), JSON.stringify({ private: true, dependencies: { [DSH]: version } }))
  const { failed } = await run('pnpm', ['install', '--no-frozen-lockfile', ...QUIET], {
    cwd: harnessDir,
    reject: false,
  })
  if (!failed) return
  await rm(harnessDir, { recursive: true, force: true })
  throw new TaskError(
    `dsh ${version} cannot be installed; pnpm says why above. Unset DSH_VERSION to use the pinned one.`,
  )
}

/** A dist-tag moves, so it is looked up on every run. */
async function resolveVersion(wanted: string): Promise<string> {
  const advice = 'Give an exact version such as 0.1.0-rc.8, or a dist-tag such as latest.'
  if (!/^(\d+\.\d+\.\d+|[a-z])[\w.-]*$/i.test(wanted)) throw new TaskError(`DSH_VERSION is "${wanted}". ${advice}`)
  const { stdout, failed } = await execa('pnpm', ['view', `${DSH}@${wanted}`, 'version'], { cwd: root, reject: false })
  if (failed || !stdout.trim()) throw new TaskError(`The registry gave no ${DSH}@${wanted}. ${advice}`)
  return stdout.trim()
}
