// Advice on what to do next, which the typed commands and the browser both give.
import type { Refusal } from './refusal.ts'
import type { Status } from './store.ts'

/** These codes mean that the store or the engine does not work. The conversation alone can still be rewound. */
export const STORE_FAILURES: Refusal['code'][] = [
  'store-damaged',
  'store-failed',
  'store-too-new',
  'io',
  'timeout',
  'engine-missing',
  'engine-failed',
]

const STEP_BYTES = 64 * 1024 ** 2

/** What to paste into the settings file so that every oversized file is covered, with some room for it to grow. */
export function linesToCover({ oversized }: Pick<Status, 'oversized'>): string[] {
  const largest = Math.max(...oversized.map(({ bytes }) => bytes))
  const limit = Math.ceil((largest * 1.1) / STEP_BYTES) * STEP_BYTES
  return ['- id: filesnap', '  config:', `    maxFileBytes: ${limit}`]
}
