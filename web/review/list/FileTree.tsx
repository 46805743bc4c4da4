import type { ComponentChildren, JSX } from 'preact'
import { useId, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import { Icon, useSize } from '../../ui/index.ts'
import type { Entry } from '../entries.ts'
import type { FileList } from './list.ts'
import { listText as text } from '../text.ts'
import { isContainer, type Node, type Row } from './tree.ts'
import { heightOf, TreeRow, type TreeOptions } from './TreeRow.tsx'

/** Rows are drawn this far beyond the viewport, so that scrolling shows no gap. */
const OVERSCAN = 300
const PAGE_ROWS = 10

interface FileTreeProps {
  list: FileList
  shown: Entry
  options: TreeOptions
  onShow(entry: Entry): void
  /** The user has clicked a file, or pressed Enter on it. */
  onOpen(byKey: boolean): void
  footer: ComponentChildren
}

/** Only the rows in view exist, so the tree keeps the focus itself and points at the active row. */
export function FileTree({ list, shown, options, onShow, onOpen, footer }: FileTreeProps): JSX.Element {
  const id = useId()
  const tree = useRef<HTMLDivElement>(null)
  const viewHeight = useSize(tree, 'clientHeight')
  const [scrollTop, setScrollTop] = useState(0)
  /** The group or folder that the keyboard is on. Without one, the keyboard is on the file on show. */
  const [activeContainer, setActiveContainer] = useState<string>()

  const rows = list.rows.value
  const tops = useMemo(() => {
    let top = 0
    return [0, ...rows.map(({ node }) => (top += heightOf(node)))]
  }, [rows])
  const indexOf = (key: string | undefined): number => rows.findIndex(({ node }) => node.key === key)
  const active = useMemo(
    () => [indexOf(activeContainer), indexOf(shown.key), 0].find((index) => index >= 0)!,
    [rows, activeContainer, shown.key],
  )

  function scrollTo(index: number): void {
    const element = tree.current!
    if (!rows[index]) return
    element.scrollTop = Math.min(tops[index]!, Math.max(element.scrollTop, tops[index + 1]! - element.clientHeight))
    setScrollTop(element.scrollTop)
  }

  useLayoutEffect(() => setActiveContainer(undefined), [shown.key])
  useLayoutEffect(() => {
    if (viewHeight > 0) scrollTo(indexOf(shown.key))
  }, [shown.key, list, viewHeight > 0])

  function goTo(row: Row | undefined): void {
    if (!row) return
    setActiveContainer(isContainer(row.node) ? row.node.key : undefined)
    if (!isContainer(row.node)) onShow(row.node)
    scrollTo(rows.indexOf(row))
  }

  function activate(row: Row, byKey = true): void {
    goTo(row)
    if (isContainer(row.node)) list.setOpen([row.node], !list.isOpen(row.node))
    else onOpen(byKey)
  }

  /** The tick moves the row to the other group, so the keyboard goes on to the next file. */
  function tick(node: Node): void {
    if (!options.selection || node.kind === 'left') return
    options.selection.toggle(node.indexes)
    const next = rows.slice(active + 1).find((row) => !isContainer(row.node) && row.level <= rows[active]!.level)
    if (next) goTo(next)
  }

  function onKeyDown(event: KeyboardEvent): void {
    const row = rows[active]
    if (!row || event.target !== tree.current || event.altKey || event.ctrlKey || event.metaKey) return
    const { node } = row
    const open = isContainer(node) ? list.isOpen(node) : undefined
    const move = (by: number): void => goTo(rows[Math.max(0, Math.min(rows.length - 1, active + by))])
    const keys: Record<string, () => unknown> = {
      ArrowDown: () => move(1),
      ArrowUp: () => move(-1),
      PageDown: () => move(PAGE_ROWS),
      PageUp: () => move(-PAGE_ROWS),
      End: () => move(rows.length),
      Home: () => move(-rows.length),
      ArrowRight: () => (open ? move(1) : open === false && activate(row)),
      ArrowLeft: () => (open ? activate(row) : goTo(row.parent)),
      Enter: () => activate(row),
      ' ': () => tick(node),
    }
    if (!keys[event.key]) return
    event.preventDefault()
    keys[event.key]!()
  }

  const first = Math.max(0, tops.findIndex((top) => top > scrollTop - OVERSCAN) - 1)
  const drawn = rows[active] && active < first ? [active] : []
  for (let index = first; rows[index] && tops[index]! < scrollTop + viewHeight + OVERSCAN; index++) drawn.push(index)
  if (rows[active] && !drawn.includes(active)) drawn.push(active)

  return (
    <div class="review-list">
      <label class="review-filter">
        <Icon name="search" size={14} />
        <input
          class="input"
          type="search"
          placeholder={text.filter}
          aria-label={text.filter}
          value={list.state.filter.value}
          onInput={(event) => {
            list.setFilter(event.currentTarget.value)
            tree.current!.scrollTop = 0
          }}
          onKeyDown={(event) => {
            if (event.isComposing || (event.key !== 'ArrowDown' && event.key !== 'Enter')) return
            event.preventDefault()
            goTo(rows.find(({ node }) => !isContainer(node)))
            tree.current!.focus()
          }}
        />
      </label>
      {rows.length === 0 && (
        <p class="review-no-match" role="status">
          {text.noMatch}
        </p>
      )}
      <div
        ref={tree}
        class="review-tree"
        role="tree"
        tabIndex={0}
        hidden={rows.length === 0}
        aria-label={text.tree}
        aria-activedescendant={rows[active] && `${id}-${active}`}
        onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
        onKeyDown={onKeyDown}
        onFocusIn={(event) => event.target instanceof HTMLInputElement && tree.current!.focus()}
      >
        <div role="none" style={{ height: `${tops.at(-1)}px` }}>
          {drawn.map((index) => {
            const row = rows[index]!
            return (
              <TreeRow
                key={row.node.key}
                id={`${id}-${index}`}
                row={row}
                top={tops[index]!}
                open={isContainer(row.node) ? list.isOpen(row.node) : undefined}
                shown={row.node === shown}
                active={index === active}
                options={options}
                onActivate={() => activate(row, false)}
              />
            )
          })}
        </div>
      </div>
      {footer}
    </div>
  )
}
