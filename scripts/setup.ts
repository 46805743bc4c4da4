// Provides what a fresh machine lacks, beyond the Node and npm packages that run.js installs.
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'
import { execa } from 'execa'
import { installPackages } from '../e2e/support/apt.ts'
import { findChromium } from '../e2e/support/chromium.ts'
import { announce, run, TaskError } from './tools.ts'

export { ensureHarness } from './harness.ts'

export async function ensureRust(): Promise<void> {
  // A shell that was open while rustup ran does not have this on its PATH yet.
  process.env.PATH += delimiter + join(homedir(), '.cargo/bin')
  const { failed } = await execa('cargo', ['--version'], { reject: false })
  if (!failed) return
  throw new TaskError(
    'The engine needs Rust, and cargo was not found. Install it from https://rustup.rs\n' +
      "To use the plugin without building it, install a release's tarball (docs/install.md).",
  )
}

export async function ensureChromium(): Promise<void> {
  if (findChromium()) return
  announce('Installing Chromium')
  await installPackages('chromium-headless-shell', 'fonts-dejavu-core')
  if (findChromium()) return
  await run('playwright', ['install', '--no-shell', 'chromium'], { reject: false })
  if (!findChromium()) throw new TaskError('Could not install Chromium. Set CHROMIUM_PATH to a Chromium or Chrome.')
}

/** One end-to-end test builds a project with make. */
export async function ensureMake(): Promise<void> {
  const isMissing = async (): Promise<boolean> => (await execa('make', ['--version'], { reject: false })).failed
  if (await isMissing()) await installPackages('make')
  if (await isMissing()) throw new TaskError('The end-to-end tests need make. Install it and try again.')
}
