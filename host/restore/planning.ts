// From a request in the user's terms to a plan of the engine's, and from a stale preview to a new one.
import { isAbsolute } from 'node:path'
import type { Keeping, Plan, PlanRequest, Refreshed, Resolution, Selection } from '../../shared/plan.ts'
import type { Leases } from '../capture/leases.ts'
import type { UnrecordedTools } from '../capture/unrecorded-tools.ts'
import type { Conversation, Harness, Header } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import type { EnginePlan, EnginePlanRequest } from '../engine/protocol.ts'
import { Refused, refuse } from '../support/refusal.ts'
import type { Families } from '../timeline/families.ts'
import { endFinder, landingOf } from '../timeline/on-disk.ts'
import { needsOthers, withoutWords, withWords } from '../timeline/subjects.ts'
import type { Targets } from './resolving.ts'
import type { CheckedPlan } from './running.ts'
import { needsNoStore, planDespite, planWithoutStore } from './without-store.ts'

export interface Choice {
  plan: CheckedPlan
  selection?: Selection
  resolutions?: Resolution[]
}

interface Replanned extends Required<Choice> {
  news: number[]
  /** The user has sent a prompt since the preview. A turn that a stopped job woke does not count. */
  hasNewPrompt: boolean
  restoredSince: boolean
}

export class Planner {
  constructor(
    private readonly engine: Engine,
    private readonly harness: Harness,
    private readonly families: Families,
    private readonly targets: Targets,
    private readonly leases: Leases,
    private readonly unrecorded: UnrecordedTools,
  ) {}

  async make(header: Header, request: PlanRequest, signal?: AbortSignal): Promise<CheckedPlan> {
    const self = await this.harness.conversations.read(header.id)
    try {
      const { subject, ...rest } = await this.#translate(self, request)
      const translated = { ...rest, subject: subject && withoutWords(subject) }
      await this.unrecorded.record(header.workspace)
      await this.leases.renew()
      return await this.#withRunning(self, await this.engine.call(header, 'plan', translated, { signal }))
    } catch (error) {
      return planDespite(error, self, request)
    }
  }

  async read(header: Header, id: string): Promise<CheckedPlan> {
    const self = await this.harness.conversations.read(header.id)
    if (needsNoStore(id)) return planWithoutStore(self, id)
    await this.leases.renew()
    const plan = await this.engine.call(header, 'storedPlan', { plan: id })
    if (plan.session === header.id) return this.#withRunning(self, plan)
    throw refuse('plan-of-other-conversation')
  }

  /** The plan as callers see it. */
  present(planned: CheckedPlan): Plan {
    const {
      session: _session,
      restore: _restore,
      subject = { kind: 'rewind' },
      running,
      stillRunning,
      ...plan
    } = planned
    const goingOn = this.leases.active(stillRunning ?? [])
    return {
      ...plan,
      subject,
      running: this.leases.active(running),
      ...(goingOn.length > 0 && { stillRunning: goingOn }),
    }
  }

