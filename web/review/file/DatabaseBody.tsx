import type { JSX } from 'preact'
import { visibleName } from '../../paths.ts'
import { common } from '../../text/index.ts'
import { Empty } from '../../ui/index.ts'
import { sidesOf } from '../entries.ts'
import type { ReviewFile } from '../props.ts'
import { paneText as text } from '../text.ts'
import { type BodyProps, labelsOf } from './body.ts'
import { describeState } from './describe.ts'
import { Notes } from './Notes.tsx'

const LISTED_PARTS = 20

/** A database has no lines to tick, so its files are listed with their sizes. */
export function DatabaseBody({ parts, ...body }: BodyProps & { parts: readonly ReviewFile[] }): JSX.Element {
  const { entry, review } = body
  return (
    <>
      <Notes entry={entry} sides={sidesOf(entry)} contents={undefined} review={review} />
      <Empty icon="store" title={text.database}>
        <table class="review-parts">
          <thead>
            <tr>
              <th>{text.part}</th>
              <th>{review.labels.before}</th>
              <th>{labelsOf(body).after}</th>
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
