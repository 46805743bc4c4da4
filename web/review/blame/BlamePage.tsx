import type { Signal } from '@preact/signals'
import { Fragment, type JSX, type RefObject } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import type { Origin } from '../../../shared/history.ts'
import type { Colours } from '../diff/colours.ts'
import type { TextDiff } from '../diff/compare.ts'
import { length } from '../diff/layout.ts'
import { LINE_HEIGHT, useNear } from '../diff/near.ts'
import { paintLine } from '../diff/paint.ts'
import type { ReviewProps } from '../props.ts'
import { CommentBox } from '../reading/CommentBox.tsx'
import { commentsOf, type Version } from '../reading/comments.ts'
import { readingText } from '../reading/text.ts'
import { OriginCard, OriginLabel } from './Origin.tsx'
import type { Run } from './runs.ts'
import { blameText as text } from './text.ts'

export interface BlameContext {
  review: ReviewProps
  diff: TextDiff
  colours: Colours | undefined
  version: Version
  origins: Origin[]
  /** The run of lines whose card is open. */
  opened: Signal<Run | undefined>
  scroller: RefObject<HTMLElement | null>
  /** Shows the file as it was before the change that wrote this line. */
  onShowEarlier(origin: Origin, line: number): void
}

/** A stretch of the file. Its lines are drawn only while it is near the viewport or `pinned`. */
export function BlamePage({ runs, pinned, ...context }: BlameContext & { runs: Run[]; pinned: boolean }): JSX.Element {
  const element = useRef<HTMLDivElement>(null)
  const hasCard = runs.includes(context.opened.value!)
  const isDrawn = useNear(element, context.scroller) || pinned || hasCard
  const rows = runs.reduce((sum, { lines }) => sum + length(lines), 0)
  const height = useRef(rows * context.diff.wrap * LINE_HEIGHT)
  useLayoutEffect(() => void (isDrawn && (height.current = element.current!.offsetHeight)))
  return (
    <div ref={element} style={{ height: isDrawn ? undefined : `${height.current}px` }}>
      {isDrawn && runs.map((run) => <RunView key={run.lines[0]} run={run} {...context} />)}
    </div>
  )
}

function RunView({ run, ...context }: BlameContext & { run: Run }): JSX.Element {
  const { review, origins, opened, onShowEarlier } = context
  const origin = origins[run.origin ?? -1]
  const isOpen = opened.value === run
  const isAkin = origin && opened.value?.origin === run.origin
  const indexes = Array.from({ length: length(run.lines) }, (_, n) => run.lines[0] + n)
  return (
    <div class={isAkin ? 'blame-run akin' : 'blame-run'}>
      {isOpen && origin && (
        <OriginCard
          key="card"
          origin={origin}
          review={review}
          onShowEarlier={() => onShowEarlier(origin, run.lines[0])}
        />
      )}
      {origin ? (
        <button
          key="origin"
          type="button"
          class={origin.turn ? 'blame-origin of-turn' : 'blame-origin'}
          aria-expanded={isOpen}
          onClick={() => (opened.value = isOpen ? undefined : run)}
        >
          <OriginLabel origin={origin} />
        </button>
      ) : (
        <p class="blame-origin">{text.older}</p>
      )}
      <Lines key="lines" indexes={indexes} {...context} />
    </div>
  )
}

function Lines({ indexes, review, diff, colours, version }: BlameContext & { indexes: number[] }): JSX.Element {
  const comments = commentsOf(review)
  const byLine = new Map(comments.on(version).map((comment) => [comment.line - 1, comment]))
  return (
    <div>
      {indexes.map((index) => {
        const line = diff.after.lines[index] ?? ''
        const comment = byLine.get(index)
        return (
          <Fragment key={index}>
            <div class="blame-line" data-line={index + 1}>
              <span
                class="commentable"
                title={readingText.comment}
                onClick={() => comments.open(version, index + 1, line)}
              >
                {index + 1}
              </span>
              <Code line={line} index={index} colours={colours} />
            </div>
            {comment && <CommentBox comment={comment} comments={comments} />}
          </Fragment>
        )
      })}
    </div>
  )
}

function Code({ line, index, colours }: { line: string; index: number; colours: Colours | undefined }): JSX.Element {
  const element = useRef<HTMLElement>(null)
  useLayoutEffect(() => {
    element.current!.textContent = line
    paintLine(element.current!, colours, index)
  }, [line, colours])
  return <code ref={element} />
}
