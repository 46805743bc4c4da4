import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import type { SessionUsage, Status } from '../../shared/store.ts'
import { visibleName } from '../paths.ts'
import { formatBytes, formatTime } from '../text/index.ts'
import { Button, IconButton } from '../ui/index.ts'
import { olderThan, sharesOf, type Share } from './figures.ts'
import type { StoreModel } from './model.ts'
import { Section, ShortList, Size } from './parts.tsx'
import { text } from './text.ts'

const SESSION_COLOURS = 5

const colourOf = (share: Share, index: number): string =>
  `var(--series-${share.kind === 'session' ? index % SESSION_COLOURS : share.kind})`

const titleOf = (usage: SessionUsage | undefined): string => visibleName(usage?.title || text.untitled)
const nameOf = (share: Share): string => (share.kind === 'session' ? titleOf(share.session) : text[share.kind])

export function ByConversation(props: { status: Status; session: string; model: StoreModel }): JSX.Element {
  const { usage, coHolders } = props.status
  const [ticked, setTicked] = useState<string[]>([])
  const chosen = usage.sessions.filter(({ session }) => ticked.includes(session))
  const remove = (rows: SessionUsage[]): void =>
    void props.model.propose({
      kind: 'delete',
      targets: rows.map((row) => ({ session: row.session, title: titleOf(row) })),
    })

  function row(own: SessionUsage, colour: string): JSX.Element {
    const { session, parent, points, at, bytes } = own
    const name = titleOf(own)
    const others = coHolders[session]?.map((id) => titleOf(usage.sessions.find((other) => other.session === id)))
    return (
      <li key={session}>
        <input
          type="checkbox"
          aria-label={text.select(name)}
          checked={ticked.includes(session)}
          onChange={({ currentTarget }) =>
            setTicked(currentTarget.checked ? [...ticked, session] : ticked.filter((id) => id !== session))
          }
        />
        <span class="store-swatch" style={{ background: colour }} />
        <span class="truncate" title={name}>
          {name}
        </span>
        {session === props.session && <span class="store-tag current">{text.current}</span>}
        {parent && <span class="store-tag">{text.fork}</span>}
        <span class="store-detail">{`${points > 0 ? text.points(points) : text.inheritedOnly} · ${formatTime(at)}`}</span>
        <Size bytes={bytes} />
        <span class="store-row-action">
          <IconButton icon="trash" label={text.deletePoints(name)} onClick={() => remove([own])} />
        </span>
        {others && (
          <span class="store-row-note truncate" title={others.join('\n')}>
            {text.sharesWith(others)}
          </span>
        )}
      </li>
    )
  }

  const shares = sharesOf(usage, props.session)
  const rows = shares.map((share, index) =>
    share.kind === 'session' ? (
      row(share.session, colourOf(share, index))
    ) : (
      <li key={share.kind} class="store-rest">
        <span class="store-swatch" style={{ background: colourOf(share, index) }} />
        <span class="truncate muted">{nameOf(share)}</span>
        <span class="store-detail" />
        <Size bytes={share.bytes} />
        <span class="store-row-action" />
      </li>
    ),
  )
  const conversations = usage.sessions.length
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
      {conversations > 0 && (
        <div class="store-toolbar">
          <label>
            {text.selectOlder}
            <input
              class="input"
              type="date"
              onChange={({ currentTarget }) => setTicked(olderThan(usage.sessions, currentTarget.value))}
            />
          </label>
          <Button small disabled={chosen.length === 0} onClick={() => remove(chosen)}>
            {text.deleteSelected(chosen.length)}
          </Button>
        </div>
      )}
    </Section>
  )
}
