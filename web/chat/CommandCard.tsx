import type { ComponentChildren, JSX } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { splitReference } from '../../shared/answer-reference.ts'
import type { SessionProps } from '../app.ts'
import { loadedTimeline } from '../live-timeline.ts'
import { visibleName } from '../paths.ts'
import { unwrap } from '../request.ts'
import { describeRefusal } from '../text/index.ts'
import { addStyles, Icon, Link, useLoad } from '../ui/index.ts'
import { type AnswerLine, foldLists, isFold, readAnswer } from './answer.ts'
import css from './command-card.css?inline'
import { text } from './text.ts'

addStyles(css)

export interface TypedCommand {
  name: string | null
  args: string | null
  /** The outcome is null while the command runs. */
  outcome: { kind: 'success' | 'error'; text?: string } | null
}

/** The ids of plans and rescues mean nothing to a reader. They show on a click, and are copied with their line. */
function hideIds(words: string): ComponentChildren {
  return words.split(/(?<=^|\s)([\da-f]{16})(?=$|[\s.。])/).map((piece, index) =>
    index % 2 === 0 ? (
      piece
    ) : (
      <span class="answer-id" tabIndex={0}>
        {piece}
      </span>
    ),
  )
}

function Line({ indent, pieces, isTabular, diff }: AnswerLine): JSX.Element {
  const kind = diff ? `patch ${diff}` : isTabular ? 'row tabular' : indent > 0 ? 'row' : ''
  const show = (words: string): ComponentChildren => (diff ? words : hideIds(words))
  return (
    <div class={`answer-line ${kind}`} style={{ marginLeft: `${indent}ch` }}>
      {pieces.map(({ words, isCode }) => (isCode ? <code>{show(words)}</code> : show(words)))}
    </div>
  )
}

export function Answer({ answer, note }: { answer: string; note?: string }): JSX.Element {
  const [isUnfolded, setUnfolded] = useState(false)
  const lines = useMemo(() => readAnswer(answer), [answer])
  return (
    <div class="command-card-answer">
      {(isUnfolded ? lines : foldLists(lines)).map((line) =>
        isFold(line) ? (
          <Link onClick={() => setUnfolded(true)}>{text.showLines(line.hidden)}</Link>
        ) : (
          <Line {...line} />
        ),
      )}
      {note && <p class="muted">{note}</p>}
    </div>
  )
}

/** An answer that quotes a file or a command's output, which dsh's log does not have. */
function QuotingAnswer(props: SessionProps & { logged: string; reference: string }): JSX.Element {
  const { app, session, logged, reference } = props
  // A purge changes the edition, and may remove the text that this card quotes.
  const edition = loadedTimeline(app.timeline(session))?.edition
  const { value, refusal } = useLoad(
    async (signal) => unwrap(await app.host.call('wholeAnswer', { session, reference }, signal)),
    [app, session, reference, edition],
    { keep: true },
  )
  if (refusal) return <Answer answer={logged} note={describeRefusal(refusal)} />
  return <Answer answer={value ?? logged} note={value === null ? text.quotesGone : undefined} />
}

/** A typed command with its whole answer. The shell's own card shows only the start of the first line. */
export function CommandCard({ app, session, name, args, outcome }: SessionProps & TypedCommand): JSX.Element {
  const { logged, reference } = splitReference(outcome?.text ?? '')
  const command = visibleName(`/${name}${args ?? ''}`.replace(/\s+/g, ' ').trim())
  const state = outcome?.kind ?? 'running'
  return (
    <div class={`command-card ${state}`} role="group" aria-label={command}>
      <div class="command-card-head">
        <Icon name={({ running: 'spinner', success: 'check', error: 'error' } as const)[state]} />
        <code>{command}</code>
        {state !== 'success' && <span class="command-card-state">{text.commandStates[state]}</span>}
      </div>
      {reference ? <QuotingAnswer {...{ app, session, logged, reference }} /> : logged && <Answer answer={logged} />}
    </div>
  )
}
