import type { Plan } from '../../shared/plan.ts'
import type { LooseEnd } from '../../shared/remedies.ts'
import type { SelectionModel } from '../review/selection.ts'

/** The same in every plan, so that a tick outlasts a refresh. */
export const keyOf = (end: LooseEnd): string => [end.kind, 'path' in end && end.path, 'tool' in end && end.tool].join()

/** The plan's loose ends that hold with the files as they are ticked. */
export function looseEndsOf(plan: Plan, selection: SelectionModel): LooseEnd[] {
  const tickedIndex = (path: string): number =>
    plan.files.findIndex((file, index) => file.path === path && selection.tick(index) !== 'off')
  return (plan.looseEnds ?? []).filter((end) => {
    if (end.kind === 'packages') return end.gone !== undefined || end.files.some((path) => tickedIndex(path) >= 0)
    // A held repository and another project each have a notice of their own.
    if (end.kind === 'git') return end.path !== '.' || !(plan.repository || plan.otherProject)
    if (end.kind !== 'ignore-rules') return true
    const index = tickedIndex(end.path)
    return index < 0 || !(plan.files[index]!.kept ?? selection.isExact(index))
  })
}