  /** The same choice, with what stopped work wrote since the preview. Any other news refuses it with `plan-stale`. */
  async catchUp(header: Header, seen: Choice): Promise<Choice> {
    const now = await this.#replan(header, seen)
    // The engine tells whether this is a repeat of that restore, or is stale.
    if (now.restoredSince) return seen
    if (now.news.length === 0 && !now.hasNewPrompt) return now

    const files = now.news.flatMap((index) => now.plan.files[index] ?? [])
    const changed = files.map(({ path, pathBytes }) => ({ path, pathBytes }))
    const fields = { changed, refreshed: this.#refreshed(now) }
    if (now.hasNewPrompt) throw refuse('turn-began', {}, fields)
    throw refuse('changed-before-stop', { paths: changed.map(({ path }) => path) }, fields)
  }

  /** Adds the new preview to the refusal of a stale one, if it can be made. Other errors stay as they are. */
  async withRefreshed(header: Header, seen: Choice, error: unknown): Promise<unknown> {
    const refusal = error instanceof Refused ? error.refusal : undefined
    if (refusal?.code !== 'plan-stale' || refusal.refreshed) return error
    const now = await this.#replan(header, seen).catch(() => undefined)
    return now ? new Refused({ ...refusal, refreshed: this.#refreshed(now) }) : error
  }

  async #replan(header: Header, { plan: seen, selection, resolutions }: Choice): Promise<Replanned> {
    const self = await this.harness.conversations.read(header.id)
    await this.unrecorded.record(header.workspace)
    await this.leases.renew()
    const { newTurns, ...answer } = await this.engine.call(header, 'replan', {
      plan: seen.id,
      selection,
      resolutions,
    })
    const members = newTurns.length > 0 ? await this.families.members(self, await this.families.outline(self)) : []
    const automatic = members.flatMap(({ turns }) => turns.filter(({ origin }) => origin === 'automatic'))
    const hasNewPrompt = newTurns.some((key) => !automatic.some((turn) => turn.key === key))
    return { ...answer, hasNewPrompt, plan: await this.#withRunning(self, answer.plan) }
  }

  #refreshed({ plan, selection, resolutions, news }: Replanned): Refreshed {
    return { plan: this.present(plan), selection, resolutions, news }
  }

  /** Renew the leases before the engine is asked for `plan`. */
  async #withRunning(self: Conversation, stored: EnginePlan): Promise<CheckedPlan> {
    const { subject } = stored
    const holders = subject && needsOthers(subject, self) ? await this.families.everyone(self) : [self]
    const plan = { ...stored, subject: subject && withWords(subject, holders) }
    const ownWork = async (): Promise<EnginePlan['running']> =>
      (await this.engine.call(self, 'running', {})).filter(({ session }) => session === self.id)
    const { movedTo, question } = await this.engine.call(self, 'whereabouts', { target: plan.target })
    if (plan.kind === 'nothing')
      return { ...plan, ...(movedTo && { movedTo }), running: [], stillRunning: await ownWork() }
    // The engine lists what runs where a planned path is. For a path in the workspace, that includes this conversation.
    // Without one it must be added, since its turn may yet write anywhere.
    const isListed = plan.files.some(({ path }) => !isAbsolute(path))
    const running = [...plan.running, ...(isListed ? [] : await ownWork())]
    const blindSpots = this.harness.blindSpots(self)
    // A recovery ends a restore that was agreed to, and another project in the folder says more than that it is gone.
    const isSettled =
      plan.kind === 'finish' || plan.kind === 'roll-back' || (plan.otherProject && question?.kind === 'gone')
    return {
      ...plan,
      running,
      ...(blindSpots.length > 0 && { blindSpots }),
      ...(movedTo && { movedTo }),
      ...(question && !isSettled && { folderQuestion: question }),
    }
  }

  async #translate(self: Conversation, request: PlanRequest): Promise<EnginePlanRequest> {
    const session = self.id
    switch (request.kind) {
      case 'rewind': {
        const { target, conversationOnly, ...options } = withKeepMine(request)
        const { point, subject } = await (conversationOnly
          ? this.targets.resolveTurn(self, target)
          : this.targets.resolve(self, target))
        if (conversationOnly) return { kind: 'nothing', session, target: point, subject }
        return {
          ...options,
          session,
          target: point,
          subject: { ...subject, ...(options.paths && { isOfFiles: true }) },
        }
      }
      case 'revert':
      case 'apply': {
        const { turn: _turn, from = session, ...options } = request
        const source = from === session ? self : await findConversation(this.families, self, from)
        const { point, subject, cutAt } = await this.targets.resolveChange(source, request)
        const of = self.turns.some((turn) => turn.key === point && turn.cutAt === cutAt) ? undefined : ''
        return { ...options, session, target: point, cutAt, subject: { ...subject, kind: request.kind, of } }
      }
      case 'switch': {
        const { kind, branch: id, ...options } = withKeepMine(request)
        const stored = await this.families.timeline(self)
        const members = await this.families.members(self, stored)
        const branch = members.find((member) => member.id === id)
        if (!branch) throw refuse('not-a-branch', { session: id })
        const target = endFinder(members, stored)(branch)
        if (!target) throw refuse('branch-without-point', { title: branch.title })
        return { ...options, kind, session, target, subject: { kind, leadsTo: id } }
      }
      default: {
        // A redo, finish or roll-back is about an earlier restore, and is named after it.
        const { kind } = request
        const { redo, unfinished } = await this.families.outline(self)
        const earlier = kind === 'redo' ? redo : unfinished
        const leadsTo = kind === 'finish' ? earlier && landingOf(earlier) : earlier?.source
        const undoes = kind === 'redo' ? earlier?.subject?.kind : undefined
        return { kind, session, subject: { ...earlier?.subject, kind, leadsTo, undoes } }
      }
    }
  }
}

/** The engine has one name for the choice. */
function withKeepMine<Request extends Keeping>({ exact, ...request }: Request): Omit<Request, 'exact'> {
  return { ...request, keepMine: exact ? false : request.keepMine }
}

/** A conversation of the same workspace, by its id or a part of it that no other has. */
async function findConversation(families: Families, self: Conversation, id: string): Promise<Conversation> {
  const everyone = await families.everyone(self)
  const exact = everyone.find((member) => member.id === id)
  const [found, another] = exact
    ? [exact]
    : everyone.filter((member) => member.id.replace(/^session-/, '').startsWith(id.replace(/^session-/, '')))
  if (found && !another) return found
  throw refuse(found ? 'ambiguous-conversation' : 'no-such-conversation', { session: id })
}
