import type { ComponentChildren, JSX, RefObject } from 'preact'
import { useEffect, useImperativeHandle, useMemo, useRef } from 'preact/hooks'
import type { Hunk } from '../../../shared/plan.ts'
import { addStyles } from '../../ui/index.ts'
import type { TextDiff } from './compare.ts'
import css from './diff.css?inline'
import { DiffPage, type HunkTicks } from './DiffPage.tsx'
import { layOut, length, type DiffStyle, type Page } from './layout.ts'
import { openComment, type Commenting } from './LineComments.tsx'
import { DiffModel } from './model.ts'
import { findChangedLine, holdsLine } from './sought.ts'
import { syntaxWorker } from './workers.ts'

addStyles(css)

export interface DiffKeys {
  /** Goes to the next or previous change. Returns false if there is none. */
  step(step: 1 | -1): boolean
  /** Opens a comment on the first line of the change that the reader is at. */
  comment?(): void
}

interface DiffViewProps {
  path: string
  diff: TextDiff
  style: DiffStyle
  /** The hunks that a restore applies, or undefined where nothing can be ticked. */
  chosen?: readonly Hunk[]
  onToggle?(hunk: Hunk): void
  /** What to draw above the hunk with this index. */
  heading?(hunk: number): ComponentChildren
  scroller: RefObject<HTMLElement | null>
  keys?: RefObject<DiffKeys | null>
  commenting?: Commenting
  sought?: string | undefined
}

const hunksOf = (page: Page): number[] => page.blocks.flatMap((block) => ('hunk' in block ? (block.hunk ?? []) : []))

/** The hunk that the reader is at, or halfway between two if they have scrolled away from it. */
function readerPosition(root: HTMLElement, view: DOMRect, pages: Page[], cursor: number | undefined): number {
  const top = (hunk: number): number | undefined =>
    root.querySelector(`[data-hunk="${hunk}"]`)?.getBoundingClientRect().top
  const cursorTop = cursor === undefined ? undefined : top(cursor)
  if (cursorTop !== undefined && cursorTop >= view.top && cursorTop < view.bottom) return cursor!
  const first = [...root.children].findIndex((page) => page.getBoundingClientRect().bottom > view.top)
  const above = pages.slice(0, first + 1).flatMap((page, index) => {
    return hunksOf(page).filter((hunk) => index < first || (top(hunk) ?? view.top) < view.top)
  })
  return above.length - 0.5
}

/** A diff's model, which gets the syntax colours of `path` as they arrive. */
export function useDiffModel(diff: TextDiff, path: string): DiffModel {
  const model = useMemo(() => new DiffModel(diff), [diff])
  useEffect(() => {
    const abort = new AbortController()
    void model.colour(path, (request) => syntaxWorker.run('colour', request, abort.signal))
    return () => abort.abort()
  }, [model, path])
  return model
}

export function DiffView(props: DiffViewProps): JSX.Element {
  const { path, diff, style, chosen, onToggle, heading, scroller, keys = null, commenting } = props
  const root = useRef<HTMLDivElement>(null)
  const model = useDiffModel(diff, path)
  const { hunks } = diff
  const opened = model.opened.value
  const starts = chosen?.map(({ before }) => before[0]).join()
  const applied = useMemo(() => {
    // With no hunk ticked the diff would be empty, so it shows what ticking them all would do.
    const wanted = new Set((chosen?.length ? chosen : hunks).map(({ before }) => before[0]))
    return new Set(hunks.filter(({ before }) => wanted.has(before[0])))
  }, [hunks, starts])
  const pages = useMemo(
    () => layOut({ hunks, beforeLength: diff.before.lines.length, wrap: diff.wrap, style, chosen: applied, opened }),
    [diff, style, applied, opened],
  )
  const ticks: HunkTicks | undefined = chosen && { isOn: (hunk) => chosen.length > 0 && applied.has(hunk), onToggle }

  function position(): number {
    const cursor = model.cursor.peek()
    const view = scroller.current!.getBoundingClientRect()
    return cursor?.pending ? cursor.hunk : readerPosition(root.current!, view, pages, cursor?.hunk)
  }

  function comment(): void {
    if (!commenting) return
    const index = Math.min(Math.ceil(position()), hunks.length - 1)
    const side = length(hunks[index]!.after) > 0 ? 'after' : 'before'
    model.cursor.value = { hunk: index, pending: true }
    openComment(commenting, diff, side, hunks[index]![side][0])
  }

  useImperativeHandle(keys, () => ({ step: (step: 1 | -1) => model.step(position(), step), comment }))

  const sought = useMemo(() => (props.sought ? findChangedLine(diff, props.sought) : undefined), [diff, props.sought])
  const isSought = ({ blocks }: Page): boolean => !!sought && blocks.some((block) => holdsLine(block, sought))
  const cursor = model.cursor.value?.hunk
  const digits = Math.max(2, String(diff.before.lines.length).length, String(diff.after.lines.length).length)
  return (
    <div ref={root} class={`diff ${style} ${ticks ? 'with-ticks' : ''}`} style={{ '--digits': digits }}>
      {pages.map((page) => (
        <DiffPage
          key={page.key}
          page={page}
          {...{ model, style, ticks, heading, commenting, scroller, sought }}
          pinned={page === pages[0] || isSought(page) || (cursor !== undefined && hunksOf(page).includes(cursor))}
        />
      ))}
    </div>
  )
}
