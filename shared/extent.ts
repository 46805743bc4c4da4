import type { Restore } from './plan.ts'

/** How much of its turn's changes a revert took out, or an apply made. */
export function extentOf(restore: Restore): 'nothing' | 'part' | 'whole' {
  const { written, deleted, isPartial, keptCount, leftCount, gone, state } = restore
  if (written + deleted === 0) return 'nothing'
  return isPartial || keptCount > 0 || leftCount > 0 || gone || state !== 'complete' ? 'part' : 'whole'
}
