import type { JSX } from 'preact'
import type { Turn } from '../../shared/timeline.ts'
import type { SessionProps } from '../app.ts'
import { listHeadMoves } from '../text/index.ts'
import { Button, Icon, Tooltip } from '../ui/index.ts'
import { actionsAt, type Action } from './actions.ts'
import { detailOf, gitOf, stateOf, timeOf, titleOf, titleOfLane } from './describe.ts'
import type { TimelineModel } from './model.ts'
import { CountsLine, TurnCounts } from './StopCard.tsx'
import { text } from './text.ts'

export interface TabProps extends SessionProps {
  model: TimelineModel
}

/** What the thumb is on, and what can be done there. */
export function StopHeader({ app, session, model }: TabProps): JSX.Element | null {
  const stop = model.cursor.stop.value
  const lane = model.cursor.lane.value
  const timeline = model.timeline.value
  if (!stop || !lane || !timeline) return null
  const turn = stop.kind === 'turn' ? stop.turn : undefined

  return (
    <div class="timeline-header">
      <div class="timeline-subject">
        <h2 class="truncate" title={detailOf(stop)}>
          <strong>{titleOf(stop)}</strong> {detailOf(stop)}
        </h2>
        <p class="muted">
          {timeOf(stop) && <time>{timeOf(stop)}</time>}
          {turn && <TurnCounts turn={turn} />}
          {turn && <GitBadge turn={turn} />}
          {stop.kind === 'step' && <CountsLine counts={{ files: stop.step.files, added: 0, removed: 0 }} />}
          {turn?.running && <span class="timeline-badge accent">{text.running}</span>}
          {turn && <State turn={turn} onExplain={() => app.openStore(session)} />}
          {lane.branch.session !== session && (
            <>
              <span class="timeline-badge branch-name">
                <Icon name="branch" size={12} />
                <span class="truncate">{titleOfLane(lane)}</span>
              </span>
              <button type="button" class="link truncate" onClick={() => model.cursor.look(session)}>
                {text.backToOpen}
              </button>
            </>
          )}
        </p>
      </div>
      <Actions app={app} session={session} actions={actionsAt(stop, lane.branch.session, timeline)} />
    </div>
  )
}

function GitBadge({ turn }: { turn: Turn }): JSX.Element | null {
  const moves = [turn.headMoveBefore ?? [], turn.headMoves ?? []].flat()
  if (moves.length === 0) return null
  return (
    <span class="timeline-badge git" title={listHeadMoves(moves)}>
      <Icon name="commit" size={12} />
      <span class="truncate">{gitOf(turn).join(' · ')}</span>
    </span>
  )
}

function State({ turn, onExplain }: { turn: Turn; onExplain(): void }): JSX.Element | null {
  const state = stateOf(turn)
  if (!state) return null
  if (!turn.point)
    return <span class={turn.state === 'failed' ? 'timeline-badge error' : 'timeline-badge'}>{state}</span>
  return (
    <Tooltip text={text.seeCoverage}>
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
