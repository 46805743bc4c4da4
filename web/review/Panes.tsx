import type { JSX } from 'preact'
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import { useSize } from '../ui/index.ts'
import { ContentReader } from './file/reader.ts'
import type { DiffKeys } from './diff/DiffView.tsx'
import type { Entry } from './entries.ts'
import { FilePane } from './file/FilePane.tsx'
import { FileTree } from './list/FileTree.tsx'
import { ListFooter } from './list/ListFooter.tsx'
import type { FileList } from './list/list.ts'
import { pathKey, wirePath } from '../paths.ts'
import type { ReviewProps } from './props.ts'
import { useFullWindow } from './reading/full-window.ts'
import { viewed } from './reading/viewed.ts'

/** Below this width in pixels, the list and the file do not fit side by side. */
const MIN_WIDE = 620

const isTyping = (target: EventTarget | null): boolean =>
  target instanceof Element && target.matches('select, textarea, input[type="search"], input[type="text"]')

/** The list and the file on show, and the keys that move between them. */
export function Panes({ list, review: props }: { list: FileList; review: ReviewProps }): JSX.Element {
  const { app, session, span, focused, onFocus, onShowTurn } = props
  const root = useRef<HTMLDivElement>(null)
  const scroller = useRef<HTMLDivElement>(null)
  const diffKeys = useRef<DiffKeys>(null)
  const reader = useMemo(() => new ContentReader(app.host, session), [app, session])
  const shown = list.shown(focused)

  const [blaming, setBlaming] = useState(false)
  const fullWindow = useFullWindow(root)
  // Leave the full window when the review becomes empty, since an empty review has no button for that.
  useLayoutEffect(() => void (shown || fullWindow.set(false)), [!shown])

  const narrow = useSize(root, 'clientWidth') < MIN_WIDE && !props.bare
  /** The pane that the user last went to. A narrow review shows only that one. */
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
        {props.empty}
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
    // The focused element may be about to vanish, so move the focus to the scroller.
    if (scroller.current!.matches(':focus-within')) scroller.current!.focus()
    list.reveal(entry)
    show(entry)
  }

  function stepChange(step: 1 | -1): void {
    if (!diffKeys.current?.step(step)) stepFile(step)
  }

  function toggleBlame(): void {
    if (scroller.current!.matches(':focus-within')) scroller.current!.focus()
    setBlaming(!blaming)
  }

  function showTurn(key: string, step?: number, holder?: string): void {
    show(shown!)
    toggleBlame()
    onShowTurn?.(key, step, holder)
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (isTyping(event.target) || event.altKey || event.ctrlKey || event.metaKey) return
    const inDiff = (step: 1 | -1): void => {
      scroller.current!.focus()
      stepChange(step)
    }
    const keys: Record<string, () => void> = {
      f: () => fullWindow.set(!fullWindow.isOn),
      ...(fullWindow.isOn && { Escape: () => fullWindow.set(false) }),
      ...(span && {
        b: toggleBlame,
        c: () => diffKeys.current?.comment?.(),
        v: () => shown?.kind === 'file' && viewed.toggle(shown),
      }),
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
    <div ref={root} class={`review ${narrow ? 'narrow' : ''} on-${place.on}`} tabIndex={-1} onKeyDown={onKeyDown}>
      {!props.bare && (
        <FileTree
          list={list}
          shown={shown}
          options={props}
          onShow={show}
          onOpen={(byKey) => (byKey || narrow) && setPlace({ on: 'file', takeFocus: true })}
          footer={span && <ListFooter files={props.files} list={list} />}
        />
      )}
      <FilePane
        entry={shown}
        review={{ ...props, onShowTurn: onShowTurn && showTurn }}
        fullWindow={fullWindow}
        blaming={blaming}
        onBlame={toggleBlame}
        reader={reader}
        scroller={scroller}
        diffKeys={diffKeys}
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
