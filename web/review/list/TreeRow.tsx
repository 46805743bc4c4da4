import type { JSX } from 'preact'
import { common, describeReason, formatNumber } from '../../text/index.ts'
import { Icon, type IconName } from '../../ui/index.ts'
import { linesOf, type Entry, type FileEntry } from '../entries.ts'
import { LineCounts, StatusLetter } from '../marks.tsx'
import { baseName, folderName, isOutsideWorkspace, pathKey, visibleName } from '../../paths.ts'
import type { ReviewProps } from '../props.ts'
import { readingText } from '../reading/text.ts'
import { viewed } from '../reading/viewed.ts'
import { isPureRename } from '../selection.ts'
import { listText as text } from '../text.ts'
import { isContainer, type Container, type Node, type Row } from './tree.ts'

const ROW_HEIGHT = 26
const GROUP_HEIGHT = 32

export type TreeOptions = Pick<ReviewProps, 'selection' | 'tickedTitle' | 'left' | 'leftCount' | 'span' | 'rewritten'>

export const heightOf = ({ kind }: Node): number => (kind === 'group' ? GROUP_HEIGHT : ROW_HEIGHT)

function titleOf({ kind, name, group }: Container, { tickedTitle }: TreeOptions): string {
  if (kind === 'folder') return visibleName(name) || '/'
  return (group === 'ticked' && tickedTitle) || text.groups[group]
}

function marksOf(
  { file, source, parts, indexes }: FileEntry,
  { selection, rewritten }: TreeOptions,
): (keyof typeof text.marks)[] {
  const marks: (keyof typeof text.marks)[] = []
  if (isOutsideWorkspace(file.path)) marks.push('outside')
  if (parts) marks.push('database')
  if (source && !isPureRename(source, file)) marks.push('edited')
  if (rewritten?.some((other) => pathKey(other) === pathKey(file))) marks.push('rewritten')
  if (file.asOf) marks.push('asOf')
  if (file.exact && !selection?.isExact(indexes[0])) marks.push('merged')
  return marks
}

/** A comparison has a group for git-ignored files, so there they need no badge. */
const badgeOf = ({ badge }: FileEntry, { selection }: TreeOptions): string | undefined =>
  badge === 'none' || (badge === 'ignored' && !selection) ? undefined : text.badges[badge]

const isViewed = (node: Node, { span }: TreeOptions): boolean => !!span && node.kind === 'file' && viewed.has(node)

/** An unticked file does not change, so its row shows no change. */
const stays = ({ indexes }: FileEntry, { selection }: TreeOptions): boolean => selection?.tickOfAll(indexes) === 'off'

function labelOf(entry: Entry, options: TreeOptions): string {
  const path = visibleName(entry.file.path)
  if (entry.kind === 'left') return `${path}, ${describeReason(entry.file)}`
  const { added, removed } = linesOf(entry, options.selection)
  const change = [
    entry.source ? text.renamedFrom(visibleName(entry.source.path)) : text.status[entry.status],
    ...(added + removed > 0 ? [text.lines(added, removed)] : []),
  ]
  return [
    path,
    stays(entry, options) ? text.groups.unticked : change,
    ...marksOf(entry, options).map((mark) => text.marks[mark]),
    badgeOf(entry, options) ?? [],
    ...(isViewed(entry, options) ? [readingText.viewed] : []),
  ]
    .flat()
    .join(', ')
}

/** These marks are drawn as icons, because their text would squeeze out the file's name. */
const MARK_ICONS: Partial<Record<keyof typeof text.marks, IconName>> = { outside: 'warning', asOf: 'history' }

