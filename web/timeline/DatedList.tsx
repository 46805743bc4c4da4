import type { ComponentChildren, JSX } from 'preact'
import { Fragment } from 'preact'
import { useId, useLayoutEffect, useRef } from 'preact/hooks'
import type { Found, OriginTurn } from '../../shared/history.ts'
import { visibleName } from '../paths.ts'
import { formatClock, formatDay } from '../text/format.ts'
import { common } from '../text/index.ts'
import { addStyles, Button, IconButton, Loading, RefusalNotice } from '../ui/index.ts'
import css from './dated-list.css?inline'
import type { TimelineModel } from './model.ts'
import { revealChecked } from './reveal.ts'
import { keyOfMatch } from './search.ts'
import { turnId } from './stops.ts'
import { text } from './text.ts'

addStyles(css)

interface Row {
  key: string
  at: number
  /** The conversation, or else what kind of row this is. */
  source: string
  turn: OriginTurn | undefined
  /** What was found, if the prompt does not show it. */
  detail?: ComponentChildren
  isChosen: boolean
  choose(): void
}

const sourceOf = ({ title }: OriginTurn): string =>
  title === undefined ? text.thisConversation : title || text.untitled

/** The turns of all the folder's conversations. */
export function WorkspaceList({ model }: { model: TimelineModel }): JSX.Element {
  const { scope, cursor } = model
  const { value: latest, refusal, isLoading } = scope.latest
  const { turns = [], hasEarlier } = latest ?? {}
  const rows = turns.map((turn): Row => ({
    key: turn.key,
    at: turn.at,
    source: sourceOf(turn),
    turn,
    isChosen: cursor.major.value?.id === turnId(turn.key),
    choose: () => void model.showTurn(turn.key, undefined, turn.session),
  }))
  return (
    <div class="dated">
      <div class="dated-title">
        <strong>{text.wholeWorkspace}</strong>
        <span class="muted truncate">{text.wholeWorkspaceHint}</span>
        <IconButton icon="close" label={text.closeWhole} onClick={() => model.showWhole(false)} />
      </div>
      {refusal && <RefusalNotice refusal={refusal} />}
      <Rows label={text.wholeWorkspace} rows={rows}>
        {isLoading && <Loading />}
        {latest && rows.length === 0 && <p class="muted">{text.noTurns}</p>}
        {hasEarlier && (
          <Button small variant="ghost" onClick={() => void scope.showEarlier()}>
            {text.earlierTurns}
          </Button>
        )}
      </Rows>
    </div>
  )
}

export function MatchList({ model }: { model: TimelineModel }): JSX.Element | null {
  const { search } = model
  const rows = search.matches.value.map((match): Row => {
    const { kind, at, origin, author, excerpt } = match
    const who = text.authors[!author || 'label' in author ? 'agent' : author.kind]
    const otherwise = kind === 'name' ? text.named : who
    return {
      key: keyOfMatch(match),
      at,
      source: origin ? sourceOf(origin) : otherwise,
      turn: origin,
      detail: !(kind === 'prompt' && origin?.prompt.includes(excerpt ?? '')) && (
        <Hit match={match} needle={search.needle} />
      ),
      isChosen: match === search.current.value,
      choose: () => void model.showMatch(match),
    }
  })
  if (search.refusal.value) return <RefusalNotice refusal={search.refusal.value} />
  return rows.length === 0 ? null : (
    <div class="dated">
      <Rows label={text.matchList} rows={rows} />
    </div>
  )
}

function Hit({ match: { path, line, isRemoved, excerpt }, needle }: { match: Found; needle: string }): JSX.Element {
  const words = visibleName((excerpt ?? path ?? '').replaceAll('\t', ' '))
  const start = words.toLowerCase().indexOf(needle)
  const [from, to] = start < 0 ? [0, 0] : [start, start + needle.length]
  return (
    <>
      {path && line && <span class="muted">{`${visibleName(path)}:${line} `}</span>}
      {line && <span>{isRemoved ? '− ' : '+ '}</span>}
      {words.slice(0, from)}
      <mark>{words.slice(from, to)}</mark>
      {words.slice(to)}
    </>
  )
}

function Rows({ label, rows, children }: { label: string; rows: Row[]; children?: ComponentChildren }): JSX.Element {
  const name = useId()
  const list = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => revealChecked(list.current), [rows.find(({ isChosen }) => isChosen)?.key])
  const days = rows.map(({ at }) => formatDay(at))
  return (
    <div ref={list} class="dated-rows" role="radiogroup" aria-label={label}>
      {rows.map(({ key, at, source, turn, detail, isChosen, choose }, index) => (
        <Fragment key={key}>
          {days[index] !== days[index - 1] && <p class="dated-day">{days[index]}</p>}
          <label title={turn?.prompt}>
            {/* A click on the chosen row leads back to it, after the thumb has moved on. */}
            <input type="radio" name={name} checked={isChosen} onClick={choose} />
            <time class="muted">{formatClock(at)}</time> <span class="dated-source muted truncate">{source}</span>{' '}
            {turn && (
              <span class="dated-turn truncate">
                <strong>{common.turn(turn.turn)}</strong> {turn.prompt}
              </span>
            )}{' '}
            {detail && <code class="truncate">{detail}</code>}
          </label>
        </Fragment>
      ))}
      {children}
    </div>
  )
}
