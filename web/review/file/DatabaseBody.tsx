import type { JSX } from 'preact'
import { visibleName } from '../../paths.ts'
import { common } from '../../text/index.ts'
import { Empty } from '../../ui/index.ts'
import { sidesOf, type FileEntry } from '../entries.ts'
import type { ReviewFile, ReviewProps } from '../props.ts'
import { paneText as text } from '../text.ts'
import { describeState } from './describe.ts'
import { Notes } from './Notes.tsx'

const LISTED_PARTS = 20

interface DatabaseBodyProps {
  entry: FileEntry
  parts: readonly ReviewFile[]
  review: ReviewProps
}

/** A database has no lines to tick, so its files are listed with their sizes. */
export function DatabaseBody({ entry, parts, review }: DatabaseBodyProps): JSX.Element {
  const isTicked = review.selection?.tickOfAll(entry.indexes) !== 'off'
  return (
    <>
      <Notes entry={entry} sides={sidesOf(entry)} contents={undefined} review={review} />
      <Empty icon="store" title={text.database}>
        <table class="review-parts">
          <thead>
            <tr>
              <th>{text.part}</th>
              <th>{review.labels.before}</th>
              <th>{isTicked ? review.labels.after : text.ifTicked}</th>
            </tr>
          </thead>
          <tbody>
            {parts.slice(0, LISTED_PARTS).map(({ path, before, after }) => (
              <tr>
                <td>{visibleName(path)}</td>
                <td>{describeState(before)}</td>
                <td>{describeState(after)}</td>
              </tr>
            ))}
          </tbody>
        </table>
        {parts.length > LISTED_PARTS && <p>{common.more(parts.length - LISTED_PARTS)}</p>}
      </Empty>
    </>
  )
}