function EntryContent({ entry, row, options }: { entry: Entry; row: Row; options: TreeOptions }): JSX.Element {
  const { path } = entry.file
  const name = (
    <span class="review-name">
      <span class="review-folder truncate">{visibleName(folderName(path).slice(row.folder.length))}</span>
      <span class="truncate">{visibleName(baseName(path))}</span>
    </span>
  )
  if (entry.kind === 'left') {
    return (
      <>
        {name}
        <span class="review-aside truncate">{describeReason(entry.file)}</span>
      </>
    )
  }
  const from = entry.source?.path
  const marks = marksOf(entry, options)
  const badge = badgeOf(entry, options)
  return (
    <>
      {name}
      <span class="review-aside truncate">
        {marks.map((mark) => !MARK_ICONS[mark] && <span class={`review-mark ${mark}`}>{text.marks[mark]}</span>)}
        {from && ` ← ${visibleName(folderName(from) === folderName(path) ? baseName(from) : from)}`}
      </span>
      {marks.map((mark) => MARK_ICONS[mark] && <Icon name={MARK_ICONS[mark]} size={14} />)}
      {badge && <span class={`review-mark author by-${entry.badge}`}>{badge}</span>}
      {!stays(entry, options) && (
        <>
          <LineCounts {...linesOf(entry, options.selection)} />
          <StatusLetter status={entry.status} />
        </>
      )}
    </>
  )
}

function ContainerContent(props: { container: Container; open: boolean; options: TreeOptions }): JSX.Element {
  const { container, open, options } = props
  const isGroup = container.kind === 'group'
  const unlisted = (options.leftCount ?? 0) - (options.left?.length ?? 0)
  const isCut = isGroup && unlisted > 0 && (container.group === 'unticked' || container.group === 'left')
  return (
    <>
      <span class="truncate">{titleOf(container, options)}</span>
      <span class="review-aside" />
      {!isGroup && !open && container.ignored === container.size && (
        <span class="review-mark">{text.badges.ignored}</span>
      )}
      {!open && container.group !== 'unticked' && container.deletions > 0 && (
        <span class="review-mark deleted">{text.deletions(container.deletions)}</span>
      )}
      {(isGroup || !open) && <span class="review-size">{formatNumber(container.size)}</span>}
      {isCut && <span class="review-size">{text.unlisted(unlisted)}</span>}
    </>
  )
}

interface TreeRowProps {
  id: string
  row: Row
  top: number
  open: boolean | undefined
  shown: boolean
  active: boolean
  options: TreeOptions
  onActivate(): void
}

export function TreeRow({ id, row, top, open, shown, active, options, onActivate }: TreeRowProps): JSX.Element {
  const { node } = row
  const { selection } = options
  const indexes = node.kind === 'left' ? [] : node.indexes
  const tick = indexes.length > 0 ? selection?.boxOf(indexes) : undefined
  const container = isContainer(node) ? node : undefined
  const name =
    node.kind === 'group' ? titleOf(node, options) : visibleName(isContainer(node) ? node.path : node.file.path)
  const label = isContainer(node) ? `${name}, ${common.files(node.size)}` : labelOf(node, options)
  const isRead = isViewed(node, options)

  return (
    <div
      id={id}
      role="treeitem"
      class={`review-row ${node.kind} ${node.kind === 'file' ? node.status : ''} ${active ? 'active' : ''} ${isRead ? 'viewed' : ''}`}
      style={{ top: `${top}px`, height: `${heightOf(node)}px`, '--depth': Math.min(row.level - 1, 8) }}
      aria-level={row.level}
      aria-posinset={row.position}
      aria-setsize={row.siblings}
      aria-expanded={open}
      aria-selected={shown}
      aria-checked={tick && (tick === 'mixed' ? tick : tick === 'on')}
      onClick={onActivate}
    >
      <span class="visually-hidden">{label}</span>
      <div>
        <span class="review-twisty">
          {container && <Icon name={open ? 'down' : 'right'} size={12} />}
          {isRead && <Icon name="check" size={12} />}
        </span>
        {tick && (
          <label class="review-tick" onClick={(event) => event.stopPropagation()}>
            <input
              type="checkbox"
              tabIndex={-1}
              aria-label={name}
              checked={tick === 'on'}
              indeterminate={tick === 'mixed'}
              onChange={() => selection!.toggle(indexes)}
            />
          </label>
        )}
        <span class="review-content" title={label} aria-hidden="true">
          {isContainer(node) ? (
            <ContainerContent container={node} open={!!open} options={options} />
          ) : (
            <EntryContent entry={node} row={row} options={options} />
          )}
        </span>
      </div>
    </div>
  )
}
