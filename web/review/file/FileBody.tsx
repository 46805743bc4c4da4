import type { JSX, RefObject } from 'preact'
import { useImperativeHandle, useLayoutEffect, useState } from 'preact/hooks'
import { Empty, Refused } from '../../ui/index.ts'
import type { ContentReader } from './reader.ts'
import { RegionChoice, type ConflictPart } from './conflict.tsx'
import { loadContents, type Contents, type ContentsTools, type View } from './contents.ts'
import { DiffView, type StepChange } from '../diff/DiffView.tsx'
import type { DiffStyle } from '../diff/layout.ts'
import { diffWorker } from '../diff/workers.ts'
import type { FileEntry, Sides } from '../entries.ts'
import { describeState, summarise } from './describe.ts'
import { Waiting } from '../marks.tsx'
import { Notes } from './Notes.tsx'
import { preferredEncoding } from './preferences.ts'
import type { ReviewProps } from '../props.ts'
import { Rendered, SIDES } from './Rendered.tsx'
import { Request } from '../../request.ts'
import { countLines } from '../selection.ts'
import { paneText as text } from '../text.ts'

interface FileBodyProps {
  entry: FileEntry
  sides: Sides
  /** Set if `sides` are those of one part of a conflict. */
  part: ConflictPart | undefined
  view: View
  style: DiffStyle
  review: ReviewProps
  reader: ContentReader
  scroller: RefObject<HTMLElement | null>
  stepInFile: RefObject<StepChange | null>
}

/** One change of one file. It is mounted afresh when its sides or its view change. */
export function FileBody(props: FileBodyProps): JSX.Element {
  const { entry, sides, part, view, review, reader } = props
  const { selection } = review
  const [index] = entry.indexes
  const [request] = useState(() => new Request<{ contents: Contents; encoding: string | undefined }>())
  const encoding = preferredEncoding.value

  function load(): void {
    const wanted = { sides, rendered: view !== 'source', encoding }
    // A diff that timed out would give one big hunk, which would not match the hunks that the user has ticked.
    const patience = selection?.tick(index) === 'mixed' && { timeoutMs: Infinity }
    const compare: ContentsTools['compare'] = (texts, signal) =>
      diffWorker.run('compare', { ...texts, ...patience, hunks: part?.regions }, signal)
    void request.run(
      async (signal) => ({ contents: await loadContents(wanted, { reader, compare }, signal), encoding }),
      { keep: true },
    )
  }
  useLayoutEffect(load, [encoding])
  useLayoutEffect(() => () => request.cancel(), [])

  const contents = request.value?.contents
  useLayoutEffect(() => {
    if (contents?.kind === 'text' && selection?.isExact(index))
      selection.noteExactLines(index, countLines(contents.hunks))
  }, [contents, selection])

  const state = request.state.value
  return (
    <>
      <Notes entry={entry} sides={sides} contents={contents} review={review} />
      {contents ? (
        <Change key={request.value?.encoding} contents={contents} {...props} />
      ) : state?.status === 'refused' ? (
        <Refused refusal={state.refusal} onRetry={load} />
      ) : (
        <Pending stepInFile={props.stepInFile} />
      )}
    </>
  )
}

/** Ignores "next change" while the file loads, or the key would skip a file that the user has not seen. */
function Pending({ stepInFile }: Pick<FileBodyProps, 'stepInFile'>): JSX.Element {
  useImperativeHandle(stepInFile, () => () => true)
  return <Waiting />
}

function Change({ contents, ...props }: FileBodyProps & { contents: Contents }): JSX.Element {
  const { entry, sides, part, view, style, review, scroller, stepInFile } = props
  const { selection } = review
  const { path } = entry.file
  const [index] = entry.indexes
  const unticked = selection?.tickOfAll(entry.indexes) === 'off'
  const labels = part?.labels ?? (unticked ? { ...review.labels, after: text.ifTicked } : review.labels)

  if (contents.kind === 'rendered') return <Rendered {...{ path, view, sides, labels }} bytes={contents} />
  if (contents.kind !== 'text' || contents.hunks.length === 0) {
    return (
      <Empty icon="file" title={summarise(contents, sides)}>
        <dl class="review-summary">
          {SIDES.map((side) => (
            <div>
              <dt class={`review-side ${side}`}>{labels[side]}</dt>
              <dd>{describeState(sides[side])}</dd>
            </div>
          ))}
        </dl>
      </Empty>
    )
  }

  // A unit goes back whole, and a rename has no file that some of its hunks could be applied to.
  const isWhole = part || entry.source || selection?.unitOf(index)
  const byHunk = selection && !isWhole && contents.spliceable && contents.hunks.length > 1
  return (
    <div>
      <div class={`review-sides ${style} ${byHunk ? 'with-ticks' : ''}`}>
        {SIDES.map((side) => (
          <p class="truncate">
            <span class={`review-side ${side}`}>{labels[side]}</span>
            {sides[side].kind !== 'file' && ` · ${describeState(sides[side])}`}
          </p>
        ))}
      </div>
      <DiffView
        path={path}
        diff={contents}
        style={style}
        chosen={byHunk ? selection.chosenHunks(index, contents.hunks) : undefined}
        onToggle={(hunk) => selection?.toggleHunk(index, contents.hunks, hunk)}
        heading={(region) =>
          selection &&
          part?.regions && <RegionChoice {...{ selection, region }} file={index} count={part.regions.length} />
        }
        scroller={scroller}
        stepChange={stepInFile}
      />
    </div>
  )
}
