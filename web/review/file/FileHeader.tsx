import type { ComponentChildren, JSX } from 'preact'
import { describeAuthor } from '../../text/index.ts'
import { IconButton } from '../../ui/index.ts'
import { linesOf, type Entry, type FileEntry } from '../entries.ts'
import { LineCounts } from '../marks.tsx'
import { baseName, folderName, visibleName } from '../../paths.ts'
import type { ReviewProps } from '../props.ts'
import { listText, paneText as text } from '../text.ts'

export interface Steps {
  file(step: 1 | -1): void
  change(step: 1 | -1): void
  hasFile(step: 1 | -1): boolean
  /** Returns to the list. Set only when the review is too narrow to show both. */
  back: (() => void) | undefined
}

function describeAuthors({ file, job }: FileEntry): string {
  const describe = (author: (typeof file.authors)[number]): string =>
    author.kind === 'command' ? text.inferred(describeAuthor(author)) : describeAuthor(author, job)
  return visibleName([...new Set(file.authors.map(describe))].join(' · '))
}

function Authors({ entry }: { entry: FileEntry }): JSX.Element {
  const former = entry.source && listText.renamedFrom(visibleName(entry.source.path))
  const authors = [former, describeAuthors(entry)].filter(Boolean).join(' · ')
  return (
    <p class="review-authors">
      <span class="truncate" title={authors}>
        {authors}
      </span>
    </p>
  )
}

interface FileHeaderProps {
  entry: Entry
  review: ReviewProps
  steps: Steps
  children: ComponentChildren
}

export function FileHeader({ entry, review, steps, children }: FileHeaderProps): JSX.Element {
  const path = visibleName(entry.file.path)
  const source = entry.kind === 'file' && entry.source && visibleName(entry.source.path)
  return (
    <div class={review.selection ? 'review-header' : 'review-header one-line'}>
      {steps.back && <IconButton icon="list" label={text.back} onClick={steps.back} />}
      <div class="review-title">
        <h3 title={source ? `${source} → ${path}` : path}>
          <span class="review-folder truncate">{folderName(path)}</span>
          <strong class="truncate">{baseName(path)}</strong>
          {entry.kind === 'file' && (
            <>
              <span class={`review-mark ${entry.status}`}>{listText.status[entry.status]}</span>
              <LineCounts {...linesOf(entry, review.selection)} />
            </>
          )}
        </h3>
        {entry.kind === 'file' && <Authors entry={entry} />}
      </div>
      <div class="review-tools">
        {entry.kind === 'file' && review.actions?.(entry.file)}
        {children}
      </div>
    </div>
  )
}
