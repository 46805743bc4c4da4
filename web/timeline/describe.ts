import type { Mark, Step, Turn } from '../../shared/timeline.ts'
import { visibleName } from '../paths.ts'
import { common, describeHeadMove, formatTime } from '../text/index.ts'
import type { Lane } from './branches.ts'
import type { Entry } from './entries.ts'
import type { StepStop, Stop } from './stops.ts'
import { text } from './text.ts'

export const stepNumber = ({ turn, step }: StepStop): string => `${turn.turn}.${step.step}`

const summaryOf = ({ tools, descriptions = tools }: Step): string => [...new Set(descriptions)].join(' · ')

export const titleOfLane = (lane: Lane): string => lane.branch.title || text.untitled

export function titleOf(stop: Stop): string {
  switch (stop.kind) {
    case 'turn':
      return common.turn(stop.turn.turn)
    case 'step':
      return text.step(stepNumber(stop))
    case 'mark':
      return text[stop.mark.kind]
    case 'outside':
    case 'tip':
      return text[stop.kind]
    case 'now':
      return common.now
  }
}

/** The prompt, the tools, the name: whatever tells this stop from others of its kind. */
export function detailOf(stop: Stop): string {
  switch (stop.kind) {
    case 'turn':
      return stop.turn.origin === 'automatic' ? text.automatic : stop.turn.prompt
    case 'step':
      return summaryOf(stop.step)
    case 'mark':
      return stop.mark.name ?? text.rescueDetail(causeOf(stop.mark))
    case 'outside':
      return text.outsideDetail(stop.turn.outside?.files ?? 0, stop.turn.turn)
    case 'tip':
      return text.tipDetail
    case 'now':
      return text.nowDetail
  }
}

function causeOf({ restore }: Mark): string {
  const kind = restore?.subject?.kind ?? restore?.kind ?? 'restore'
  return text.causes[kind === 'restore' || kind === 'nothing' ? 'rewind' : kind](
    restore?.subject?.point === 'turn' ? restore.subject.turn : undefined,
  )
}

/** Only these stops know when they happened. */
export const timeOf = (stop: Stop): string | undefined =>
  stop.kind === 'turn' || stop.kind === 'mark' ? formatTime(stop.at) : undefined

/** Words a turn's state. A complete turn needs no words. */
export function stateOf(turn: Turn): string | undefined {
  if (turn.state === 'capturing' || turn.state === 'failed' || turn.state === 'missing') return text[turn.state]
  if (turn.unreadable) return common.unreadableChanges
  if (turn.reduced) return text.reduced
  return turn.state === 'unprotected' ? text.unprotected(turn.unprotected) : undefined
}

/** What Git did before and during a turn, oldest first. */
export function gitOf({ headMoveBefore, headMoves = [] }: Turn): string[] {
  const before = headMoveBefore ? [text.beforehand(describeHeadMove(headMoveBefore))] : []
  return [...before, ...headMoves.map(describeHeadMove)]
}

/** What the user said during a turn, or just before a step. */
export function steeringOf(stop: Stop): string[] {
  if (stop.kind !== 'turn' && stop.kind !== 'step') return []
  const said = stop.turn.steering?.filter(({ step }) => stop.kind === 'turn' || step === stop.step.step) ?? []
  return said.map((steering) => text.steered(steering.text))
}

/** Names the files as they were at a stop, for one side of a diff. */
export function sideOf(stop: Stop): string {
  switch (stop.kind) {
    case 'turn':
      return text.beforeTurn(stop.turn.turn)
    case 'step':
      return text.beforeStep(stepNumber(stop))
    case 'outside':
      return text.beforeOutside(stop.turn.turn)
    case 'mark':
      return stop.mark.name ?? `${text.rescue} ${formatTime(stop.at)}`
    case 'tip':
    case 'now':
      return titleOf(stop)
  }
}

/** Names one side of a comparison between two conversations. */
export function sideAcross(stop: Stop, lane: Lane): string {
  if (stop.kind === 'now') return common.now
  const step = stop.kind === 'step' ? text.afterStep(stepNumber(stop)) : undefined
  return text.sideIn(stop.kind === 'turn' ? text.afterTurn(stop.turn.turn) : (step ?? sideOf(stop)), titleOfLane(lane))
}

/** The two sides of what happened at a stop. */
export function sidesOf(stop: Stop): { before: string; after: string } {
  switch (stop.kind) {
    case 'turn':
      return { before: sideOf(stop), after: stop.turn.running ? text.soFar : text.afterTurn(stop.turn.turn) }
    case 'step':
      return { before: sideOf(stop), after: text.afterStep(stepNumber(stop)) }
    case 'now':
      return { before: text.afterLastTurn, after: common.now }
    case 'mark':
    case 'tip':
      return { before: sideOf(stop), after: common.now }
    case 'outside':
      return { before: text.before, after: text.after }
  }
}

/** A row of a file's history. It names the turn and the command even where the author is in doubt. */
export function describeEntry(entry: Entry, turn?: Turn, lane?: Lane): { title: string; facts: string } {
  const author = entry.authors.at(-1)!
  const who = 'label' in author ? undefined : text.authors[author.kind]
  const tools = turn?.steps.find(({ step }) => step === entry.step)?.tools.join(' · ')
  const number = (turn ?? entry.elsewhere)?.turn
  const facts = [
    lane ? titleOfLane(lane) : !turn && entry.elsewhere?.title,
    entry.change === 'move' ? text.movedFrom(visibleName(entry.before!.path)) : text.change[entry.change],
    'label' in author ? author.label : tools,
    entry.job && who && text.whileJob(entry.job),
    number && who,
  ]
  return {
    title: number ? common.turn(number) : (who ?? text.authors.agent),
    facts: facts.filter(Boolean).join(' · '),
  }
}

/** All that a screen reader says of the thumb. */
export function announce(stop: Stop): string {
  const turn = stop.kind === 'turn' ? stop.turn : undefined
  const facts = [
    timeOf(stop),
    turn?.point && (turn.counts.files > 0 || !turn.unreadable) && common.files(turn.counts.files),
    turn && stateOf(turn),
    ...(turn ? gitOf(turn) : []),
    ...steeringOf(stop),
  ]
  return [`${titleOf(stop)}: ${detailOf(stop)}`, ...facts].filter(Boolean).join(', ')
}
