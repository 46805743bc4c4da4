import type { ComponentProps, JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { Turn } from '../../shared/timeline.ts'
import type { PreviewOptions, SessionProps } from '../app.ts'
import { visibleTimeline } from '../live-timeline.ts'
import { Preview } from '../Overlay.tsx'
import { common, describeProblem } from '../text/index.ts'
import { addStyles, Button, Icon, lazyView, Tooltip } from '../ui/index.ts'
import css from './chat.css?inline'
import { LostWork } from './LostWork.tsx'
import { summarizeTurn } from './picker.ts'
import { text } from './text.ts'

addStyles(css)

const nothing = (): JSX.Element => <></>
const Pager = lazyView(async () => (await import('../attempts/Pager.tsx')).Pager, nothing)
const LookedAt = lazyView(async () => (await import('../attempts/Pager.tsx')).LookedAt, nothing)

interface TurnProps extends SessionProps {
  turn: number
}

/** The line above a prompt. The chat itself shows no turn numbers. */
export function TurnRow(props: TurnProps): JSX.Element {
  const { app, session, turn } = props
  const [looked, onLook] = useState<string>()
  const timeline = visibleTimeline(app.timeline(session))
  const facts = timeline?.turns.find((candidate) => candidate.turn === turn)
  const wouldGo = turn >= (app.aimedTurn.value ?? Infinity)
  return (
    <>
      <div class={wouldGo ? 'turn-row would-go' : 'turn-row'}>
        <span class="turn-row-number">{common.turn(turn)}</span>
        {timeline && timeline.branches.length > 1 && <Pager {...{ ...props, looked, onLook }} />}
        {facts && !looked && <TurnFacts turn={facts} />}
        <span class="turn-row-rule" />
        {facts?.origin === 'user' && <RetryButton {...props} />}
        <Tooltip above text={`${text.undoFrom(turn)}\n${text.previewFirst}`}>
          <Button variant="ghost" small icon="rewind" {...useRewindButton(props)}>
            {common.rewindTo(turn)}
          </Button>
        </Tooltip>
      </div>
      {looked && <LookedAt {...{ ...props, looked, onLook }} />}
      {facts?.note && !looked && (
        <p class="turn-lesson truncate" title={facts.note}>
          {text.noteSent(facts.note)}
        </p>
      )}
      {facts?.hasAccount && !looked && <p class="turn-lesson truncate">{text.accountSent}</p>}
      {facts && <LostWork app={app} session={session} turn={facts} />}
    </>
  )
}

function RetryButton(props: TurnProps): JSX.Element {
  const label = common.retryTurn(props.turn)
  return (
    <Tooltip above text={`${text.retryTip}\n${text.previewFirst}`}>
      <Button variant="ghost" small icon="retry" aria-label={label} {...useRewindButton(props, { retry: true })}>
        {text.retry}
      </Button>
    </Tooltip>
  )
}

function TurnFacts({ turn }: { turn: Turn }): JSX.Element | null {
  if (turn.state === 'failed') {
    const message = turn.failure ? `${text.notCaptured}: ${describeProblem(turn.failure)}` : text.notCaptured
    return (
      <span class="turn-row-fact turn-row-failure">
        <Icon name="warning" size={14} />
        <span class="truncate" title={message}>
          {message}
        </span>
      </span>
    )
  }
  // "No file changes" would be a guess while the turn is still going.
  if (turn.running && turn.state !== 'capturing' && turn.counts.files === 0) return null
  const gap = turn.reduced ? text.reduced : turn.state === 'unprotected' && text.unprotected(turn.unprotected)
  return (
    <>
      <span class="turn-row-fact">
        {turn.state === 'capturing' && <Icon name="spinner" size={12} />}
        <span class="truncate">{summarizeTurn(turn)}</span>
      </span>
      {gap && <span class="turn-row-fact turn-row-gap">{gap}</span>}
    </>
  )
}

type Handlers = Pick<ComponentProps<'button'>, 'onClick' | 'onPointerEnter' | 'onPointerLeave' | 'onFocus' | 'onBlur'>

function useRewindButton({ app, session, turn }: TurnProps, options?: PreviewOptions): Handlers {
  const aim = (): void => {
    Preview.preload()
    app.aimedTurn.value = turn
  }
  const release = (): void => {
    if (app.aimedTurn.peek() === turn) app.aimedTurn.value = undefined
  }
  // A button that is removed gets neither `pointerleave` nor `blur`.
  useEffect(() => release, [session, turn])
  return {
    onClick: () => app.openPreview(session, { kind: 'rewind', target: turn }, options),
    onPointerEnter: aim,
    onPointerLeave: release,
    onFocus: (event) => event.currentTarget.matches(':focus-visible') && aim(),
    onBlur: release,
  }
}
