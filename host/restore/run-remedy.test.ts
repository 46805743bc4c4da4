import { expect, test, vi } from 'vitest'
import { runRemedy } from './run-remedy.ts'

test('an install that is tried again with its own caches keeps the environment that points it at the copy', async () => {
  const run = vi.fn().mockResolvedValueOnce({ exitCode: 1, denied: true }).mockResolvedValue({ exitCode: 0 })
  const remedy = { kind: 'install', folder: '.', commands: [['uv', 'sync']] }
  const env = { UV_PROJECT_ENVIRONMENT: '/copy/.venv' }

  await runRemedy({ run }, remedy, { folder: '/copy', env }, () => {})

  expect(run.mock.calls[1][0].env).toMatchObject({ ...env, UV_CACHE_DIR: expect.any(String) })
})
