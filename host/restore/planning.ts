// From a request in the user's terms to a plan of the engine's.
import type { Plan, PlanRequest, Target } from '../../shared/plan.ts'
import type { EnginePlanRequest } from '../engine/protocol.ts'
import type { Conversation, Header } from '../dsh/harness.ts'
import type { Parts } from '../parts.ts'
import { hasCode, refuse } from '../support/refusal.ts'
import { endFinder, landingOf } from '../timeline/on-disk.ts'
import { turnLocator } from '../timeline/turn-points.ts'
import { type CheckedPlan, withRunning } from './running.ts'
import { withoutWords } from '../timeline/subjects.ts'
import {
  findTurn,
  isPointId,
  mayBeName,
  noPoint,
  parsePosition,
  type Position,
  type Resolved,
  resolveName,
  resolvePosition,
  turnNumber,
  turnSubject,
} from './targets.ts'
import { needsNoStore, planDespite, planWithoutStore } from './without-store.ts'

export async function makePlan(
  parts: Parts,
  header: Header,
  request: PlanRequest,
  signal?: AbortSignal,
): Promise<CheckedPlan> {
  const self = await parts.harness.conversations.read(header.id)
  try {
    const { subject, ...rest } = await translate(parts, self, request)
    const translated = { ...rest, subject: subject && withoutWords(subject) }
    await parts.unrecorded.record(header.workspace)
    await parts.leases.renew()
    return await withRunning(parts, self, await parts.engine.call(header, 'plan', translated, { signal }))
  } catch (error) {
    return planDespite(error, self, request)
  }
}

export async function readPlan(parts: Parts, header: Header, id: string): Promise<CheckedPlan> {
  const self = await parts.harness.conversations.read(header.id)
  if (needsNoStore(id)) return planWithoutStore(self, id)
  await parts.leases.renew()
  const plan = await parts.engine.call(header, 'storedPlan', { plan: id })
  if (plan.session === header.id) return withRunning(parts, self, plan)
  throw refuse('plan-of-other-conversation')
}

/** The plan as callers see it. */
export function present({ leases }: Parts, planned: CheckedPlan): Plan {
  const { session: _session, restore: _restore, subject = { kind: 'rewind' }, running, stillRunning, ...plan } = planned
  const goingOn = leases.active(stillRunning ?? [])
  return { ...plan, subject, running: leases.active(running), ...(goingOn.length > 0 && { stillRunning: goingOn }) }
}

export async function resolve(parts: Parts, self: Conversation, target: Target): Promise<Resolved> {
  const text = String(target).trim()
  const position = parsePosition(text)
  if (!position) return findPoint(parts, self, text)
  const asPosition = (): Promise<Resolved> => findPosition(parts, self, target, position)
  if (typeof target === 'number' || (hasTurn(self, position.turn) && !mayBeName(text))) return asPosition()
  // An id, or its start, may be all digits.
  return findPoint(parts, self, text).catch(ifUnknown(asPosition))
}

const hasTurn = ({ turns }: Conversation, number: number): boolean => turns.some(({ turn }) => turn === number)

const ifUnknown =
  (otherwise: () => Promise<Resolved>) =>
  (error: unknown): Promise<Resolved> =>
    hasCode(error, 'unknown-target') ? otherwise() : Promise.reject(error)

function findPoint({ families, recorders }: Parts, self: Conversation, text: string): Promise<Resolved> {
  const among = async (wholeWorkspace?: boolean): Promise<Resolved> => {
    const outline = await families.outline(self, wholeWorkspace)
    const members = await families.members(self, outline, wholeWorkspace)
    return resolveName(text, self, members, outline, turnLocator(recorders, outline))
  }
  // Two conversations may use one name, and then this one's is meant.
  return among().catch(ifUnknown(() => among(true)))
}

