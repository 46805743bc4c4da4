import type { JSX } from 'preact'
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import { addStyles } from '../ui/index.ts'
import { diffWorker, syntaxWorker } from './diff/workers.ts'
import { listEntries } from './entries.ts'
import { FileList, ListState } from './list/list.ts'
import { Waiting } from './marks.tsx'
import paneCss from './file/pane.css?inline'
import { Panes } from './Panes.tsx'
import type { ReviewProps } from './props.ts'
import readingCss from './reading/reading.css?inline'
import treeCss from './list/tree.css?inline'

addStyles(treeCss + paneCss + readingCss)

/** A longer list is received, arranged and drawn in three tasks, so that none of them holds up the page. */
const MAX_AT_ONCE = 2000

/** Fetches the workers' code while the first list of files is still on its way. */
export function warmUpReview(): void {
  diffWorker.start()
  syntaxWorker.start()
}

/** A list of changed files beside the change in one of them. With a selection, the user ticks what to restore. */
export function Review(props: ReviewProps): JSX.Element {
  const { files, left, selection, whileJobs } = props
  const [state] = useState(() => new ListState())
  const [, redraw] = useState({})
  const arrange = (): FileList => new FileList(listEntries(files, left, selection, whileJobs), state, selection)
  const slot = useMemo(
    () => ({ list: files.length <= MAX_AT_ONCE ? arrange() : undefined }),
    [files, left?.length ? left : undefined, selection],
  )
  useLayoutEffect(() => {
    if (slot.list) return
    let timer = setTimeout(() => {
      slot.list = arrange()
      slot.list.rows.peek()
      timer = setTimeout(() => redraw({}))
    })
    return () => clearTimeout(timer)
  }, [slot])
  useLayoutEffect(warmUpReview, [])

  // Until a new list is ready the old one stays, with the props that it belongs to.
  const panes = useRef(<Waiting />)
  if (slot.list) panes.current = <Panes list={slot.list} review={props} />
  return panes.current
}
