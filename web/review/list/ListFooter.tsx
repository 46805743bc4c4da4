import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { common } from '../../text/index.ts'
import type { Entry } from '../entries.ts'
import { LineCounts } from '../marks.tsx'
import { readingText as text } from '../reading/text.ts'
import { viewed } from '../reading/viewed.ts'
import { totalsOf } from './totals.ts'

/** What the whole list adds up to. */
export function ListFooter({ entries }: { entries: readonly Entry[] }): JSX.Element | null {
  const files = useMemo(() => entries.filter((entry) => entry.kind === 'file'), [entries])
  const { own, others } = useMemo(() => totalsOf(files), [files])
  if (files.length === 0) return null
  const read = files.filter((entry) => viewed.has(entry)).length
  return (
    <div class="review-totals">
      <div>
        {own.files > 0 && (
          <span>
            {common.files(own.files)} <LineCounts {...own} />
          </span>
        )}
        {others.files > 0 && (
          <span>
            {text.byOthers(others.files)} <LineCounts {...others} />
          </span>
        )}
        {read > 0 && <span>{text.viewedOf(read, files.length)}</span>}
      </div>
    </div>
  )
}
