import type { JSX } from 'preact'
import { useId, useLayoutEffect, useRef } from 'preact/hooks'
import type { WirePath } from '../../shared/files.ts'
import { visibleName } from '../paths.ts'
import { common, describeAuthor, formatExactTime } from '../text/index.ts'
import { Empty, IconButton, Link, Loading, Refused } from '../ui/index.ts'
import { actionsOnFile } from './actions.ts'
import { ChangesPane } from './ChangesPane.tsx'
import { describeEntry } from './describe.ts'
import type { TimelineModel } from './model.ts'
import { revealChecked } from './reveal.ts'
import { Actions, type TabProps } from './StopHeader.tsx'
import { text } from './text.ts'

/** One file's changes, newest first, beside the diff of the chosen one. */
export function FileHistory({ path, onClose, ...tab }: TabProps & { path: WirePath; onClose(): void }): JSX.Element {
  const { history } = tab.model
  const [entry, restores] = [history.entry.value, history.restores.value]
  const { showsRestores, isOnlyOfRail } = history
  const title = text.historyOf(visibleName(path.path))
  const section = useRef<HTMLElement>(null)
  // Take the focus, because the button that opened the history is gone.
  useLayoutEffect(() => section.current!.focus({ preventScroll: true }), [])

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
          {history.hasOtherConversations.value && (
            <Link onClick={() => (isOnlyOfRail.value = !isOnlyOfRail.value)}>
              {isOnlyOfRail.value ? text.allConversations : text.onlyThisConversation}
            </Link>
          )}
          {restores > 0 && (
            <Link onClick={() => (showsRestores.value = !showsRestores.value)}>
              {(showsRestores.value ? text.hideRestores : text.showRestores)(restores)}
            </Link>
          )}
        </div>
        <Actions app={tab.app} session={tab.session} actions={entry ? actionsOnFile(entry, history.presentPath) : []} />
      </div>
      <div class="timeline-body">
        <Body {...tab} />
      </div>
    </section>
  )
}

function Body(tab: TabProps): JSX.Element {
  const { history } = tab.model
  const { value, refusal } = history.all
  if (refusal) return <Refused refusal={refusal} onRetry={() => void history.refresh()} />
  if (!value) return <Loading />
  if (history.entries.value.length === 0) return <Empty title={text.noHistory} />
  return (
    <>
      <Entries model={tab.model} />
      <ChangesPane {...tab} />
    </>
  )
}

function Entries({ model: { history, cursor } }: { model: TimelineModel }): JSX.Element {
  const name = useId()
  const list = useRef<HTMLDivElement>(null)
  const chosen = history.entry.value
  useLayoutEffect(() => revealChecked(list.current), [chosen?.from])
  const turns = new Map(cursor.lanes.value.flatMap((lane) => lane.turns).map((turn) => [turn.key, turn]))

  return (
    <div ref={list} class="timeline-entries" role="radiogroup" aria-label={text.history}>
      {history.entries.value.toReversed().map((entry) => {
        const turn = turns.get(entry.turn ?? '')
        const author = entry.authors.at(-1)!
        const { title, facts } = describeEntry(entry, turn, history.laneOf(entry))
        return (
          <label
            key={entry.from}
            title={author.kind === 'outside' ? facts : `${facts}\n${describeAuthor(author, entry.job)}`}
          >
            <input type="radio" name={name} checked={entry === chosen} onChange={() => history.choose(entry)} />
            <span class="truncate">
              <strong>{title}</strong> {(turn ?? entry.elsewhere)?.prompt}
            </span>
            <time class="muted">{entry.to ? formatExactTime(entry.at) : common.now}</time>
            <span class="muted truncate">{facts}</span>
          </label>
        )
      })}
    </div>
  )
}
