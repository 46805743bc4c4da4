// What each npm script does. Start it through run.js, which picks the Node.
import { mkdir, mkdtemp, rm, rmdir } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ExecaError } from 'execa'
import { testedVersions } from '../e2e/support/harness.ts'
import { buildEngine, buildLib, builtEngine, pack, packRelease } from './build.ts'
import { buildPlatform, THIS_PLATFORM } from './platforms.ts'
import { runPrivilegedTests } from './privileged-tests.ts'
import { ensureChromium, ensureHarness, ensureMake, ensureRust } from './setup.ts'
import { announce, engineDir, root, run, sideBySide, TaskError } from './tools.ts'

/** Marks the Playwright tests that `npm test` leaves to `npm run test:long`. */
const LONG_TAG = '@long'

const cargo = (...args: string[]): Promise<unknown> => run('cargo', args, { cwd: engineDir })

/** Reports every finding in one run, so that one part's errors do not hide another's. */
async function lint(): Promise<void> {
  announce('oxlint and tsc')
  const check = run({ reject: false })
  const results = [await check('oxlint', ['--deny-warnings'])]
  for (const project of ['host', 'web', 'scripts']) results.push(await check('tsc', ['--project', project]))
  const failed = results.filter((result) => result.failed)
  if (failed.length > 0) throw new TaskError(`Failed: ${failed.map((result) => result.command).join(', ')}`)
}

async function unit(args: string[], engine: string): Promise<void> {
  announce('Unit tests')
  await run('vitest', ['run', ...args], { env: { FILESNAP_ENGINE: engine } })
}

async function ensureEndToEnd(): Promise<void> {
  for (const version of testedVersions) await ensureHarness(version)
  await ensureChromium()
  await ensureMake()
}

async function e2e(args: string[], engine: string): Promise<void> {
  await ensureEndToEnd()
  await mkdir(join(root, 'test-results'), { recursive: true })
  const output = await mkdtemp(join(root, 'test-results', 'run-'))
  const scratch = await mkdtemp(join(tmpdir(), 'filesnap-e2e-'))
  try {
    const tarball = await pack(scratch, engine)
    announce('End-to-end tests')
    // The compile cache shortens each of the many starts of dsh.
    const env = { FILESNAP_ENGINE: engine, FILESNAP_TARBALL: tarball, NODE_COMPILE_CACHE: join(scratch, 'compiled') }
    await run('playwright', ['test', '--output', output, ...args], { env })
  } finally {
    await rm(scratch, { recursive: true, force: true })
    // The directory stays if the run left traces or screenshots in it.
    await rm(join(output, '.last-run.json'), { force: true })
    await rmdir(output).catch(() => {})
  }
}

async function checkFormat(): Promise<void> {
  announce('Formatting')
  await run('prettier', ['--check', '.'])
  await cargo('fmt', '--check')
}

async function testEngine(): Promise<void> {
  announce('Clippy')
  await cargo('clippy', '--all-targets', '--all-features', '--', '-D', 'warnings')
  // A release has no feature on.
  await cargo('clippy', '--locked', '--', '-D', 'warnings')
  announce('Engine tests')
  await cargo('test', '--all-features')
  await runPrivilegedTests(['--all-features', '--test', 'engine'])
}

/** Everything but the long runs. */
async function test(): Promise<void> {
  await ensureRust()
  // Compiling leaves a core idle for much of its time.
  await sideBySide(checkFormat(), lint(), testEngine(), ensureEndToEnd())
  // The engine's tests have just built this one. A release build would add three minutes, and the long run uses one.
  const engine = await builtEngine('debug')
  await unit([], engine)
  await e2e(['--forbid-only', '--grep-invert', LONG_TAG], engine)
}

/** The seeded tests at full length, and every end-to-end test on every dsh. Filters pick among the engine's alone. */
async function testLong(filters: string[]): Promise<void> {
  await ensureRust()
  // Optimised, with overflow checks still on.
  const build = ['--config', 'profile.dev.opt-level=2', '--all-features', '--lib', '--test', 'engine']
  process.env.FILESNAP_LONG = '1'
  await run('cargo', ['test', ...build, '--', '--nocapture', ...filters], { cwd: engineDir })
  if (filters.length > 0) return
  await runPrivilegedTests(build)
  await run('vitest', ['run', '--testTimeout=0', 'commands/parse'])
  await e2e(['--forbid-only'], await buildEngine())
}

/** Formats the given paths, or else everything, the engine included. */
async function format(paths: string[]): Promise<void> {
  await run('prettier', ['--write', '--log-level=warn', '--ignore-unknown', ...(paths.length > 0 ? paths : ['.'])])
  if (paths.length > 0) return
  await ensureRust()
  await cargo('fmt')
}

/** Generates shared/wire.ts from the engine's types. */
async function wire(): Promise<void> {
  await ensureRust()
  await run('cargo', ['test', '--all-features', '--test', 'engine', 'wire::'], {
    cwd: engineDir,
    env: { FILESNAP_WRITE_WIRE: '1' },
  })
  await format(['shared/wire.ts'])
}

const tasks: Record<string, (args: string[]) => Promise<void>> = {
  start: async (args) => (await import('./start.ts')).start(args),
  build: async () => buildLib(join(root, 'lib'), { [THIS_PLATFORM]: await buildEngine() }),
  'check:platforms': async (names) => (await import('./platforms/check.ts')).checkPlatforms(names),
  'release:engine': ([platform = THIS_PLATFORM]) => buildPlatform(platform),
  'release:pack': async (platforms) => console.log(await packRelease(platforms)),
  unit: async (args) => unit(args, await buildEngine()),
  e2e: async (args) => e2e(args, await buildEngine()),
  bench: async (args) => (await import('./bench/engine.ts')).benchEngine(args),
  'bench:turn': async (args) => (await import('./bench/turn.ts')).benchTurn(args),
  'bench:history': async (args) => (await import('./bench/history.ts')).benchHistory(args),
  'bench:extras': async (args) => (await import('./bench/extras.ts')).benchExtras(args),
  'bench:browser': async () => (await import('./bench/browser.ts')).benchBrowser(),
  screenshots: async () => (await import('./screenshots.ts')).takeScreenshots(),
  test,
  'test:long': testLong,
  lint,
  format,
  wire,
}

const [name = '', ...args] = process.argv.slice(2)
try {
  const task = tasks[name]
  if (!task) throw new TaskError(`Unknown task "${name}". Choose one of: ${Object.keys(tasks).join(', ')}.`)
  await task(args)
} catch (error) {
  console.error(error instanceof TaskError || error instanceof ExecaError ? `\n${error.message}` : error)
  process.exitCode = 1
}
