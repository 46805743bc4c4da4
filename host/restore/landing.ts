// Where a restore leaves the conversation, and what becomes of the rewound prompt.
import { randomUUID } from 'node:crypto'
import {
  type Applied,
  type ApplyOptions,
  canForkAt,
  type Destination,
  type Report,
  type Restore,
} from '../../shared/plan.ts'
import type { Lesson } from '../../shared/timeline.ts'
import { type Conversation, type Harness, type Header, type LoggedTurn, sharedTurns } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import type { EnginePlan } from '../engine/protocol.ts'
import { hasCode, messageOf, refuse } from '../support/refusal.ts'
import type { Families } from '../timeline/families.ts'
import { writeAccount } from './account.ts'
import type { CheckedPlan } from './running.ts'
import { findTurn } from './targets.ts'

interface Cut {
  source: Conversation
  turn: LoggedTurn
  /** The first step that is rewound, if a step was asked for. */
  step: number | undefined
  /** The source's folder, if that is no longer where it works. */
  movedTo: string | undefined
}

export interface Landing {
  /** Missing if the conversation stays where it is. */
  session?: string
  /** The id is ours, and `make` creates that conversation. */
  fresh?: boolean
  /** The turn that is rewound, if the conversation forks. */
  cut?: Cut
  /** Runs between the journal and the first write. */
  make?(): Promise<void>
  /** What `make` leaves for the fork's next prompt. */
  lesson?: Lesson
}

/** The turns that a fork has. From before a later step, the last of them is half a turn. */
function turnsKept({ source, turn, step = 1 }: Cut): LoggedTurn[] {
  const whole = source.turns.filter((earlier) => earlier.turn < turn.turn)
  return step > 1 ? [...whole, { ...turn, cutAt: step }] : whole
}

/** What the user had sent into the turn just before the step, for the fork's composer. */
function steeringBefore({ source, turn, step }: Cut): Pick<Applied, 'prompt' | 'attachments'> {
  const messages = turn.steering?.filter((message) => message.step === step) ?? []
  if (messages.length === 0) return {}
  const attached = messages.find(({ hasAttachments }) => hasAttachments)
  const prompt = messages.map(({ text }) => text).join('\n\n')
  return { prompt, attachments: attached && { session: source.id, turn: attached.id } }
}

export class Landings {
  constructor(
    private readonly engine: Engine,
    private readonly harness: Harness,
    private readonly families: Families,
  ) {}

