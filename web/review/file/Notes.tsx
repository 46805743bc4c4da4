import type { ComponentChildren, JSX } from 'preact'
import { describeConflict } from '../../../shared/reasons.ts'
import { nameSome } from '../../text/index.ts'
import { Notice, Segmented } from '../../ui/index.ts'
import type { Contents } from './contents.ts'
import { LEGACY_ENCODINGS } from '../diff/encoding.ts'
import { pathsOf, type FileEntry, type Sides } from '../entries.ts'
import { listRemarks } from './describe.ts'
import { baseName, isOutsideWorkspace } from '../../paths.ts'
import { chooseEncoding, encodingOf } from './preferences.ts'
import type { ReviewProps } from '../props.ts'
import type { SelectionModel, Tick } from '../selection.ts'
import { paneText as text } from '../text.ts'

function Choice(props: { tone?: 'warning'; note: string; children: ComponentChildren }): JSX.Element {
  return (
    <Notice tone={props.tone}>
      <div class="review-choice">
        <p>{props.note}</p>
        {props.children}
      </div>
    </Notice>
  )
}

/** What a restore does with the file, where that is more than writing what is shown. */
function Decision({ entry, selection }: { entry: FileEntry; selection: SelectionModel }): JSX.Element | null {
  const { file, indexes } = entry
  const tick = selection.tickOfAll(indexes)
  if (entry.badge === 'only-copy') {
    return <Notice tone="warning">{tick === 'off' ? text.onlyCopy : text.onlyCopyTicked}</Notice>
  }
  if (file.conflict) {
    const ticks: Tick[] = selection.overlapOf(indexes[0]) ? ['off', 'mixed', 'on'] : ['off', 'on']
    const outcome = selection.takenRegions(indexes[0]) ? text.conflictResolved : text.conflictTaken
    return (
      <Choice
        tone="warning"
        note={`${text.conflict(describeConflict(file.conflict))} ${tick === 'off' ? text.conflictStays : outcome}`}
      >
        <Segmented
          label={text.side}
          value={tick}
          options={ticks.map((value) => ({ value, label: text.sides[value] }))}
          onChange={(value) =>
            value === 'mixed'
              ? selection.resolve(indexes[0], selection.tickedRegions(indexes[0]) ?? [])
              : selection.set(indexes, value === 'on')
          }
        />
      </Choice>
    )
  }
  if (tick === 'off') {
    if (selection.byProducts.has(indexes[0])) return <Notice>{text.byProduct}</Notice>
    const isIgnoreFile = baseName(file.path) === '.filesnapignore' && !file.selected
    return <Notice>{file.kept ? text.kept : isIgnoreFile ? text.ignoreFile : text.unticked}</Notice>
  }
  if (file.kept) return <Notice tone="warning">{text.keptTicked}</Notice>
  if (!file.exact) return null
  const version = selection.isExact(indexes[0]) ? 'exact' : 'merged'
  return (
    <Choice tone={version === 'exact' ? 'warning' : undefined} note={text[version]}>
      <Segmented
        label={text.version}
        value={version}
        options={(['merged', 'exact'] as const).map((value) => ({ value, label: text.versions[value] }))}
        onChange={(value) => selection.setExact(indexes[0], value === 'exact')}
      />
    </Choice>
  )
}

export function EncodingChoice({ session, entry }: { session: string; entry: FileEntry }): JSX.Element {
  return (
    <Choice note={text.notUtf8}>
      <label class="review-encoding">
        {text.readAs}
        <select
          class="input"
          value={encodingOf(session, entry) ?? ''}
          onChange={(event) => chooseEncoding(session, entry, event.currentTarget.value || undefined)}
        >
          <option value="">UTF-8</option>
          {LEGACY_ENCODINGS.map((name) => (
            <option value={name}>{name}</option>
          ))}
        </select>
      </label>
    </Choice>
  )
}

interface NotesProps {
  entry: FileEntry
  sides: Sides
  contents: Contents | undefined
  review: ReviewProps
}

export function Notes({ entry, sides, contents, review }: NotesProps): JSX.Element {
  const paths = pathsOf(entry)
  const { asOf } = entry.file
  const unit = review.selection?.unitOf(entry.indexes[0])
  const otherHalves =
    unit?.kind === 'move'
      ? unit.files.filter((index) => !entry.indexes.includes(index)).map((index) => review.files[index]!)
      : []
  const byHunk = review.selection?.tick(entry.indexes[0]) === 'mixed'
  const isLegacy = contents?.kind === 'text' && [contents.before.encoding, contents.after.encoding].includes('other')
  return (
    <div class="review-notes">
      {review.selection && <Decision entry={entry} selection={review.selection} />}
      {otherHalves.length > 0 && <Notice>{text.moveWith(nameSome(otherHalves))}</Notice>}
      {paths.some(({ path }) => isOutsideWorkspace(path)) && <Notice tone="warning">{text.outside}</Notice>}
      {asOf && <Notice>{text.asOf(review.turnNumber?.(asOf))}</Notice>}
      {paths.some(({ pathBytes }) => pathBytes) && <Notice>{text.rawName}</Notice>}
      {contents && listRemarks(contents, sides, byHunk).map((remark) => <Notice key={remark}>{remark}</Notice>)}
      {isLegacy && <EncodingChoice session={review.session} entry={entry} />}
    </div>
  )
}
