import type { JSX } from 'preact'
import type { Usage } from '../../shared/store.ts'
import { baseName, visibleName } from '../paths.ts'
import { formatBytes, formatNumber, formatTime } from '../text/index.ts'
import { IconButton } from '../ui/index.ts'
import { savingOf, sharesOf, type Share } from './figures.ts'
import type { StoreModel } from './model.ts'
import { Section, ShortList } from './parts.tsx'
import { text } from './text.ts'

const SESSION_COLOURS = 5

/** Carries the exact figure, for those who compare it with `du`. */
function Size({ bytes }: { bytes: number }): JSX.Element {
  return (
    <data class="store-size" value={bytes} title={`${formatNumber(bytes)} B`}>
      {formatBytes(bytes)}
    </data>
  )
}

export function Totals({ usage }: { usage: Usage }): JSX.Element {
  const { stored, saved } = savingOf(usage)
  const everywhere = usage.workspaces.reduce((sum, { diskBytes }) => sum + diskBytes, 0)
  const tiles = [
    [text.onDisk, <Size bytes={usage.diskBytes} />, text.ofAll(formatBytes(everywhere))],
    [text.pointsKept, formatNumber(usage.points), text.inConversations(usage.sessions.length)],
    [text.saved, <Size bytes={saved} />, text.savedHow(formatBytes(usage.logicalBytes), formatBytes(stored))],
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

const colourOf = (share: Share, index: number): string =>
  `var(--series-${share.kind === 'session' ? index % SESSION_COLOURS : share.kind})`

const nameOf = (share: Share): string =>
  share.kind === 'session' ? visibleName(share.session.title || text.untitled) : text[share.kind]

export function ByConversation(props: { usage: Usage; session: string; model: StoreModel }): JSX.Element {
  const shares = sharesOf(props.usage, props.session)
  const rows = shares.map((share, index) => {
    const name = nameOf(share)
    const usage = share.kind === 'session' ? share.session : undefined
    return (
      <li key={usage?.session ?? share.kind}>
        <span class="store-swatch" style={{ background: colourOf(share, index) }} />
        <span class={usage ? 'truncate' : 'truncate muted'} title={name}>
          {name}
        </span>
        {usage?.session === props.session && <span class="store-tag current">{text.current}</span>}
        {usage?.parent && <span class="store-tag">{text.fork}</span>}
        <span class="store-detail">{usage && `${text.points(usage.points)} · ${formatTime(usage.at)}`}</span>
        <Size bytes={share.bytes} />
        <span class="store-row-action">
          {usage && (
            <IconButton
              icon="trash"
              label={text.deletePoints(name)}
              onClick={() => props.model.propose({ kind: 'delete', target: usage.session, title: name })}
            />
          )}
        </span>
      </li>
    )
  })
  const conversations = props.usage.sessions.length
  return (
    <Section title={text.byConversation}>
      <div class="store-stack" aria-hidden="true">
        {shares.map(
          (share, index) =>
            share.bytes > 0 && (
              <div
                style={{ flexGrow: share.bytes, background: colourOf(share, index) }}
                title={`${nameOf(share)} · ${formatBytes(share.bytes)}`}
              />
            ),
        )}
      </div>
      {conversations === 0 && <p class="muted">{text.noPoints}</p>}
      <div>
        <ShortList class="store-rows" items={rows.slice(0, conversations)} />
        <ul class="store-rows">{rows.slice(conversations)}</ul>
      </div>
    </Section>
  )
}

export function ByWorkspace({ usage }: { usage: Usage }): JSX.Element {
  const workspaces = usage.workspaces.toSorted((a, b) => b.diskBytes - a.diskBytes)
  const largest = workspaces[0]?.diskBytes || 1
  const rows = workspaces.map(({ path, diskBytes }) => (
    <li key={path} class={path === usage.workspace ? 'current' : undefined} title={visibleName(path)}>
      <span class="store-workspace truncate">
        {visibleName(baseName(path) || path)} <span class="muted">{visibleName(path)}</span>
      </span>
      {path === usage.workspace && <span class="store-tag current">{text.current}</span>}
      <span class="store-bar">
        <span style={{ width: `${(100 * diskBytes) / largest}%` }} />
      </span>
      <Size bytes={diskBytes} />
      <span class="store-row-action" />
    </li>
  ))
  return (
    <Section title={text.byWorkspace}>
      <ShortList class="store-rows" items={rows} />
      <p class="store-footnote">
        {text.location} <code>{visibleName(usage.dataDir)}</code>
      </p>
    </Section>
  )
}