  /** Refuses a destination, or a retry, that will not do. It changes nothing. */
  async choose(header: Header, plan: CheckedPlan, destination: Destination, options: ApplyOptions): Promise<Landing> {
    const { retry } = options
    const { kind = 'rewind', leadsTo } = plan.subject ?? {}
    const forks = kind === 'rewind' && destination.kind !== 'here'
    if (retry && (!forks || plan.subject?.point === 'step')) throw refuse('retry-needs-fork')
    if (!forks && (options.note?.trim() || options.account)) throw refuse('note-needs-fork')
    const interrupted = plan.kind === 'finish' && plan.restore
    if (interrupted) return { make: () => this.#forkIfInterrupted(interrupted) }
    if (!forks) {
      if (plan.kind !== 'nothing') return kind === 'switch' && leadsTo !== header.id ? { session: leadsTo } : {}
      throw refuse('needs-fork')
    }

    const self = await this.harness.conversations.read(header.id)
    const cut = await this.#findCut(self, plan)
    if (retry && cut.turn.origin !== 'user') throw refuse('retry-of-automatic-turn', { turn: cut.turn.turn })
    const lesson = await this.#lesson(self, cut, plan, options)
    if (destination.kind === 'into') {
      const { session } = destination
      await this.#checkInto(cut, session, plan)
      return { session, cut, make: () => this.#adoptFork(cut, session, lesson) }
    }
    const session = `session-${randomUUID()}`
    return { session, cut, fresh: true, lesson, make: () => this.#createFork(cut, session, lesson) }
  }

  /** The account of what this plan's fork would lack. */
  async account(header: Header, plan: CheckedPlan): Promise<string> {
    return this.#account(header, await this.#findCut(await this.harness.conversations.read(header.id), plan), plan)
  }

  /**
   * dsh's New Session reuses any conversation without a turn, such as a fork from before the first. That is right only
   * while the files are that fork's. Otherwise new work would get an old conversation's permissions and prompt.
   */
  async settleEmptyForks(header: Header, landedIn: string): Promise<void> {
    try {
      const { restores } = await this.families.outline(header, true)
      const forks = restores.filter(({ source, subject }) => source && subject?.kind === 'rewind' && subject.turn === 1)
      for (const { session } of forks) await this.harness.forks.offerIfEmpty(session, session === landedIn)
    } catch (error) {
      this.harness.warn(`An empty fork could not be put away: ${messageOf(error)}`)
    }
  }

  /**
   * Sends the rewound prompt again, has a question asked again, or hands back what the user had sent. No turn starts on
   * files that are a mix of two states.
   */
  async passOnPrompt(
    { cut }: Landing,
    { restore, outcome, repeated }: Report,
    { retry }: ApplyOptions,
  ): Promise<Pick<Applied, 'prompt' | 'attachments' | 'retried' | 'asksAgain'>> {
    if (cut?.step !== undefined) {
      const asks = restore.subject?.asks && outcome === 'complete'
      // An open question takes the place of the banner, which has the conflicts and the way to overwrite them.
      const waits = restore.conflicted !== undefined
      const isAsked = asks && (repeated || (await this.#askAgain(cut, cut.step, restore.session, waits)))
      if (isAsked && !waits) return { asksAgain: true }
      if (cut.step > 1) return steeringBefore(cut)
    }
    if (cut?.turn.origin !== 'user') return {}
    const { source, turn } = cut
    if (retry && outcome === 'complete') {
      // The request that this one repeats has dealt with the prompt.
      if (repeated) return {}
      try {
        await this.harness.prompts.resend(source.id, turn.key, restore.session)
        return { retried: true }
      } catch (error) {
        this.harness.warn(`The prompt could not be sent again: ${messageOf(error)}`)
      }
    }
    const attachments = turn.hasAttachments ? { session: source.id, turn: turn.key } : undefined
    const steering = (retry && turn.steering) || []
    const prompt = [turn.prompt, ...steering.map(({ text }) => text)].join('\n\n')
    return { prompt, attachments, retried: retry ? false : undefined }
  }

  async #askAgain({ source, turn }: Cut, step: number, fork: string, waits: boolean): Promise<boolean> {
    try {
      await this.harness.forks.askAgain(source.id, turn.turn, step, fork, waits)
      return true
    } catch (error) {
      this.harness.warn(`The question could not be asked again: ${messageOf(error)}`)
      return false
    }
  }

  /** Unless the request says otherwise, what has not been sent yet moves on, and a retry repeats its turn's note. */
  async #lesson(self: Conversation, cut: Cut, plan: CheckedPlan, options: ApplyOptions): Promise<Lesson> {
    const { retry, note = self.waiting?.note, account = self.waiting?.account } = options
    return {
      note: (note ?? (retry ? cut.turn.note : undefined))?.trim(),
      account: account === true ? await this.#account(self, cut, plan) : (account || '').trim(),
    }
  }

  async #account({ id }: Header, { source, turn, step }: Cut, { target }: CheckedPlan): Promise<string> {
    const outcome = await this.harness.forks.dropped(source.id, { turn: turn.turn, step })
    return writeAccount(this.engine, { ...outcome, source, point: target }, this.harness.languages.of(id))
  }

  async #findCut(self: Conversation, about: CheckedPlan | Restore): Promise<Cut> {
    const { source, turn } = await this.#findTurnToCut(self, about)
    const isKnown = source === self && 'files' in about
    const { movedTo } = isKnown ? about : await this.engine.call(source, 'whereabouts', {})
    return { source, turn, step: about.subject?.step, movedTo }
  }

  async #findTurnToCut(
    self: Conversation,
    { subject, target }: EnginePlan | Restore,
  ): Promise<Pick<Cut, 'source' | 'turn'>> {
    if (subject?.turn === undefined || !canForkAt(subject)) throw refuse('not-before-turn')
    if (!target) return { source: self, turn: findTurn(self, subject.turn) }
    const { step = 0, key: wanted = target } = subject
    const isTarget = ({ key, cutAt = Infinity }: LoggedTurn): boolean => key === wanted && step < cutAt
    const sources = self.turns.some(isTarget) ? [self] : await this.families.everyone(self)
    for (const source of sources) {
      const turn = source.turns.find(isTarget)
      if (turn) return { source, turn }
    }
    throw refuse('not-before-turn')
  }

