import type { JSX } from 'preact'
import { useEffect } from 'preact/hooks'
import type { App, SessionProps } from '../app.ts'
import { loadedTimeline } from '../live-timeline.ts'
import { unwrap } from '../request.ts'
import { Button, IconButton, useLoad } from '../ui/index.ts'
import { type Attempt, type Choice, choicesOf, openingOf } from './attempts.ts'
import { Facts } from './Facts.tsx'
import { text } from './text.ts'

export interface PagerProps extends SessionProps {
  turn: number
  /** The conversation whose attempt is on show, if it is not the open one. */
  looked: string | undefined
  onLook(session: string | undefined): void
}

function choiceAt({ app, session, turn, looked }: PagerProps): (Choice & { shown: number }) | undefined {
  const timeline = loadedTimeline(app.timeline(session))
  const choice = timeline && choicesOf(timeline).get(turn)
  if (!choice) return undefined
  const index = choice.attempts.findIndex(({ lane }) => lane.branch.session === looked)
  return { ...choice, shown: index < 0 ? choice.own : index }
}

/** "2 of 3" between two arrows. */
export function Pager(props: PagerProps): JSX.Element | null {
  const choice = choiceAt(props)
  if (!choice) return null
  const { attempts, own, shown } = choice
  // A disabled button would lose the focus on reaching the end.
  const arrow = (icon: 'left' | 'right', label: string, index: number): JSX.Element => (
    <IconButton
      icon={icon}
      label={label}
      aria-disabled={!attempts[index]}
      onClick={() => attempts[index] && props.onLook(index === own ? undefined : attempts[index].lane.branch.session)}
    />
  )
  return (
    <span class="attempt-pager" role="group" aria-label={text.attempts(props.turn)}>
      {arrow('left', text.previous, shown - 1)}
      <span aria-live="polite">{text.position(shown + 1, attempts.length)}</span>
      {arrow('right', text.next, shown + 1)}
    </span>
  )
}

/** Another attempt, above the open conversation's own. */
export function LookedAt(props: PagerProps): JSX.Element | null {
  const choice = choiceAt(props)
  if (!choice || choice.shown === choice.own) return null
  return <Card {...props} attempt={choice.attempts[choice.shown]!} nth={choice.shown + 1} />
}

function Card({ attempt, nth, ...pager }: PagerProps & { attempt: Attempt; nth: number }): JSX.Element {
  const { app, session, turn, onLook } = pager
  const { lane, turns } = attempt
  const branch = lane.branch.session
  const opening = openingOf(attempt)
  const laterTurns = turns.length - turns.indexOf(opening) - 1
  const { key, end } = turns.at(-1)!
  const { value: words } = useLoad(
    async (abort) => unwrap(await app.host.call('lastWords', { session: branch, turn: key }, abort)),
    [branch, key, end],
  )
  useFadeFrom(app, turn)
  return (
    <section class="attempt" aria-label={text.attempt(nth)}>
      <p class="attempt-prompt">
        {opening !== turns[0] && <span class="muted">{text.fromStep(`${turn}.${turns[0].cutAt}`)} </span>}
        {opening.prompt} {laterTurns > 0 && <span class="muted">{text.laterTurns(laterTurns)}</span>}
      </p>
      {opening.note && <p class="attempt-note muted">{text.note(opening.note)}</p>}
      {words && <p class="attempt-words">{words}</p>}
      <p class="attempt-facts">
        <Facts app={app} attempt={attempt} />
      </p>
      <footer>
        <span class="muted">{text.onlyLooking}</span>
        <Button small variant="primary" onClick={() => app.openPreview(session, { kind: 'switch', branch })}>
          {text.switchTo}
        </Button>
        <IconButton icon="close" label={text.back} onClick={() => onLook(undefined)} />
      </footer>
    </section>
  )
}

/** What a switch would replace is faded, so that it is not read as part of the attempt on show. */
function useFadeFrom({ aimedTurn }: App, turn: number): void {
  const isFree = aimedTurn.value === undefined
  useEffect(() => void (aimedTurn.value ??= turn), [isFree, turn])
  useEffect(
    () => () => {
      if (aimedTurn.peek() === turn) aimedTurn.value = undefined
    },
    [turn],
  )
}
