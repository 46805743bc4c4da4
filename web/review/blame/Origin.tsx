import type { JSX } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import type { Origin } from '../../../shared/history.ts'
import { excerpt } from '../../../shared/text/format.ts'
import { visibleName } from '../../paths.ts'
import { common, describeAuthor, formatTime } from '../../text/index.ts'
import { Button } from '../../ui/index.ts'
import type { ReviewProps } from '../props.ts'
import { blameText as text } from './text.ts'

const TITLE_LENGTH = 16

export function OriginLabel({ origin: { turn, author } }: { origin: Origin }): JSX.Element {
  return (
    <span class="truncate">
      {turn && <strong>{common.turn(turn.turn)} </strong>}
      {turn?.title && text.ofConversation(excerpt(turn.title, TITLE_LENGTH))}
      {turn ? turn.prompt : author.kind === 'outside' ? text.yours : visibleName(describeAuthor(author))}
    </span>
  )
}

interface OriginCardProps {
  origin: Origin
  review: ReviewProps
  onShowEarlier(): void
}

export function OriginCard({ origin, review, onShowEarlier }: OriginCardProps): JSX.Element {
  const { turn, author, at, before } = origin
  const card = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => card.current!.scrollIntoView({ block: 'nearest' }), [])
  const facts = [
    turn?.step !== undefined && text.step(turn.turn, turn.step),
    turn?.title && text.inConversation(turn.title),
    author.kind === 'outside' ? text.yoursDetail : visibleName(describeAuthor(author)),
    formatTime(at),
  ]
  return (
    <div ref={card} class="blame-card" role="note">
      <p class="muted">{facts.filter(Boolean).join(' · ')}</p>
      {turn && (
        <dl>
          <dt>{text.prompt}</dt>
          <dd>{turn.prompt}</dd>
          <dt>{text.words}</dt>
          <dd class={turn.words ? undefined : 'muted'}>{turn.words || text.noWords}</dd>
        </dl>
      )}
      {(turn || before) && (
        <div>
          {turn && (
            <Button small icon="comment" onClick={() => review.app.showInChat(turn.session, turn.turn)}>
              {text.showInChat}
            </Button>
          )}
          {turn && review.onShowTurn && (
            <Button small icon="history" onClick={() => review.onShowTurn!(turn.key, turn.step, turn.session)}>
              {text.showChange}
            </Button>
          )}
          {before && (
            <Button small icon="left" onClick={onShowEarlier}>
              {text.beforeChange}
            </Button>
          )}
        </div>
      )}
    </div>
  )
}
