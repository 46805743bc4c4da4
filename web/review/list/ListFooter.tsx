import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import type { FileChange } from '../../../shared/files.ts'
import { common } from '../../text/index.ts'
import { LineCounts } from '../marks.tsx'
import { readingText as text } from '../reading/text.ts'
import { viewed } from '../reading/viewed.ts'
import type { FileList } from './list.ts'
import { countsOf, withoutOthers } from './listed.ts'

/** What the whole list adds up to. A turn's counts leave out the files that only others changed, so those are apart. */
export function ListFooter({ files, list }: { files: readonly FileChange[]; list: FileList }): JSX.Element | null {
  const [all, own] = useMemo(() => [countsOf(files), countsOf(withoutOthers(files))], [files])
  if (all.files === 0) return null
  const others = { files: all.files - own.files, added: all.added - own.added, removed: all.removed - own.removed }
  const read = list.entries.filter((entry) => entry.kind === 'file' && viewed.has(entry)).length
  return (
    <div class="review-totals">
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
      {read > 0 && <span>{text.viewedOf(read, all.files)}</span>}
    </div>
  )
}
