import { defineConfig } from '@playwright/test'
import { launchOptions } from './e2e/support/chromium.ts'
import type { ProjectOptions } from './e2e/support/fixtures.ts'
import { NPM_VERSION, testedVersions } from './e2e/support/harness.ts'

/** The first version runs every test. The others run the journey, or with FILESNAP_LONG every test too. */
const versions = testedVersions.map((dshVersion, index) => ({
  name: dshVersion,
  use: { dshVersion },
  grep: index === 0 || process.env.FILESNAP_LONG ? undefined : /@journey/,
}))

/** Only the dsh from npm has the Landlock launcher. */
const landlock = { name: 'landlock', use: { dshVersion: NPM_VERSION, landlock: true }, grep: /@sandbox/ }
const hasLandlock = process.platform === 'linux' && testedVersions.includes(NPM_VERSION)

export default defineConfig<object, ProjectOptions>({
  projects: hasLandlock ? [...versions, landlock] : versions,
  testDir: 'e2e',
  testMatch: '*.spec.ts',
  fullyParallel: true,
  // On two cores, a third worker runs while the others wait for a process or a disk.
  workers: 3,
  // The limits are generous because each worker runs a browser, a dsh and an engine.
  timeout: 120_000,
  expect: { timeout: 20_000, toPass: { timeout: 20_000 } },
  reporter: 'list',
  use: {
    launchOptions: launchOptions(),
    locale: 'en-US',
    viewport: { width: 1400, height: 900 },
    actionTimeout: 30_000,
    screenshot: 'only-on-failure',
  },
})
