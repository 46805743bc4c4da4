import { availableParallelism } from 'node:os'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  oxc: { jsx: { runtime: 'automatic', importSource: 'preact' } },
  test: {
    include: ['**/*.test.ts'],
    exclude: ['**/node_modules/**', '.cache/**', 'engine/**'],
    // The default is one worker on two cores, and it would spend much of its time waiting for the engine.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    // Some tests start the real engine, on machines that may be busy.
    testTimeout: 30_000,
  },
})
