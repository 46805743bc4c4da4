// A text conflict, shown as the regions that the user can keep or take back one by one.
import type { JSX } from 'preact'
import type { Hunk } from '../../../shared/plan.ts'
import { Icon, Segmented } from '../../ui/index.ts'
import { contentOf, type FileEntry, type Sides } from '../entries.ts'
import type { ReviewProps } from '../props.ts'
import type { SelectionModel } from '../selection.ts'
import { paneText as text } from '../text.ts'

export interface ConflictPart {
  name: keyof typeof text.conflictParts
  sides: Sides
  labels: ReviewProps['labels']
  /** The regions as the engine found them. A choice names a region by its place in this list. */
  regions?: Hunk[]
}

/**
 * Splits a conflict into the conflicting lines and the changes that go back with them. A file that is overwritten whole
 * has no parts.
 */
export function conflictPartsOf({ file, indexes: [index] }: FileEntry, review: ReviewProps): ConflictPart[] {
  const { selection, labels } = review
  const overlap = selection?.overlapOf(index)
  if (!selection || !overlap || (selection.tick(index) !== 'off' && !selection.takenRegions(index))) return []
  const { mine, theirs, regions } = overlap
  const parts: ConflictPart[] = [
    { name: 'regions', sides: { before: mine, after: theirs }, labels: text.regionSides, regions },
  ]
  if (contentOf(file.before) !== contentOf(mine)) {
    const after = selection.takenRegions(index) ? labels.after : text.restSides
    parts.push({ name: 'rest', sides: { before: file.before, after: mine }, labels: { ...labels, after } })
  }
  return parts
}

interface RegionChoiceProps {
  selection: SelectionModel
  file: number
  region: number
  count: number
}

export function RegionChoice({ selection, file, region, count }: RegionChoiceProps): JSX.Element {
  const taken = selection.takenRegions(file) ?? []
  const others = taken.filter((other) => other !== region)
  const label = text.conflictRegion(region + 1, count)
  return (
    <div class="review-region">
      <Icon name="warning" size={14} />
      <strong>{label}</strong>
      <Segmented
        label={label}
        value={taken.includes(region) ? 'take' : 'keep'}
        options={(['keep', 'take'] as const).map((value) => ({ value, label: text.regionChoices[value] }))}
        onChange={(value) => selection.resolve(file, value === 'take' ? [...others, region] : others)}
      />
    </div>
  )
}
