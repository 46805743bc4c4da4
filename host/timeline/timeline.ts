// Joins the turns of the session logs with the points of the store.
import { createHash } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Running } from '../../shared/plan.ts'
import type { Branch, Mark, Pulse, Step, Timeline, Turn } from '../../shared/timeline.ts'
import type { StoredPoint, StoredTimeline } from '../engine/protocol.ts'
import { type Header, type LoggedTurn, sharedTurns } from '../harness.ts'
import type { Parts } from '../parts.ts'
import { excerpt } from '../support/english.ts'
import type { Family } from './families.ts'

export const PROMPT_LENGTH = 200
const POLL_MS = 250
const LONG_POLL_MS = 25_000

export async function readTimeline(parts: Parts, header: Header): Promise<Timeline> {
  // The revision is read first, so that a change during the rest makes the next `wait` answer at once.
  const { running, ...pulse } = await readPulse(parts, header)
  const family = await parts.families.family(await parts.harness.conversations.read(header.id))
  const { self, members, stored } = family
  const describe = turnDescriber(parts, stored)
  const branches = members.map((member): Branch => {
    const inherited = sharedTurns(
      member,
      members.find(({ id }) => id === member.parent),
    )
    const { id: session, title, parent } = member
    return { session, title, parent, inherited, turns: member.turns.slice(inherited).map(describe) }
  })
  return {
    ...pulse,
    session: self.id,
    workspace: stored.workspace,
    turns: self.turns.map(describe),
    marks: stored.points.flatMap((point) => toMark(point, stored) ?? []),
    branches,
    redo: stored.redo,
    unfinished: stored.unfinished,
    notRewound: notRewound(family, describe),
    running,
    storeBytes: stored.storeBytes,
    unprotected: stored.points.at(-1)?.unprotected ?? 0,
  }
}

/** Other processes change the store too, so this polls. */
export async function waitForChange(parts: Parts, header: Header, known: string, signal?: AbortSignal): Promise<Pulse> {
  const deadline = Date.now() + LONG_POLL_MS
  const shown = parts.engine.progress(header.workspace)
  for (let first = true; ; first = false) {
    const { revision, progress } = await readPulse(parts, header)
    const progressed = !first && progress !== shown
    if (revision !== known || progressed || signal?.aborted || Date.now() > deadline) return { revision, progress }
    await sleep(POLL_MS, undefined, { ref: false })
  }
}

async function readPulse(parts: Parts, { workspace }: Header): Promise<Pulse & { running: Running[] }> {
  const version = parts.revisions.of(workspace)
  const [stored, leases] = await Promise.all([
    parts.engine.call(workspace, 'revision', {}),
    parts.engine.call(workspace, 'running', {}),
  ])
  const running = parts.leases.active(leases)
  const revision = createHash('sha256')
    .update(JSON.stringify([version, stored, running]))
    .digest('base64url')
  return { revision, progress: parts.engine.progress(workspace), running }
}

function toMark({ id, kind, session, at, name }: StoredPoint, stored: StoredTimeline): Mark | undefined {
  if (kind !== 'named' && kind !== 'rescue') return undefined
  return { point: id, kind, session, at, name, restore: stored.restores.find(({ rescue }) => rescue === id) }
}

export function turnDescriber(parts: Parts, stored: StoredTimeline): (turn: LoggedTurn) => Turn {
  const pointsByTurn = Map.groupBy(stored.points.filter(belongsToTurn), ({ turn }) => turn)
  const summaries = new Map(stored.turns.map((turn) => [turn.key, turn]))
  const failures = new Map(stored.failures.map(({ turn, message }) => [turn, message]))

  return ({ turn, key, prompt, origin, at, answer, steps }) => {
    const { running, capturing, failure = failures.get(key) } = parts.recorders.turnState(key)
    const points = pointsByTurn.get(key) ?? []
    const point = failure === undefined ? points.find(({ id }) => id === key) : undefined
    const captured = point?.unprotected ? 'unprotected' : 'complete'
    const uncaptured = failure === undefined ? (capturing ? 'capturing' : 'missing') : 'failed'
    return {
      turn,
      key,
      prompt: excerpt(prompt, PROMPT_LENGTH),
      origin,
      at,
      answer,
      running,
      state: point ? captured : uncaptured,
      failure,
      unprotected: point?.unprotected ?? 0,
      reduced: point?.reduced ?? false,
      point: point?.id,
      end: point ? points.at(-1)?.id : points.findLast(({ kind }) => kind === 'end')?.id,
      counts: summaries.get(key)?.counts ?? { files: 0, added: 0, removed: 0 },
      outside: summaries.get(key)?.outside,
      steps: [...steps].map(([step, tools], index) => describeStep(step, tools, points, index === steps.size - 1)),
    }
  }
}

export const belongsToTurn = ({ kind }: StoredPoint): boolean => kind !== 'named' && kind !== 'rescue'

function describeStep(step: number, tools: string[], points: StoredPoint[], isLast: boolean): Step {
  const own = points.filter((point) => point.kind === 'step' && point.step === step)
  const before = own.find(({ phase }) => phase === 'before')
  // A step that was stopped, or that ended the turn, has no next step whose capture would close it.
  const end = isLast ? points.find(({ kind }) => kind === 'end') : undefined
  const after = own.find(({ phase }) => phase === 'after') ?? end
  const during = before && after ? points.slice(points.indexOf(before) + 1, points.indexOf(after) + 1) : []
  return {
    step,
    tools,
    before: before?.id,
    after: after?.id,
    files: during.reduce((sum, { changed }) => sum + changed, 0),
  }
}

function notRewound({ self, members, stored }: Family, describe: (turn: LoggedTurn) => Turn): Timeline['notRewound'] {
  const parent = members.find(({ id }) => id === self.parent)
  if (!parent || sharedTurns(self, parent) < self.turns.length) return undefined
  if (stored.restores.some(({ session, source, undone }) => session === self.id && (source || !undone)))
    return undefined
  const later = parent.turns.slice(self.turns.length).map(describe)
  const point = later[0]?.point
  return point && later.some(({ counts }) => counts.files > 0) ? { point } : undefined
}
