import { defineConfig } from '@playwright/test'
import { launchOptions } from './e2e/support/chromium.ts'

export default defineConfig({
  testDir: 'e2e',
  testMatch: '*.spec.ts',
  testIgnore: 'harness/**',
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
