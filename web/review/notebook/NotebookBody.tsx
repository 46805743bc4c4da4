import type { ComponentChildren, JSX, RefObject } from 'preact'
import { useImperativeHandle, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { addStyles, Refused, useLoad } from '../../ui/index.ts'
import { DiffView } from '../diff/DiffView.tsx'
import type { DiffStyle } from '../diff/layout.ts'
import { diffWorker } from '../diff/workers.ts'
import type { Sides } from '../entries.ts'
import { type BodyProps, labelsOf } from '../file/body.ts'
import type { Contents } from '../file/contents.ts'
import { Notes } from '../file/Notes.tsx'
import { SIDES } from '../file/Rendered.tsx'
import { Waiting } from '../marks.tsx'
import type { ReviewProps } from '../props.ts'
import type { ChangedCell, NotebookDiff, Output } from './cells.ts'
import css from './notebook.css?inline'
import { text } from './text.ts'

addStyles(css)

interface Look {
  style: DiffStyle
  labels: ReviewProps['labels']
  scroller: RefObject<HTMLElement | null>
}

interface NotebookBodyProps extends BodyProps {
  sides: Sides
  style: DiffStyle | undefined
  /** Called if the change cannot be shown as cells. */
  onPlain(): void
}

/** The cells that one change of a notebook touches. */
export function NotebookBody(props: NotebookBodyProps): JSX.Element {
  const { entry, sides, style = 'unified', review, reader, scroller, diffKeys, onPlain } = props
  const request = useLoad(async (signal) => {
    const [before, after] = await Promise.all([reader.read(sides.before, signal), reader.read(sides.after, signal)])
    const contents: Contents = { kind: 'rendered', before, after }
    return { notebook: await diffWorker.run('notebook', { before, after }, signal), contents }
  }, [])
  const loaded = request.value
  const { notebook, contents } = loaded ?? {}
  useLayoutEffect(() => void (loaded && !notebook && onPlain()), [loaded])

  const current = useRef(-1)
  function step(by: 1 | -1): boolean {
    const cell = scroller.current!.querySelectorAll('.notebook-cell')[current.current + by]
    if (cell) current.current += by
    cell?.scrollIntoView({ block: 'start' })
    return !loaded || !!cell
  }
  useImperativeHandle(diffKeys, () => ({ step }))

  return (
    <>
      <Notes entry={entry} sides={sides} contents={contents} review={review} />
      {notebook ? (
        <Cells notebook={notebook} style={style} scroller={scroller} labels={labelsOf(props)} />
      ) : request.refusal ? (
        <Refused refusal={request.refusal} onRetry={() => request.retry()} />
      ) : (
        <Waiting />
      )}
    </>
  )
}

function Cells({ notebook, ...look }: Look & { notebook: NotebookDiff }): JSX.Element {
  const { cells, extension, metadata, unchanged, touched } = notebook
  return (
    <div class="notebook">
      <div class={`review-sides ${look.style}`}>
        {SIDES.map((side) => (
          <p class={`truncate review-side ${side}`}>{look.labels[side]}</p>
        ))}
      </div>
      {cells.map((cell) => (
        <Cell cell={cell} path={{ code: extension, markdown: '.md', raw: '.txt' }[cell.type]} {...look} />
      ))}
      {metadata && (
        <Folded label={text.metadata}>
          <DiffView diff={metadata} path=".json" {...look} />
        </Folded>
      )}
      {unchanged > 0 && <p>{text.unchanged(unchanged) + (touched > 0 ? text.touched(touched) : '')}</p>}
    </div>
  )
}

function Cell({ cell, path, ...look }: Look & { cell: ChangedCell; path: string }): JSX.Element {
  const { number, type, change, source, firstLine, outputs } = cell
  const isCompared = change === 'changed' && outputs.differ
  return (
    <section class="notebook-cell">
      <h4>
        <strong>{text.cell(number)}</strong>
        <span class="muted">{`${text.types[type]} · ${text.changes[change]}`}</span>
        {!source && <code class="muted truncate">{firstLine}</code>}
      </h4>
      {source && <DiffView diff={source} path={path} {...look} />}
      {outputs.before.length + outputs.after.length > 0 && (
        <Folded label={isCompared ? text.outputsChanged : change === 'changed' ? text.outputsSame : text.outputs}>
          <div class="notebook-outputs">
            {(isCompared ? SIDES : [change === 'removed' ? SIDES[0] : SIDES[1]]).map((side) => (
              <div>
                {isCompared && <span class={`review-side ${side}`}>{look.labels[side]}</span>}
                {outputs[side].length > 0 ? outputs[side].map(showOutput) : <p class="muted">{text.noOutput}</p>}
              </div>
            ))}
          </div>
        </Folded>
      )}
    </section>
  )
}

const showOutput = (output: Output): JSX.Element =>
  'image' in output ? <img src={output.image} alt={text.image} /> : <pre>{output.text}</pre>

/** What is folded is not drawn, since outputs can be large. */
function Folded({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  const [isOpen, setOpen] = useState(false)
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{label}</summary>
      {isOpen && children}
    </details>
  )
}