async function findPosition(parts: Parts, self: Conversation, target: Target, position: Position): Promise<Resolved> {
  const { families, recorders } = parts
  const text = String(target).trim()
  const turn = findTurn(self, position.turn)
  const outline = await families.outline(self).catch((error: unknown) => {
    // The store may be why the turn's capture failed, and then only this process knows that it did.
    const { failure } = recorders.turnState(turn.key)
    throw failure === undefined || position.side ? error : noPoint(turn.turn, failure)
  })
  if (isPointId(target, outline)) return findPoint(parts, self, text)
  return resolvePosition(text, position, turn, turnLocator(recorders, outline)(turn))
}

/** The turn whose changes, or whose step's, are reverted or applied. A step needs a point on either side. */
async function resolveChange(
  parts: Parts,
  holder: Conversation,
  { turn, step }: { turn: number; step?: number },
): Promise<Resolved> {
  const { point, subject } = await resolve(parts, holder, turn)
  for (const side of step === undefined ? [] : ['', '+']) await resolve(parts, holder, `${turn}.${step}${side}`)
  return { point, subject: { ...subject, step } }
}

/** A conversation of the same workspace, by its id or a part of it that no other has. */
async function findConversation({ families }: Parts, self: Conversation, id: string): Promise<Conversation> {
  const everyone = await families.everyone(self)
  const exact = everyone.find((member) => member.id === id)
  const [found, another] = exact
    ? [exact]
    : everyone.filter((member) => member.id.replace(/^session-/, '').startsWith(id.replace(/^session-/, '')))
  if (found && !another) return found
  throw refuse(found ? 'ambiguous-conversation' : 'no-such-conversation', { session: id })
}

async function translate(parts: Parts, self: Conversation, request: PlanRequest): Promise<EnginePlanRequest> {
  const { families, recorders } = parts
  const session = self.id
  switch (request.kind) {
    case 'rewind': {
      const { kind: _kind, target, conversationOnly, ...options } = request
      const number = turnNumber(target)
      // The conversation alone can go back to a turn that has no point.
      if (conversationOnly && number !== undefined && hasTurn(self, number)) {
        const turn = findTurn(self, number)
        const outline = await families.outline(self)
        const { start } = turnLocator(recorders, outline)(turn)
        if (!isPointId(target, outline))
          return { kind: 'nothing', session, target: start?.id, subject: turnSubject(turn) }
      }
      const { point, subject } = await resolve(parts, self, target)
      if (!conversationOnly) return { ...options, kind: 'restore', session, target: point, subject }
      if (subject.point !== 'turn') throw refuse('not-before-turn')
      return { kind: 'nothing', session, target: point, subject }
    }
    case 'revert': {
      const { point, subject } = await resolveChange(parts, self, request)
      return { ...request, session, turn: point, subject: { ...subject, kind: 'revert' } }
    }
    case 'apply': {
      const { kind, from = session, ...options } = request
      const source = from === session ? self : await findConversation(parts, self, from)
      const { point, subject } = await resolveChange(parts, source, request)
      const of = self.turns.some(({ key }) => key === point) ? undefined : ''
      return { ...options, kind: 'revert', forward: true, session, turn: point, subject: { ...subject, kind, of } }
    }
    case 'switch': {
      const { kind, branch: id, ...options } = request
      const outline = await families.outline(self)
      const members = await families.members(self, outline)
      const branch = members.find((member) => member.id === id)
      if (!branch) throw refuse('not-a-branch', { session: id })
      const target = endFinder(members, outline)(branch)
      if (!target) throw refuse('branch-without-point', { title: branch.title })
      return { ...options, kind: 'restore', session, target, subject: { kind, leadsTo: id } }
    }
    default: {
      // A redo, finish or roll-back is about an earlier restore, and is named after it.
      const { kind } = request
      const { redo, unfinished } = await families.outline(self)
      const earlier = kind === 'redo' ? redo : unfinished
      const leadsTo = kind === 'finish' ? earlier && landingOf(earlier) : earlier?.source
      return { kind, session, subject: { ...earlier?.subject, kind, leadsTo } }
    }
  }
}
