import type { JSX } from 'preact'
import { formatNumber } from '../text/index.ts'
import { Loading } from '../ui/index.ts'
import type { Status } from './entries.ts'
import type { LineCounts as Counts } from './selection.ts'
import { listText as text } from './text.ts'

export function LineCounts({ added, removed }: Counts): JSX.Element {
  return (
    <span class="review-counts">
      {added > 0 && <span class="added">+{formatNumber(added)}</span>}
      {removed > 0 && <span class="removed">−{formatNumber(removed)}</span>}
    </span>
  )
}

/** A spinner that appears only if the wait is long enough to notice. */
export function Waiting(): JSX.Element {
  return (
    <div class="review-waiting">
      <Loading />
    </div>
  )
}

const LETTERS: Record<Status, string> = { create: 'A', modify: 'M', delete: 'D', rename: 'R' }

export function StatusLetter({ status }: { status: Status }): JSX.Element {
  return (
    <span class={`review-status ${status}`} title={text.status[status]}>
      {LETTERS[status]}
    </span>
  )
}
