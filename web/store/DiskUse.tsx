import type { JSX } from 'preact'
import type { Status, Usage } from '../../shared/store.ts'
import { baseName, visibleName } from '../paths.ts'
import { formatBytes, formatNumber } from '../text/index.ts'
import { Button, IconButton, Tooltip } from '../ui/index.ts'
import type { StoreModel } from './model.ts'
import { Section, ShortList, Size } from './parts.tsx'
import { text } from './text.ts'

export function Totals({ status: { usage, lacksShares } }: { status: Status }): JSX.Element {
  const everywhere = usage.workspaces.reduce((sum, { diskBytes }) => sum + diskBytes, 0)
  const tiles = [
    [text.onDisk, <Size bytes={usage.diskBytes} />, text.ofAll(formatBytes(everywhere))],
    [text.pointsKept, formatNumber(usage.points), !lacksShares && text.inConversations(usage.sessions.length)],
  ]
  return (
    <dl class="store-totals">
      {tiles.map(([name, figure, remark]) => (
        <div>
          <dt>{name}</dt>
          <dd class="store-figure">{figure}</dd>
          <dd>{remark}</dd>
        </div>
      ))}
    </dl>
  )
}

export function LargestFiles({ status, model }: { status: Status; model: StoreModel }): JSX.Element | null {
  if (status.largest.length === 0) return null
  const rows = status.largest.map(({ bytes, ...path }) => {
    const name = visibleName(path.path)
    const isExcluded = status.coverage.unprotected.some(
      (left) => left.reason === 'excluded' && `${path.path}/`.startsWith(`${left.path}/`),
    )
    return (
      <li key={path.path}>
        <code class="truncate" title={name}>
          {name}
        </code>
        <span class="store-detail" />
        {isExcluded ? (
          <span class="store-tag">{text.excluded}</span>
        ) : (
          <Tooltip text={text.excludeHow}>
            <Button
              small
              aria-label={`${text.exclude} ${name}`}
              onClick={() => model.adjust({ kind: 'exclude', path })}
            >
              {text.exclude}
            </Button>
          </Tooltip>
        )}
        <Size bytes={bytes} />
        <span class="store-row-action">
          <IconButton
            icon="trash"
            label={text.purgeFile(name)}
            onClick={() => model.propose({ kind: 'purge', path })}
          />
        </span>
      </li>
    )
  })
  return (
    <Section title={text.largest}>
      <ShortList class="store-rows" items={rows} />
    </Section>
  )
}

export function ByWorkspace({ usage, model }: { usage: Usage; model: StoreModel }): JSX.Element {
  const largest = Math.max(1, ...usage.workspaces.map(({ diskBytes }) => diskBytes))
  // A folder may have taken the path of one that is gone.
  const here = usage.workspaces.filter(({ path }) => path === usage.workspace)
  const current = here.find(({ missing }) => !missing) ?? here[0]
  // A long list is folded, and a folder that is gone is the one that needs a decision.
  const goneFirst = usage.workspaces.toSorted((a, b) => Number(b.missing) - Number(a.missing))
  const rows = goneFirst.map(({ path, store, diskBytes, missing }) => {
    const isCurrent = store === current?.store
    return (
      <li key={store} class={isCurrent ? 'current' : undefined}>
        <span class="store-workspace truncate" title={visibleName(path)}>
          {visibleName(baseName(path) || path)} <span class="muted">{visibleName(path)}</span>
        </span>
        {isCurrent && <span class="store-tag current">{text.current}</span>}
        {missing && <span class="store-tag">{text.folderGone}</span>}
        {missing && !isCurrent && (
          <Tooltip text={text.relinkHow}>
            <Button small onClick={() => (model.proposedRelink.value = { from: path, to: usage.workspace })}>
              {text.relink}
            </Button>
          </Tooltip>
        )}
        <span class="store-bar">
          <span style={{ width: `${(100 * diskBytes) / largest}%` }} />
        </span>
        <Size bytes={diskBytes} />
        <span class="store-row-action">
          {!isCurrent && (
            <IconButton
              icon="trash"
              label={text.deleteStore(visibleName(path))}
              onClick={() => model.propose({ kind: 'deleteStore', store, workspace: path })}
            />
          )}
        </span>
      </li>
    )
  })
  return (
    <Section title={text.byWorkspace}>
      <ShortList class="store-rows" items={rows} />
      <p class="store-footnote">
        {text.location} <code>{visibleName(usage.dataDir)}</code>
      </p>
    </Section>
  )
}
