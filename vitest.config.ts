import { defineConfig } from 'vitest/config'

export default defineConfig({
  oxc: { jsx: { runtime: 'automatic', importSource: 'preact' } },
  test: {
    include: ['**/*.test.ts'],
    exclude: ['**/node_modules/**', '.cache/**', 'engine/**'],
    // Some tests start the real engine, on machines that may be busy.
    testTimeout: 30_000,
  },
})
