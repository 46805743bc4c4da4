import type { JSX } from 'preact'
import { Button, Checkbox, Tooltip } from '../../ui/index.ts'
import { blameText } from '../blame/text.ts'
import { sidesOf, type Entry, type FileEntry } from '../entries.ts'
import { readingText as text } from '../reading/text.ts'
import { viewed } from '../reading/viewed.ts'

export function hasLines(entry: Entry): entry is FileEntry {
  if (entry.kind !== 'file' || entry.file.binary) return false
  const { before, after } = sidesOf(entry)
  return before.kind === 'file' || after.kind === 'file'
}

interface ReadingToolsProps {
  entry: FileEntry
  blaming: boolean
  onBlame(): void
}

/** The controls of a file that is being read, and not restored. */
export function ReadingTools({ entry, blaming, onBlame }: ReadingToolsProps): JSX.Element {
  return (
    <>
      {hasLines(entry) && (
        <Tooltip text={blameText.toggleHint}>
          <Button small variant="ghost" icon="author" aria-pressed={blaming} aria-keyshortcuts="B" onClick={onBlame}>
            {blameText.toggle}
          </Button>
        </Tooltip>
      )}
      <Tooltip text={text.viewedHint}>
        <Checkbox label={text.viewed} checked={viewed.has(entry)} onChange={() => viewed.toggle(entry)} />
      </Tooltip>
    </>
  )
}
