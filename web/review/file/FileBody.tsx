import type { JSX } from 'preact'
import { useImperativeHandle, useLayoutEffect, useMemo } from 'preact/hooks'
import { Empty, Refused, useLoad } from '../../ui/index.ts'
import { type BodyProps, labelsOf } from './body.ts'
import { RegionChoice, type ConflictPart } from './conflict.tsx'
import { loadContents, type Contents, type ContentsTools, type View } from './contents.ts'
import { DiffView } from '../diff/DiffView.tsx'
import type { Commenting } from '../diff/LineComments.tsx'
import type { DiffStyle } from '../diff/layout.ts'
import { diffWorker } from '../diff/workers.ts'
import { contentOf, type Sides } from '../entries.ts'
import { HiddenLines, type Whitespace } from './DiffOptions.tsx'
import { describeState, summarise } from './describe.ts'
import { Waiting } from '../marks.tsx'
import { Notes } from './Notes.tsx'
import { encodingOf } from './preferences.ts'
import { commentsOf, type Version } from '../reading/comments.ts'
import { Rendered, SIDES } from './Rendered.tsx'
import { countLines } from '../selection.ts'

interface FileBodyProps extends BodyProps {
  sides: Sides
  /** Set if `sides` are those of one part of a conflict. */
  part: ConflictPart | undefined
  view: View
  /** The style is undefined if there is no room or no second side for two columns. */
  style: DiffStyle | undefined
  whitespace: Whitespace | undefined
}

/** One change of one file. It is mounted afresh when its sides or its view change. */
export function FileBody(props: FileBodyProps): JSX.Element {
  const { entry, sides, part, view, review, reader } = props
  const { selection } = review
  const [index] = entry.indexes
  const encoding = encodingOf(review.session, entry)
  const hideWhitespace = props.whitespace?.isHidden ?? false
  const reading = `${encoding} ${hideWhitespace}`

  async function load(signal: AbortSignal): Promise<{ contents: Contents; reading: string }> {
    const wanted = { sides, rendered: view !== 'source', encoding }
    // A diff that timed out would give one big hunk, which would not match the hunks that the user has ticked.
    const patience = selection?.tick(index) === 'mixed' && { timeoutMs: Infinity }
    const compare: ContentsTools['compare'] = (texts) =>
      diffWorker.run('compare', { ...texts, ...patience, hideWhitespace, hunks: part?.regions }, signal)
    return { contents: await loadContents(wanted, { reader, compare }, signal), reading }
  }
  const request = useLoad(load, [reading], { keep: true })

  const contents = request.value?.contents
  useLayoutEffect(() => {
    if (contents?.kind === 'text' && contents.hidden === 0 && selection?.isExact(index))
      selection.noteExactLines(index, countLines(contents.hunks))
  }, [contents, selection])

  return (
    <>
      <Notes entry={entry} sides={sides} contents={contents} review={review} />
      {contents ? (
        <Change reading={request.value!.reading} contents={contents} {...props} />
      ) : request.refusal ? (
        <Refused refusal={request.refusal} onRetry={() => request.retry()} />
      ) : (
        <Pending diffKeys={props.diffKeys} />
      )}
    </>
  )
}

/** Ignores "next change" while the file loads, or the key would skip a file that the user has not seen. */
function Pending({ diffKeys }: Pick<FileBodyProps, 'diffKeys'>): JSX.Element {
  useImperativeHandle(diffKeys, () => ({ step: () => true }))
  return <Waiting />
}

function commentingOf({ entry, sides, review }: FileBodyProps): Commenting | undefined {
  function version(side: keyof Sides, path: string): Version | undefined {
    const content = contentOf(sides[side])
    return content === undefined ? undefined : { path, content, label: review.labels[side] }
  }
  const before = version('before', (entry.source ?? entry.file).path)
  return review.span && { comments: commentsOf(review), before, after: version('after', entry.file.path) }
}

/** `reading` tells apart the ways in which the same two sides were decoded and compared. */
function Change({ contents, reading, ...props }: FileBodyProps & { contents: Contents; reading: string }): JSX.Element {
  const { entry, sides, part, view, style = 'unified', review, scroller, diffKeys } = props
  const commenting = useMemo(() => commentingOf(props), [sides, review.labels.before, review.labels.after])
  const { selection } = review
  const { path } = entry.file
  const [index] = entry.indexes
  const labels = part?.labels ?? labelsOf(props)

  if (contents.kind === 'rendered') return <Rendered {...{ path, view, sides, labels }} bytes={contents} />
  if (contents.kind !== 'text' || contents.hunks.length + contents.hidden === 0) {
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
  // Hunks that hide something would not add up to the file.
  const isWhole = part || entry.source || selection?.unitOf(index) || contents.hidden > 0
  const byHunk = selection && !isWhole && contents.spliceable && contents.hunks.length > 1
  return (
    <div>
      <div class={`review-sides ${style} ${byHunk ? 'with-ticks' : ''}`}>
        {SIDES.map((side) => (
          <p class="truncate" title={labels[side]}>
            <span class={`review-side ${side}`}>{labels[side]}</span>
            {sides[side].kind !== 'file' && ` · ${describeState(sides[side])}`}
          </p>
        ))}
      </div>
      {contents.hidden > 0 && <HiddenLines count={contents.hidden} restoring={!!selection} />}
      {contents.hunks.length === 0 ? (
        <Empty icon="check" title={summarise(contents, sides)} />
      ) : (
        <DiffView
          key={reading}
          commenting={commenting}
          sought={review.sought}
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
          keys={diffKeys}
        />
      )}
    </div>
  )
}
