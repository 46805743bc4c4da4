import type { JSX } from 'preact'
import type { Turn } from '../../shared/timeline.ts'
import type { SessionProps } from '../app.ts'
import { describeRefusal, formatTime, listHeadMoves } from '../text/index.ts'
import { Button, Icon, type IconName, Link, Tooltip } from '../ui/index.ts'
import { actionsAt, type Action } from './actions.ts'
import { detailOf, gitOf, stateOf, steeringOf, timeOf, titleOf, titleOfLane } from './describe.ts'
import { countsOf } from '../review/list/listed.ts'
import type { TimelineModel } from './model.ts'
import { FoundBadge } from './SearchBox.tsx'
import { CountsLine } from './StopCard.tsx'
import { text } from './text.ts'
import { OtherSide } from './ViewBar.tsx'

export interface TabProps extends SessionProps {
  model: TimelineModel
}

export function StopHeader({ app, session, model }: TabProps): JSX.Element | null {
  const stop = model.cursor.stop.value
  const lane = model.cursor.lane.value
  const timeline = model.timeline.value
  if (!stop || !lane || !timeline) return null
  if (model.view.value === 'unreviewed') return <UnreviewedHeader model={model} />
  const turn = stop.kind === 'turn' ? stop.turn : undefined
  const moves = [turn?.headMoveBefore ?? [], turn?.headMoves ?? []].flat()
  const reverted = model.cursor.reverted.value
  const actions = actionsAt(stop, lane.branch, timeline, reverted, model.presence.value)
  const isComparing = model.view.value === 'compare'

  return (
    <div class="timeline-header">
      <div class="timeline-subject">
        <h2 class="truncate" title={detailOf(stop)}>
          <strong>{titleOf(stop)}</strong>{' '}
          <span class={reverted.has(stop.id) ? 'reverted' : undefined}>{detailOf(stop)}</span>
        </h2>
        <p class="muted">
          {lane.branch.session !== session && (
            <>
              <span class="timeline-badge shrinks" title={titleOfLane(lane)}>
                <Icon name="chats" size={12} />
                <span class="truncate">{titleOfLane(lane)}</span>
              </span>
              <Link aria-label={text.backToOpen} title={text.backToOpen} onClick={() => model.cursor.look(session)}>
                {text.back}
              </Link>
            </>
          )}
          {reverted.has(stop.id) && <span class="timeline-badge">{text.reverted}</span>}
          {timeOf(stop) && <time>{timeOf(stop)}</time>}
          <ListCounts model={model} />
          {turn && <ListBadge icon="commit" items={gitOf(turn)} title={listHeadMoves(moves)} />}
          <ListBadge icon="comment" items={steeringOf(stop)} title={steeringOf(stop).join('\n')} />
          {turn?.running && <span class="timeline-badge accent">{text.running}</span>}
          {turn && <State turn={turn} onExplain={() => app.openStore(session)} />}
          <FoundBadge model={model} />
        </p>
      </div>
      {isComparing && <OtherSide model={model} />}
      <Actions app={app} session={session} actions={isComparing ? actions.slice(-1) : actions} />
    </div>
  )
}

function UnreviewedHeader({ model }: { model: TimelineModel }): JSX.Element {
  const { markedAt } = model.reviewed.unreviewed.value
  const { setback, isBusy } = model.reviewed
  const why = setback === 'outdated' ? text.reviewOutdated : setback && describeRefusal(setback)
  return (
    <div class="timeline-header">
      <div class="timeline-subject">
        <h2 class="truncate">
          <strong>{text.unreviewed}</strong>{' '}
          {markedAt === undefined ? text.sinceStart : text.sinceReview(formatTime(markedAt))}
        </h2>
        <p class="muted">
          <ListCounts model={model} />
          <span class="removed truncate" role="status" title={why}>
            {why}
          </span>
        </p>
      </div>
      <Button
        small
        variant="primary"
        icon={isBusy ? 'spinner' : 'check'}
        aria-disabled={!model.files.value?.length}
        onClick={() => model.files.value?.length && void model.markReviewed()}
      >
        {text.markReviewed}
      </Button>
    </div>
  )
}

/** The counts are worked out from the file list below, so that the two cannot differ. */
function ListCounts({ model }: { model: TimelineModel }): JSX.Element | null {
  const { changes, showsOthers } = model
  const [files, others] = [model.files.value, model.othersFiles.value]
  if (!files || changes.refusal.value || !changes.shown.value?.scene.span) return null

  return (
    <>
      {/* An empty list says below why it is empty. */}
      {files.length > 0 && <CountsLine counts={countsOf(files)} />}
      {others > 0 && (
        <Link title={text.othersHint} onClick={() => (showsOthers.value = !showsOthers.value)}>
          {(showsOthers.value ? text.hideOthers : text.showOthers)(others)}
        </Link>
      )}
    </>
  )
}

function ListBadge({ icon, items, title }: { icon: IconName; items: string[]; title: string }): JSX.Element | null {
  if (items.length === 0) return null
  return (
    <span class="timeline-badge git" title={title}>
      <Icon name={icon} size={12} />
      <span class="truncate">{items.join(' · ')}</span>
    </span>
  )
}

function State({ turn, onExplain }: { turn: Turn; onExplain(): void }): JSX.Element | null {
  const state = stateOf(turn)
  if (!state) return null
  if (!turn.point)
    return <span class={turn.state === 'failed' ? 'timeline-badge error' : 'timeline-badge'}>{state}</span>
  return (
    <Tooltip text={turn.unreadable ? text.unknownHint : text.seeCoverage}>
      <button type="button" class="timeline-badge warning" onClick={onExplain}>
        <Icon name="warning" size={12} />
        {state}
      </button>
    </Tooltip>
  )
}

export function Actions({ app, session, actions }: SessionProps & { actions: Action[] }): JSX.Element {
  return (
    <div class="timeline-actions">
      {actions.map(({ label, hint, request, mode }, index) => {
        const button = (
          <Button
            small
            variant={index === actions.length - 1 ? 'primary' : 'outline'}
            onClick={() => app.openPreview(session, request, { mode })}
          >
            {label}
          </Button>
        )
        return hint ? <Tooltip text={hint}>{button}</Tooltip> : button
      })}
    </div>
  )
}
