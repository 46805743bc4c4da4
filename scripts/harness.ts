// Installs the versions of dsh that the demo and the tests run on. Never with npm, which does not finish on its peers.
import { existsSync, readFileSync } from 'node:fs'
import { cp, mkdir, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { execa } from 'execa'
import { harnessDir, NPM_VERSION, WHEELS } from '../e2e/support/harness.ts'
import { announce, root, run, TaskError } from './tools.ts'
import { ensureBubblewrap, unpackWheel } from './wheel.ts'

const DSH = '@deepseek-ai/dsh'
const QUIET = ['--reporter=append-only', '--loglevel=warn']
const PINNED_PROJECT = join(root, 'e2e/harness')

export async function ensureHarness(version: string): Promise<void> {
  if (version === NPM_VERSION) return installPinned()
  const wheel = WHEELS[version]
  if (!wheel) return installFromNpm(version)
  await ensureBubblewrap()
  if (existsSync(harnessDir(version))) return
  announce(`Unpacking DeepSeek Harness ${version} from its wheel`)
  await unpackWheel(wheel, harnessDir(version))
}

async function installPinned(): Promise<void> {
  const dir = harnessDir(NPM_VERSION)
  const installed = join(dir, 'node_modules/.pnpm/lock.yaml')
  const wanted = readFileSync(join(PINNED_PROJECT, 'pnpm-lock.yaml'))
  if (existsSync(installed) && readFileSync(installed).equals(wanted)) return
  announce(`Installing DeepSeek Harness ${NPM_VERSION}`)
  for (const name of ['package.json', 'pnpm-lock.yaml', 'pnpm-workspace.yaml']) {
    await cp(join(PINNED_PROJECT, name), join(dir, name))
  }
  await run('pnpm', ['install', '--frozen-lockfile', ...QUIET], { cwd: dir })
}

async function installFromNpm(wanted: string): Promise<void> {
  const version = await resolveVersion(wanted)
  const dir = harnessDir(wanted)
  announce(`Installing DeepSeek Harness ${version} (DSH_VERSION)`)
  await mkdir(dir, { recursive: true })
  await writeFile(join(dir, 'pnpm-workspace.yaml'), `onlyBuiltDependencies: ['${DSH}-subprocess-local']\n`)
  await writeFile(join(dir, 'package.json'), JSON.stringify({ private: true, dependencies: { [DSH]: version } }))
  const { failed } = await run('pnpm', ['install', '--no-frozen-lockfile', ...QUIET], { cwd: dir, reject: false })
  if (!failed) return
  await rm(dir, { recursive: true, force: true })
  throw new TaskError(`dsh ${version} cannot be installed; pnpm says why above. Unset DSH_VERSION, or pick another.`)
}

/** A dist-tag moves, so it is looked up on every run. */
async function resolveVersion(wanted: string): Promise<string> {
  const advice = `Give an exact version such as ${Object.keys(WHEELS).join(' or ')}, or a dist-tag such as latest.`
  if (!/^(\d+\.\d+\.\d+|[a-z])[\w.-]*$/i.test(wanted)) throw new TaskError(`DSH_VERSION is "${wanted}". ${advice}`)
  const { stdout, failed } = await execa('pnpm', ['view', `${DSH}@${wanted}`, 'version'], { cwd: root, reject: false })
  if (failed || !stdout.trim()) throw new TaskError(`The registry gave no ${DSH}@${wanted}. ${advice}`)
  return stdout.trim()
}
