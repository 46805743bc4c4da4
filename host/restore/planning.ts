import type { Plan, PlanRequest, Running, Subject } from '../../shared/plan.ts'
import type { EnginePlan, EnginePlanRequest } from '../engine/protocol.ts'
import type { Conversation, Header } from '../harness.ts'
import type { Parts } from '../parts.ts'
import { refused } from '../support/refusal.ts'
import type { Family } from '../timeline/families.ts'
import { turnDescriber } from '../timeline/timeline.ts'
import {
  findTurn,
  landingOf,
  latestPoint,
  noPoint,
  parsePosition,
  type Resolved,
  resolveTarget,
  turnSubject,
} from './targets.ts'

export async function makePlan(
  parts: Parts,
  header: Header,
  request: PlanRequest,
  signal?: AbortSignal,
): Promise<Plan> {
  const self = await parts.harness.conversations.read(header.id)
  const planned = await parts.engine.call(self.workspace, 'plan', await translate(parts, self, request), { signal })
  return present(planned, parts.leases.active(await runningAgainst(parts, self, planned)))
}

export async function readPlan(parts: Parts, header: Header, id: string): Promise<EnginePlan> {
  const plan = await parts.engine.call(header.workspace, 'storedPlan', { plan: id })
  if (plan.session === header.id) return plan
  throw refused('unknown-plan', 'That plan was made for another conversation. Preview the change again in this one.')
}

export function present(
  { session: _session, restore: _restore, subject, ...plan }: EnginePlan,
  running: Running[],
): Plan {
  return { ...plan, subject: subject ?? { kind: 'rewind' }, running }
}

/** The engine looks at the planned paths. A turn in progress in the conversation itself may yet write any other. */
export async function runningAgainst(parts: Parts, { id, workspace }: Header, plan: EnginePlan): Promise<Running[]> {
  if (plan.kind === 'nothing') return []
  const all = await parts.engine.call(workspace, 'running', {})
  return [...plan.running, ...all.filter(({ session }) => session === id)]
}

export async function resolve(parts: Parts, self: Conversation, target: number | string): Promise<Resolved> {
  // The store may be the cause of a failed capture, and unable to say so.
  const position = parsePosition(target)
  if (position && !position.side) {
    const { failure } = parts.recorders.turnState(findTurn(self, position.turn).key)
    if (failure !== undefined) throw noPoint(position.turn, failure)
  }
  const family = await parts.families.family(self)
  return resolveTarget(family, turnDescriber(parts, family.stored), target)
}

async function translate(parts: Parts, self: Conversation, request: PlanRequest): Promise<EnginePlanRequest> {
  const session = self.id
  switch (request.kind) {
    case 'rewind': {
      const { target, conversationOnly, keepMine, claim, paths, spareByProducts } = request
      const position = parsePosition(target)
      if (conversationOnly && position && !position.side) {
        const turn = findTurn(self, position.turn)
        const { stored } = await parts.families.family(self)
        const { point } = turnDescriber(parts, stored)(turn)
        return { kind: 'nothing', session, target: point, subject: turnSubject('rewind', turn) }
      }
      const { point, subject } = await resolve(parts, self, target)
      if (!conversationOnly)
        return { kind: 'restore', session, target: point, subject, keepMine, claim, paths, spareByProducts }
      if (subject.point !== 'turn') throw cannotFork()
      return { kind: 'nothing', session, target: point, subject }
    }
    case 'revert': {
      const { point, subject } = await resolve(parts, self, request.turn)
      const { claim, paths, spareByProducts } = request
      return {
        kind: 'revert',
        session,
        turn: point,
        subject: { ...subject, kind: 'revert' },
        claim,
        paths,
        spareByProducts,
      }
    }
    case 'switch': {
      const family = await parts.families.family(self)
      const branch = family.members.find(({ id }) => id === request.branch)
      if (!branch) throw refused('unknown-session', `${request.branch} is not a branch of this conversation.`)
      const subject: Subject = { kind: 'switch', name: branch.title, leadsTo: branch.id }
      const { keepMine, claim, spareByProducts } = request
      return {
        kind: 'restore',
        session,
        target: latestPoint(family, branch),
        subject,
        keepMine,
        claim,
        spareByProducts,
      }
    }
    default:
      return { kind: request.kind, session, subject: followUpSubject(request.kind, await parts.families.family(self)) }
  }
}

/** A redo, finish or roll-back is about an earlier restore, and is named after it. */
function followUpSubject(kind: 'redo' | 'finish' | 'roll-back', { stored }: Family): Subject {
  const earlier = kind === 'redo' ? stored.redo : stored.unfinished
  const leadsTo = kind === 'finish' ? earlier && landingOf(earlier) : earlier?.source
  return { ...earlier?.subject, kind, leadsTo }
}

export const cannotFork = (): Error =>
  refused(
    'cannot-fork',
    'Only the point before a turn can fork the conversation. Restore the files alone, or choose a turn.',
  )
