import type { JSX } from 'preact'
import { useId, useLayoutEffect, useRef } from 'preact/hooks'
import type { WirePath } from '../../shared/files.ts'
import { visibleName } from '../paths.ts'
import { common, describeAuthor, formatTime } from '../text/index.ts'
import { Empty, IconButton, Loading, Refused } from '../ui/index.ts'
import { actionsOnFile } from './actions.ts'
import { ChangesPane } from './ChangesPane.tsx'
import { titleOfLane } from './describe.ts'
import { turnKeyOf, type Entry } from './history.ts'
import type { TimelineModel } from './model.ts'
import { revealChecked } from './reveal.ts'
import { Actions, type TabProps } from './StopHeader.tsx'
import { text } from './text.ts'

/** One file's changes, newest first, beside the diff of the chosen one. */
export function FileHistory({ path, onClose, ...tab }: TabProps & { path: WirePath; onClose(): void }): JSX.Element {
  const { history } = tab.model
  const [entry, entries = []] = [history.entry.value, history.entries.value]
  const title = text.historyOf(visibleName(path.path))
  const section = useRef<HTMLElement>(null)
  // The button that opened it is gone.
  useLayoutEffect(() => section.current!.focus({ preventScroll: true }), [])

  const step = (delta: 1 | -1): JSX.Element => (
    <IconButton
      icon={delta < 0 ? 'after' : 'before'}
      label={delta < 0 ? text.older : text.newer}
      aria-disabled={!history.neighbour(delta)}
      onClick={() => history.choose(history.neighbour(delta))}
    />
  )
  return (
    <section
      ref={section}
      class="timeline-history"
      aria-label={title}
      tabIndex={-1}
      onKeyDown={(event) => event.key === 'Escape' && onClose()}
    >
      <div class="timeline-header">
        <div class="timeline-history-title">
          <IconButton icon="left" label={text.closeHistory} onClick={onClose} />
          <h2 class="truncate">
            <strong>{title}</strong>
          </h2>
          {entry && <span class="muted">{text.position(entries.indexOf(entry), entries.length)}</span>}
          {step(-1)}
          {step(1)}
        </div>
        <Actions app={tab.app} session={tab.session} actions={entry ? actionsOnFile(path, entry) : []} />
      </div>
      <div class="timeline-body">
        <Body {...tab} />
      </div>
    </section>
  )
}

function Body(tab: TabProps): JSX.Element {
  const { history } = tab.model
  const [entries, refusal] = [history.entries.value, history.refusal.value]
  if (refusal) return <Refused refusal={refusal} onRetry={() => void history.refresh()} />
  if (!entries) return <Loading />
  if (entries.length === 0) {
    return (
      <Empty title={text.noHistory}>
        <p>{text.noHistoryDetail}</p>
      </Empty>
    )
  }
  return (
    <>
      <Entries model={tab.model} entries={entries} />
      <ChangesPane {...tab} />
    </>
  )
}

function Entries({ model: { history, cursor }, entries }: { model: TimelineModel; entries: Entry[] }): JSX.Element {
  const name = useId()
  const list = useRef<HTMLDivElement>(null)
  const chosen = history.entry.value
  useLayoutEffect(() => revealChecked(list.current), [chosen?.from])
  const turns = new Map(cursor.lanes.value.flatMap((lane) => lane.turns).map((turn) => [turn.key, turn]))

  return (
    <div ref={list} class="timeline-entries" role="radiogroup" aria-label={text.history}>
      {entries.toReversed().map((entry) => {
        const turn = turns.get(turnKeyOf(entry) ?? '')
        const author = entry.authors.at(-1)!
        const lane = history.laneOf(entry)
        const other =
          author.kind === 'restore'
            ? text.restoredBy
            : author.kind === 'outside'
              ? text.outsideAuthor
              : text.unknownAuthor
        const facts = [
          text.change[entry.change],
          'label' in author ? author.label : entry.job,
          lane && titleOfLane(lane),
        ]
        return (
          <label key={entry.from} title={describeAuthor(author, entry.job)}>
            <input type="radio" name={name} checked={entry === chosen} onChange={() => history.choose(entry)} />
            <span class="truncate">
              <strong>{turn ? common.turn(turn.turn) : other}</strong> {turn?.prompt}
            </span>
            <time class="muted">{formatTime(entry.at)}</time>
            <span class="muted truncate">{facts.filter(Boolean).join(' · ')}</span>
          </label>
        )
      })}
    </div>
  )
}
