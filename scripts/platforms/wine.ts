// The Windows engine, built with MinGW and tested under Wine.
import { mkdir, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { execa } from 'execa'
import { quote } from 'shlex'
import { installPackages } from '../../e2e/support/apt.ts'
import { crossDir, ensureTarget, THIS_PLATFORM } from '../platforms.ts'
import { announce, engineDir, run, TaskError } from '../tools.ts'
import { runEngineTests, skipArguments, type Skipped } from './engine-tests.ts'

const TARGET = 'x86_64-pc-windows-gnu'
const COMPILER = 'x86_64-w64-mingw32-gcc'
const PACKAGES = ['wine', 'wine64', 'gcc-mingw-w64-x86-64-win32']

/** These need a Unix shell, so they run as Linux programs that start the Windows engine. */
const MODULES = ['restoring', 'coverage', 'folding']
const SKIPPED: Skipped = {
  'Windows has no Unix modes': [
    'skipped_directories_are_not_even_opened',
    'what_was_unreadable_at_the_point_is_not_deleted',
    'directories_that_were_made_read_only_are_restored_without_privilege',
  ],
  'the Windows engine gets no change time': ['a_same_size_edit_with_its_time_put_back_is_seen_also_on_a_coarse_clock'],
  'Wine hides links': ['declared_paths_go_back_outside_the_workspace_and_through_links'],
  'Wine has a home directory of its own': ['a_home_directory_is_reduced_and_its_declared_files_go_back'],
  'Wine ignores a rename that changes only case': [
    'a_respelled_folder_gets_its_name_back_although_unsaved_files_stay_in_it',
  ],
}
const SKIPPED_WINDOWS_TESTS: Skipped = {
  'Wine resolves a path on a share to one on a drive': ['a_workspace_on_a_network_share_goes_back'],
}

const targetDir = join(crossDir, 'wine')
const prefix = join(crossDir, 'wine-prefix')
const wineEnv = {
  WINEPREFIX: prefix,
  WINEDEBUG: '-all',
  // Or Wine would offer to download .NET and a browser, and add menu entries to the user's desktop.
  WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
  // Wine reads file names in the locale's encoding.
  LC_ALL: 'C.UTF-8',
  // Wine passes off the last write as the creation time, so every changed folder would look replaced.
  FILESNAP_NO_CREATION_TIMES: '1',
}

export async function testUnderWine(): Promise<void> {
  if (THIS_PLATFORM !== 'linux-x64') throw new TaskError('The wine check needs Linux on x64.')
  await ensureTarget(TARGET)
  await ensureWine()
  await mkdir(prefix, { recursive: true })
  const wine = run({ env: wineEnv })
  // A server that stays spares each of the many programs a start of all Wine. One may be left from an earlier run.
  await wine('wineserver', ['--persistent=60'], { reject: false, stdio: 'ignore' })
  try {
    await wine('wineboot', [], { stdio: 'ignore' })
    const library = join(prefix, 'drive_c/windows/system32/bcryptprimitives.dll')
    await rm(library, { force: true })
    await run(COMPILER, ['-shared', '-o', library, join(import.meta.dirname, 'bcryptprimitives.c'), '-ladvapi32'])
    await runWindowsTests()
    announce('Engine tests that start the Windows engine under Wine')
    await runEngineTests(MODULES, { ...wineEnv, FILESNAP_TEST_WINE_ENGINE: await writeLauncher() }, SKIPPED)
  } finally {
    await wine('wineserver', ['--kill'], { reject: false })
  }
}

async function ensureWine(): Promise<void> {
  const runs = async (program: string): Promise<boolean> =>
    !(await execa(program, ['--version'], { reject: false })).failed
  const isReady = async (): Promise<boolean> => (await runs('wine')) && (await runs(COMPILER))
  if (!(await isReady())) await installPackages(...PACKAGES)
  if (await isReady()) return
  throw new TaskError(`The wine check needs Wine and MinGW. On Debian, install ${PACKAGES.join(', ')}.`)
}

/** This builds the engine too. */
async function runWindowsTests(): Promise<void> {
  announce('Windows tests under Wine')
  // Wine shows this folder as a share, with no network.
  await mkdir(join(prefix, 'dosdevices/unc/server/share'), { recursive: true })
  const env = {
    ...wineEnv,
    CARGO_TARGET_DIR: targetDir,
    CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER: 'wine',
    FILESNAP_TEST_SHARE: String.raw`\\server\share`,
  }
  const build = ['--locked', '--all-features', '--target', TARGET, '--config=profile.dev.package."*".opt-level=0']
  const harness = ['--include-ignored', ...skipArguments(SKIPPED_WINDOWS_TESTS)]
  const tests = ['--lib', '--test', 'portable', '--no-fail-fast']
  await run('cargo', ['test', ...build, ...tests, '--', ...harness], { cwd: engineDir, env })
}

/** A program that takes the engine's place. It brings its own PATH, since a test empties it. */
async function writeLauncher(): Promise<string> {
  const launcher = join(targetDir, 'filesnap')
  const engine = join(targetDir, TARGET, 'debug/filesnap.exe')
  const script = `#!/bin/sh\nPATH=${quote(process.env.PATH ?? '')}\nexec wine ${quote(engine)} "$@"\n`
  await writeFile(launcher, script, { mode: 0o755 })
  return launcher
}
