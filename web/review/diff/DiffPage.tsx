import type { ComponentChildren, JSX, RefObject } from 'preact'
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Hunk } from '../../../shared/plan.ts'
import { Icon, IconButton } from '../../ui/index.ts'
import { LineCounts } from '../marks.tsx'
import { countLines } from '../selection.ts'
import { paneText as text } from '../text.ts'
import type { Block, DiffStyle, Fold, Page, Piece } from './layout.ts'
import { LineComments, type Commenting } from './LineComments.tsx'
import { EXPAND_LINES, type DiffModel } from './model.ts'
import { LINE_HEIGHT, useNear } from './near.ts'
import { drawnLines, paint, type DrawnLine } from './paint.ts'
import type { SoughtLine } from './sought.ts'
import { diffWorker } from './workers.ts'

export interface HunkTicks {
  isOn(hunk: Hunk): boolean
  onToggle?(hunk: Hunk): void
}

interface Shared {
  model: DiffModel
  ticks: HunkTicks | undefined
  commenting: Commenting | undefined
  sought: SoughtLine | undefined
  heading?(hunk: number): ComponentChildren
  scroller: RefObject<HTMLElement | null>
}

interface DiffPageProps extends Shared {
  page: Page
  style: DiffStyle
  /** Draw the page even if it is far from the viewport. */
  pinned: boolean
}

/** A stretch of the diff. Far from the viewport, it drops its lines and keeps its height. */
export function DiffPage({ page, style, pinned, ...shared }: DiffPageProps): JSX.Element {
  const { model, scroller } = shared
  const element = useRef<HTMLDivElement>(null)
  const measured = useRef<{ rows: number; height: number } | undefined>(undefined)
  const near = useNear(element, scroller)
  const [drawn, setDrawn] = useState<{ block: Block; html: string | undefined }[]>()
  const [failure, setFailure] = useState<unknown>()
  if (failure) throw failure

  const wanted = near || pinned ? JSON.stringify([style, text.noNewline, page.blocks]) : undefined
  useEffect(() => {
    if (!wanted) {
      if (drawn) measured.current = { rows: page.rows, height: element.current!.getBoundingClientRect().height }
      return setDrawn(undefined)
    }
    const abort = new AbortController()
    const pieces = page.blocks.flatMap((block) => (block.kind === 'fold' ? [] : model.excerpts(block, text.noNewline)))
    diffWorker.run('draw', { style, pieces }, abort.signal).then(
      (tables) => {
        if (abort.signal.aborted) return
        setDrawn(page.blocks.map((block) => ({ block, html: block.kind === 'fold' ? undefined : tables.shift() })))
      },
      (error: unknown) => abort.signal.aborted || setFailure(error),
    )
    return () => abort.abort()
  }, [wanted])

  const height =
    measured.current?.rows === page.rows ? measured.current.height : page.rows * model.diff.wrap * LINE_HEIGHT
  return (
    <div ref={element} style={{ height: drawn ? undefined : `${height}px` }}>
      {drawn?.map(({ block, html }) =>
        block.kind === 'fold' ? (
          <FoldRow key={block.key} fold={block} {...shared} />
        ) : (
          <PieceView key={block.key} piece={block} html={html!} {...shared} />
        ),
      )}
    </div>
  )
}

function PieceView(props: Shared & { piece: Piece; html: string }): JSX.Element {
  const { piece, html, model, ticks, heading, commenting, sought } = props
  const element = useRef<HTMLDivElement>(null)
  const table = useRef<HTMLDivElement>(null)
  const [lines, setLines] = useState<DrawnLine[]>([])
  const colours = model.colours.value
  useLayoutEffect(() => {
    table.current!.innerHTML = html
    setLines(drawnLines(table.current!, piece))
  }, [html])
  useLayoutEffect(() => paint(lines, colours), [lines, colours])
  useLayoutEffect(() => {
    const cell = lines.find(({ side, index }) => side === sought?.side && index === sought.index)?.element.closest('td')
    cell?.classList.add('diff-sought')
    cell?.scrollIntoView({ block: 'center' })
    return () => cell?.classList.remove('diff-sought')
  }, [lines, sought])

  const { hunks } = model.diff
  const hunk = piece.hunk === undefined ? undefined : hunks[piece.hunk]
  const cursor = hunk && model.cursor.value
  const current = cursor !== undefined && cursor.hunk === piece.hunk
  useLayoutEffect(() => {
    if (!current || !cursor.pending) return
    element.current!.scrollIntoView({ block: 'start' })
    // Move the focus along, so that Space ticks the change that the keyboard has gone to.
    if (element.current!.closest('.review-scroller:focus-within')) {
      element.current!.querySelector('input')?.focus({ preventScroll: true })
    }
    model.cursor.value = { ...cursor, pending: false }
  }, [current, cursor])

  return (
    <div ref={element} class={current ? 'diff-piece current' : 'diff-piece'} data-hunk={piece.hunk}>
      {hunk && heading?.(piece.hunk!)}
      {hunk && ticks && (
        <label class="diff-tick">
          <input
            type="checkbox"
            aria-label={text.hunk(piece.hunk! + 1, hunks.length)}
            checked={ticks.isOn(hunk)}
            onChange={() => {
              model.cursor.value = { hunk: piece.hunk!, pending: false }
              ticks.onToggle?.(hunk)
            }}
          />
        </label>
      )}
      {hunk && piece.kind === 'same' && (
        <p class="diff-left-out">
          {text.leftOut} <LineCounts {...countLines([hunk])} />
        </p>
      )}
      <div ref={table} />
      {commenting && <LineComments {...{ lines, piece, commenting }} diff={model.diff} />}
    </div>
  )
}

function FoldRow({ fold, model, scroller }: Shared & { fold: Fold }): JSX.Element {
  const expand = (end: 'top' | 'bottom' | 'all'): void => {
    // The button may vanish, and the keyboard must stay in the diff.
    scroller.current!.focus({ preventScroll: true })
    model.expand(fold, end)
  }
  const inSteps = fold.hidden > 2 * EXPAND_LINES
  return (
    <div class="diff-fold">
      <button type="button" class="diff-unfold" onClick={() => expand('all')}>
        <Icon name="unfold" size={14} />
        {text.unchanged(fold.hidden)}
      </button>
      {inSteps && fold.gap > 0 && (
        <IconButton icon="down" label={text.showBelow(EXPAND_LINES)} onClick={() => expand('top')} />
      )}
      {inSteps && fold.gap < model.diff.hunks.length && (
        <IconButton icon="up" label={text.showAbove(EXPAND_LINES)} onClick={() => expand('bottom')} />
      )}
    </div>
  )
}
