// Where a log is cut for a fork, and how the half of a turn that is then left is closed and known again.
import * as llm from '@deepseek-ai/dsh-llm'
import type { SessionEvent, UserMessage } from '@deepseek-ai/dsh-session'

const CUT_REASON = 'filesnap: rewound to a step'

/** The index of the first event that a fork from before this step lacks, or -1. Step 1 begins with its turn. */
export function findCut(events: readonly SessionEvent[], turn: number, step = 1): number {
  return events.findIndex(({ type, data }) =>
    step > 1
      ? type === 'step/start' && data.turn === turn && data.step === step
      : type === 'turn/start' && data.turn === turn,
  )
}

/** The events of one step, without its start and end. */
export function eventsOfStep(events: readonly SessionEvent[], turn: number, step: number): SessionEvent[] {
  const start = events.findIndex(({ type, data }) => type === 'step/start' && data.turn === turn && data.step === step)
  if (start < 0) return []
  const end = events.findIndex(({ type }, index) => index > start && (type === 'step/end' || type === 'turn/start'))
  return events.slice(start + 1, end < 0 ? undefined : end)
}

/** No call is open between two steps, so the turn lacks only its end. Every version of dsh knows this one. */
export const closingEntry = (turn: number): { type: string; data: unknown } => ({
  type: 'turn/end',
  data: { turn, reason: { kind: 'aborted', reason: { kind: 'hook', reason: CUT_REASON } } },
})

/** Whether a fork ended this turn early. dsh's own forks do so from 0.2. */
export function endsAtCut({ reason }: Extract<SessionEvent, { type: 'turn/end' }>['data']): boolean {
  if (reason.kind !== 'aborted') return (reason.kind as string) === 'forked'
  return reason.reason?.kind === 'hook' && reason.reason.reason === CUT_REASON
}

/**
 * What earlier steps had left in the inbox for this one, such as a subagent's result or a folder's instructions. dsh
 * logs it with the step, so the cut would lose it. Each copy has a new id, since it may become the key of a turn.
 */
export function newsForStep(events: readonly SessionEvent[], turn: number, step: number): UserMessage[] {
  const queued = new Set(
    events.flatMap(({ type, data }) => (type === 'agent/inbox/spliced' ? data.inserted.map(({ id }) => id) : [])),
  )
  return eventsOfStep(events, turn, step).flatMap(({ type, data }) =>
    type === 'user/message' && queued.has(data.id) && !data.source.kind.startsWith('user')
      ? llm.createUserMessage({ content: data.content, source: data.source })
      : [],
  )
}
