import type { JSX } from 'preact'
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import { addStyles, Empty } from '../ui/index.ts'
import { ContentReader } from './content.ts'
import type { StepChange } from './diff/DiffView.tsx'
import { diffWorker, syntaxWorker } from './diff/workers.ts'
import { listEntries, type Entry } from './entries.ts'
import { FilePane } from './FilePane.tsx'
import { FileTree } from './FileTree.tsx'
import { FileList, ListState } from './list.ts'
import paneCss from './pane.css?inline'
import { pathKey, wirePath } from './paths.ts'
import type { ReviewProps } from './props.ts'
import { useSize } from './size.ts'
import { listText as text } from './text.ts'
import treeCss from './tree.css?inline'

addStyles(treeCss + paneCss)

/** Fetches the workers' code while the first list of files is still on its way. */
export function warmUpReview(): void {
  diffWorker.warmUp()
  syntaxWorker.warmUp()
}

/** Below this, the list and the file do not fit side by side. */
const MIN_WIDE = 620

const isTyping = (target: EventTarget | null): boolean =>
  target instanceof Element && target.matches('select, input[type="search"], input[type="text"]')

/** A list of changed files beside the change in one of them. With a selection, the user ticks what to restore. */
export function Review(props: ReviewProps): JSX.Element {
  const { app, session, files, left, claimed, focused, onFocus } = props
  const root = useRef<HTMLDivElement>(null)
  const scroller = useRef<HTMLDivElement>(null)
  const stepInFile = useRef<StepChange>(null)
  const [listState] = useState(() => new ListState())
  const reader = useMemo(() => new ContentReader(app.host, session), [app, session])
  const list = useMemo(
    () => new FileList(listEntries(files, left, claimed), listState),
    [files, left?.length ? left : undefined, claimed?.map(pathKey).join('\0')],
  )
  const shown = list.shown(focused)
  useLayoutEffect(warmUpReview, [])

  const narrow = useSize(root, 'clientWidth') < MIN_WIDE && !props.bare
  /** Where the user went last. A narrow review shows only that. */
  const [place, setPlace] = useState<{ on: 'list' | 'file'; takeFocus?: boolean }>({ on: 'list' })
  useLayoutEffect(() => {
    if (place.takeFocus)
      (place.on === 'file' ? scroller.current : root.current!.querySelector<HTMLElement>('[role="tree"]'))?.focus()
  }, [place])
  const focusedKey = focused && pathKey(focused)
  const ownFocus = useRef(focusedKey)
  useLayoutEffect(() => {
    if (focusedKey && focusedKey !== ownFocus.current) setPlace({ on: 'file' })
  }, [focusedKey])

  if (!shown) {
    return (
      <div ref={root} class="review">
        {props.empty ?? <Empty icon="check" title={text.nothing} />}
      </div>
    )
  }

  function show({ file }: Entry): void {
    ownFocus.current = pathKey(file)
    onFocus(wirePath(file))
  }

  function stepFile(step: 1 | -1): void {
    const entry = list.neighbour(shown!, step)
    if (!entry) return
    // What has the focus may be about to vanish.
    if (scroller.current!.matches(':focus-within')) scroller.current!.focus()
    list.reveal(entry)
    show(entry)
  }

  function stepChange(step: 1 | -1): void {
    if (!stepInFile.current?.(step)) stepFile(step)
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (isTyping(event.target) || event.altKey || event.ctrlKey || event.metaKey) return
    const inDiff = (step: 1 | -1): void => {
      scroller.current!.focus()
      stepChange(step)
    }
    const keys: Record<string, () => void> = {
      j: () => stepFile(1),
      k: () => stepFile(-1),
      n: () => inDiff(1),
      p: () => inDiff(-1),
      '/': () => root.current!.querySelector<HTMLElement>('input[type="search"]')?.focus(),
    }
    if (!keys[event.key]) return
    event.preventDefault()
    event.stopPropagation()
    keys[event.key]!()
  }

  return (
    <div ref={root} class={`review ${narrow ? 'narrow' : ''} on-${place.on}`} onKeyDown={onKeyDown}>
      {!props.bare && (
        <FileTree
          list={list}
          shown={shown}
          options={props}
          onShow={show}
          onOpen={(byKey) => (byKey || narrow) && setPlace({ on: 'file', takeFocus: true })}
        />
      )}
      <FilePane
        entry={shown}
        review={props}
        reader={reader}
        scroller={scroller}
        stepInFile={stepInFile}
        steps={{
          file: stepFile,
          change: stepChange,
          hasFile: (step) => !!list.neighbour(shown, step),
          back: narrow ? () => setPlace({ on: 'list', takeFocus: true }) : undefined,
        }}
      />
    </div>
  )
}
