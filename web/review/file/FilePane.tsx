import type { JSX } from 'preact'
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import type { LeftPath } from '../../../shared/files.ts'
import { adviseOnReason, describeReason } from '../../text/index.ts'
import { Empty, ErrorBoundary, Segmented, useSize } from '../../ui/index.ts'
import { BlameBody } from '../blame/BlameBody.tsx'
import type { BodyProps } from './body.ts'
import { conflictPartsOf, type ConflictPart } from './conflict.tsx'
import { viewsOf, type View } from './contents.ts'
import { isVanished, sidesOf, type Entry } from '../entries.ts'
import { DatabaseBody } from './DatabaseBody.tsx'
import { DiffOptions, type Whitespace } from './DiffOptions.tsx'
import { FileBody } from './FileBody.tsx'
import { FileHeader, type Steps } from './FileHeader.tsx'
import { NotebookBody } from '../notebook/NotebookBody.tsx'
import { visibleName } from '../../paths.ts'
import { preferNoWhitespace, preferredStyle, prefersNoWhitespace } from './preferences.ts'
import type { ReviewProps } from '../props.ts'
import { CommentsBar } from '../reading/CommentsBar.tsx'
import type { FullWindow } from '../reading/full-window.ts'
import { usePatchActions } from '../reading/patch-actions.ts'
import { hasLines, ReadingTools } from './ReadingTools.tsx'
import { paneText as text } from '../text.ts'

/** Below this width in pixels, two columns of code are too narrow to read. */
const MIN_SPLIT_WIDTH = 640

interface FilePaneProps extends Omit<BodyProps, 'entry'> {
  entry: Entry
  steps: Steps
  fullWindow: FullWindow
  /** Shows who wrote each line in place of the diff, where the file has lines. */
  blaming: boolean
  onBlame(): void
}

function LeftBody({ path, restoring }: { path: LeftPath; restoring: boolean }): JSX.Element {
  return (
    <Empty icon="shield" title={describeReason(path)}>
      {!isVanished(path) && <p>{restoring ? text.left : text.notCompared}</p>}
      <p>{adviseOnReason(path)}</p>
    </Empty>
  )
}

/** A preview shows what will be written, so it always starts with whitespace shown. */
function useWhitespace({ selection }: ReviewProps): Whitespace {
  const [isHidden, hide] = useState(false)
  return selection ? { isHidden, hide } : { isHidden: prefersNoWhitespace.value, hide: preferNoWhitespace }
}

export function FilePane(props: FilePaneProps): JSX.Element {
  const { entry, review, reader, steps, fullWindow, onBlame, scroller, diffKeys } = props
  const { span } = review
  const blaming = props.blaming && span !== undefined && hasLines(entry)
  const pane = useRef<HTMLDivElement>(null)
  const width = useSize(pane, 'clientWidth')
  const [wantedView, setWantedView] = useState<{ key: string; view: View }>()

  const [wantedPart, setWantedPart] = useState<{ key: string; name: ConflictPart['name'] }>()
  const parts = entry.kind === 'file' ? conflictPartsOf(entry, review) : []
  const part = parts.find(({ name }) => wantedPart?.key === entry.key && name === wantedPart.name) ?? parts[0]

  const exact = entry.kind === 'file' && !!review.selection?.isExact(entry.indexes[0])
  const sides = useMemo(
    () => (entry.kind === 'file' && !entry.parts ? (part?.sides ?? sidesOf(entry, exact)) : undefined),
    [entry, exact, part?.name],
  )
  // When only some hunks are ticked, the source is the only view that can show the result.
  const byHunk = entry.kind === 'file' && review.selection?.tick(entry.indexes[0]) === 'mixed'
  const [notCells, setNotCells] = useState<string>()
  const isPlain = byHunk || part || notCells === JSON.stringify(sides ?? null)
  const views: View[] = isPlain ? ['source'] : sides ? viewsOf(entry.file.path, sides) : []
  const view = views.find((name) => wantedView?.key === entry.key && name === wantedView.view) ?? views[0]
  const twoFiles = sides?.before.kind === 'file' && sides.after.kind === 'file'
  const canSplit = (view === 'source' || view === 'cells') && twoFiles && width >= MIN_SPLIT_WIDTH
  const style = canSplit ? preferredStyle.value : undefined
  const patch = usePatchActions(review)
  const anyWhitespace = useWhitespace(review)
  // Single changes are chosen by their exact bytes.
  const whitespace = byHunk || part ? undefined : anyWhitespace

  // Scroll to the top only when the change itself differs, and not for every new plan or comparison.
  const change = JSON.stringify([entry.key, sides, view, part?.name, blaming])
  useLayoutEffect(() => void (scroller.current!.scrollTop = 0), [change])

  function body(): JSX.Element {
    if (entry.kind === 'left') return <LeftBody path={entry.file} restoring={!!review.selection} />
    const file = { entry, review, reader, scroller, diffKeys }
    if (blaming) return <BlameBody {...file} span={span} />
    if (entry.parts) return <DatabaseBody {...file} parts={entry.parts} />
    if (view === 'cells') {
      return <NotebookBody {...file} style={style} sides={sides!} onPlain={() => setNotCells(JSON.stringify(sides))} />
    }
    return <FileBody {...file} {...{ part, style, whitespace }} sides={sides!} view={view!} />
  }

  return (
    <div ref={pane} class="review-pane">
      <FileHeader entry={entry} review={review} steps={steps}>
        {span && entry.kind === 'file' && <ReadingTools {...{ entry, blaming, onBlame }} />}
        {part && parts.length > 1 && (
          <Segmented
            label={text.conflictPart}
            value={part.name}
            options={parts.map(({ name }) => ({ value: name, label: text.conflictParts[name] }))}
            onChange={(name) => setWantedPart({ key: entry.key, name })}
          />
        )}
        {view && !blaming && views.length > 1 && (
          <Segmented
            label={text.view}
            value={view}
            options={views.map((value) => ({ value, label: text.views[value] }))}
            onChange={(value) => setWantedView({ key: entry.key, view: value })}
          />
        )}
        <DiffOptions
          {...{ steps, fullWindow }}
          whitespace={view === 'source' && !blaming ? whitespace : undefined}
          style={blaming ? undefined : style}
          patch={span && patch}
          slot={review.optionsSlot}
        />
      </FileHeader>
      <p class="review-outcome" aria-live="polite">
        {patch.outcome}
      </p>
      <div
        ref={scroller}
        class="review-scroller"
        role="region"
        aria-label={text.region(visibleName(entry.file.path))}
        tabIndex={0}
      >
        <ErrorBoundary key={change}>{body()}</ErrorBoundary>
      </div>
      {span && fullWindow.isOn && <CommentsBar review={review} onSent={() => fullWindow.set(false)} />}
    </div>
  )
}
