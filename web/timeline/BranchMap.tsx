import type { JSX } from 'preact'
import { useId, useLayoutEffect, useRef } from 'preact/hooks'
import { attemptOf, openingOf } from '../attempts/attempts.ts'
import { Facts, Intent } from '../attempts/Facts.tsx'
import { formatTime } from '../text/index.ts'
import { addStyles, Link } from '../ui/index.ts'
import css from './branches.css?inline'
import { reachOf, startOf, trunkOf, type Lane } from './branches.ts'
import { titleOfLane } from './describe.ts'
import { axisOf, between } from './Rail.tsx'
import { revealChecked } from './reveal.ts'
import { clamp } from './scale.ts'
import type { TabProps } from './StopHeader.tsx'
import { at } from './StopMarks.tsx'
import { LEAD, turnId } from './stops.ts'
import { text } from './text.ts'

addStyles(css)

/** Titles stop moving right at this depth. The lines of deeper forks are still drawn. */
const MAX_INDENT = 5

/** The tree of forks, on the rail's own columns. Choosing a branch puts it on the rail. */
export function BranchMap({ app, session: open, model }: TabProps): JSX.Element | null {
  const { cursor, scale, search } = model
  const name = useId()
  const lanes = cursor.lanes.value
  const chosen = cursor.lane.value
  const map = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => revealChecked(map.current), [chosen?.branch.session])
  if (!chosen) return null
  const reach = reachOf(chosen)
  const attempts = new Map(lanes.map((lane) => [lane, attemptOf(lane, lanes, open)]))
  const prompts = new Set([...attempts.values()].flatMap((attempt) => (attempt ? openingOf(attempt).prompt : [])))
  const [sharedPrompt] = prompts.size === 1 ? prompts : []

  function pick(lane: Lane, event: MouseEvent & { currentTarget: HTMLElement }): void {
    const x = Math.round(scale.columnAt(event.clientX - event.currentTarget.getBoundingClientRect().left))
    const turn = lane.turns[clamp(x, 0, lane.turns.length - 1)]
    if (turn) cursor.showTurn(turn.key, undefined, lane)
    else cursor.look(lane.branch.session)
  }

  return (
    <div ref={map} class="branch-map" role="radiogroup" aria-label={text.branches}>
      {lanes.map((lane) => {
        const { session } = lane.branch
        const attempt = attempts.get(lane)
        return (
          <div key={session} class={lane === chosen ? 'branch chosen' : 'branch'}>
            <label title={describeLane(lane)} style={{ '--depth': Math.min(lane.depth, MAX_INDENT) }}>
              <input type="radio" name={name} checked={lane === chosen} onChange={() => cursor.look(session)} />
              <span class="truncate">{titleOfLane(lane)}</span>
              {session === open && <span class="timeline-badge accent"> {text.openHere}</span>}
            </label>
            <div class="branch-window" onClick={(event) => pick(lane, event)}>
              <div
                class={scale.density === 'dense' ? 'branch-track' : 'branch-track dotted'}
                style={{ ...axisOf(scale), translate: `${-scale.offset.value}px` }}
              >
                <Line lane={lane} reach={reach.get(lane)} found={search.ids.value} />
              </div>
            </div>
            <div class="branch-facts">
              {attempt && <Intent attempt={attempt} sharedPrompt={sharedPrompt} />}
              {attempt && <Facts app={app} attempt={attempt} />}
              {lane !== chosen && (
                <Link aria-label={text.compareLane(titleOfLane(lane))} onClick={() => model.compareWith(lane)}>
                  {text.compareView}
                </Link>
              )}
            </div>
          </div>
        )
      })}
    </div>
  )
}

function describeLane(lane: Lane): string {
  const fork = lane.parent && text.forkedAfter(titleOfLane(lane.parent), lane.turns[startOf(lane) - 1]?.turn)
  const last = lane.turns.at(-1)
  return [titleOfLane(lane), fork, text.turns(lane.turns.length), last && formatTime(last.at)]
    .filter(Boolean)
    .join('\n')
}

interface LineProps {
  lane: Lane
  /** How many columns lead to the chosen branch. */
  reach: number | undefined
  found: ReadonlySet<string> | undefined
}

/** A fork leaves its trunk just before its first own turn, and ends where its next turn would be. */
function Line({ lane, reach, found }: LineProps): JSX.Element {
  const [start, end] = [startOf(lane), lane.turns.length]
  const trunk = trunkOf(lane)
  const from = start - LEAD
  const onPath = reach !== undefined && reach > start
  return (
    <>
      {trunk && (
        <i class={onPath ? 'branch-fork on' : 'branch-fork'} style={{ ...at(from), '--rows': lane.row - trunk.row }} />
      )}
      <i class={trunk ? 'branch-line forked' : 'branch-line'} style={between(from, end)} />
      <i class="branch-dots" style={between(start - 0.5, end - 0.5)} />
      {onPath && (
        <i
          class={trunk ? 'branch-line forked on' : 'branch-line on'}
          style={between(from, Math.min(end, reach - LEAD))}
        />
      )}
      {onPath && !found && <i class="branch-dots on" style={between(start - 0.5, Math.min(end, reach) - 0.5)} />}
      <i class={reach === Infinity ? 'branch-end on' : 'branch-end'} style={at(end)} />
      {found &&
        lane.turns.map(
          ({ key }, x) => x >= start && found.has(turnId(key)) && <i key={key} class="branch-match" style={at(x)} />,
        )}
    </>
  )
}
