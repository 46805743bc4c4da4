import type { RefObject } from 'preact'
import type { DiffKeys } from '../diff/DiffView.tsx'
import type { FileEntry } from '../entries.ts'
import type { ReviewProps } from '../props.ts'
import { paneText as text } from '../text.ts'
import type { ContentReader } from './reader.ts'

/** What the file pane gives to each way of showing a file. */
export interface BodyProps {
  entry: FileEntry
  review: ReviewProps
  reader: ContentReader
  scroller: RefObject<HTMLDivElement | null>
  diffKeys: RefObject<DiffKeys | null>
}

/** The names of a file's two sides. An unticked file does not get its second. */
export function labelsOf({ entry, review: { selection, labels } }: BodyProps): ReviewProps['labels'] {
  return selection?.tickOfAll(entry.indexes) === 'off' ? { ...labels, after: text.ifTicked } : labels
}