  /** dsh cannot delete a conversation, so the store, which may refuse, is told before the fork is made. */
  async #createFork(cut: Cut, session: string, lesson: Lesson = {}): Promise<void> {
    await this.#registerFork(cut, session)
    await this.harness.forks.create(cut.source.id, { key: cut.turn.key, step: cut.step }, session, cut.movedTo)
    await this.#equipFork(cut, session, lesson)
  }

  async #adoptFork(cut: Cut, session: string, lesson: Lesson): Promise<void> {
    await this.harness.forks.adopt(cut.source.id, session)
    await this.#equipFork(cut, session, lesson)
    await this.#registerFork(cut, session)
  }

  #equipFork({ source, turn, step }: Cut, session: string, lesson: Lesson): Promise<void> {
    return this.harness.forks.equip(source.id, { turn: turn.turn, step }, session, lesson)
  }

  async #registerFork(cut: Cut, session: string): Promise<void> {
    const { source } = cut
    const inherited = turnsKept(cut)
    const turns = inherited.map(({ key }) => key)
    await this.engine.call(source, 'register', { sessions: [{ session, parent: source.id, turns }] })
    await this.families.numbers.tell(source, [{ id: session, turns: inherited }])
  }

  /** The request is journalled before the fork is made, so a crash can leave it naming a fork that does not exist. */
  async #forkIfInterrupted(restore: Restore): Promise<void> {
    const { conversations } = this.harness
    if (!restore.source || restore.subject?.kind !== 'rewind') return
    try {
      await conversations.header(restore.session)
    } catch (error) {
      if (!hasCode(error, 'unknown-session')) throw error
      await this.#createFork(await this.#findCut(await conversations.read(restore.source), restore), restore.session)
    }
  }

  /** Refuses a conversation that the caller offers as the fork, unless it is a fresh one that ends at the cut. */
  async #checkInto(cut: Cut, id: string, plan: EnginePlan): Promise<void> {
    const { source, turn, movedTo } = cut
    const child = await this.harness.conversations.read(id)
    const { restores } = await this.families.outline(source)
    const folders = [source.workspace, movedTo]
    const kept = turnsKept(cut)
    // Before the first turn a new conversation will do, since the shell cannot fork there.
    const parentless = child.parent === undefined && child.at >= source.at && (child.forked || kept.length === 0)
    const problems = {
      'into-unrelated': id === source.id || (child.parent !== source.id && !parentless),
      'into-elsewhere': !folders.includes(child.workspace),
      'into-wrong-end':
        child.turns.length !== kept.length || sharedTurns(child, { ...source, turns: kept }) !== kept.length,
      'into-running': this.harness.running().some(({ session }) => session === id),
      'into-used': restores.some(({ session, target, undone }) => session === id && (undone || target !== plan.target)),
    }
    const problem = (Object.keys(problems) as (keyof typeof problems)[]).find((name) => problems[name])
    if (problem) throw refuse(problem, { session: id, turn: turn.turn })
  }
}
