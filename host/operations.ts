// Everything that can be asked of the host. The service, the commands, the browser and headless dsh reach nothing else.
import type { Comparison, WirePath } from '../shared/files.ts'
import type {
  Applied,
  ApplyOptions,
  Destination,
  Plan,
  PlanRequest,
  Selection,
  Subject,
  Target,
} from '../shared/plan.ts'
import type { Endpoint, Endpoints, ShellFeature } from '../shared/rpc.ts'
import type { Timeline } from '../shared/timeline.ts'
import { readBlame } from './timeline/blame.ts'
import { Bisections } from './bisect/bisections.ts'
import type { Outline } from './engine/protocol.ts'
import type { Header } from './dsh/harness.ts'
import type { Parts } from './parts.ts'
import { makePlan, present, readPlan, resolve } from './restore/planning.ts'
import { exportRepository, relink } from './restore/project.ts'
import { catchUp, type Choice, withRefreshed } from './restore/refreshing.ts'
import { applyPlan } from './restore/restoring.ts'
import { stopRunning } from './restore/running.ts'
import { checkName, parsePosition } from './restore/targets.ts'
import type { Languages } from './support/languages.ts'
import { refuse } from './support/refusal.ts'
import { Pending, waitFor } from './support/waiting.ts'
import { SentTimelines } from './timeline/sent-timelines.ts'
import { checkHealth } from './store/health.ts'
import { waitForChange } from './timeline/long-poll.ts'
import { deletePoints, deleteStore, listSessions, readStatus, remove, type SessionRow } from './store/storage.ts'
import { readTimeline } from './timeline/timeline.ts'
import { Answers } from './entry/answers.ts'
import { HeldAnswers } from './entry/commands/held-answers.ts'
import { checkRequest } from './entry/requests.ts'

/** The timeline shows a capture in progress, so it waits only for one that is nearly done. */
const TIMELINE_WAIT_MS = 300
/** The browser asks for these while a turn runs. */
const NEED_NO_CAPTURES: Endpoint[] = [
  'timeline',
  'timelineUpdate',
  'wait',
  'content',
  'lastCommand',
  'wholeAnswer',
  'proposedPurge',
  'compare',
  'quotable',
  'bisection',
  'endBisect',
]

export interface RestoreOptions extends ApplyOptions {
  /** If left out, a turn forks and any other point restores files only. */
  destination?: Destination
  /** Picks from the new plan, or picks a stored plan in its place. */
  choose?(plan: Plan): Promise<{ plan: string; selection: Selection }>
}

type Handlers = {
  [Name in Endpoint]: (
    header: Header,
    request: Endpoints[Name]['request'],
    signal?: AbortSignal,
  ) => Promise<Endpoints[Name]['value']>
}

export class Operations {
  /** What each conversation's latest typed command restored. */
  readonly lastCommands = new Map<string, Applied>()
  readonly answers: Answers
  readonly bisections: Bisections
  readonly heldAnswers: HeldAnswers
  readonly languages: Languages
  /** What a typed command has left for the page to confirm, by conversation. */
  readonly proposedPurges = new Map<string, WirePath>()
  readonly #parts: Parts
  readonly #handlers: Handlers
  readonly #sentTimelines = new SentTimelines()
  readonly #restores = new Pending()
  /** As the latest page reported it. */
  #shellLacks: ShellFeature[] = []

  constructor(parts: Parts) {
    const { engine, unrecorded } = parts
    this.#parts = parts
    this.answers = new Answers(parts, this)
    this.bisections = new Bisections(parts)
    this.heldAnswers = new HeldAnswers(parts, this)
    this.languages = parts.harness.languages
    this.#handlers = {
      timeline: async (header, request) => {
        const timeline = await this.#readTimeline(header, request)
        // Later timelines share parts with this one, and another plugin may change what it is given.
        return request.follow
          ? { ...timeline, cursor: this.#sentTimelines.remember(timeline) }
          : structuredClone(timeline)
      },
      timelineUpdate: async (header, request) =>
        this.#sentTimelines.update(request.after, await this.#readTimeline(header, request)),
      wait: (header, { revision }, signal) => waitForChange(parts, header, revision, signal),
      compare: async (header, request, signal) => {
        if (!request.from || !request.to) await unrecorded.record(header.workspace)
        return engine.call(header, 'compare', { ...request, session: header.id }, { signal })
      },
      content: (header, request, signal) => engine.call(header, 'content', request, { signal }),
      fileHistory: (header, request) => engine.call(header, 'fileHistory', { ...request, session: header.id }),
      search: (header, request) => engine.call(header, 'search', { ...request, session: header.id }),
      find: (header, request, signal) => engine.call(header, 'find', { ...request, session: header.id }, { signal }),
      blame: (header, request, signal) => readBlame(parts, header, request, signal),
      patch: async (header, request, signal) => {
        if (!request.from || !request.to) await unrecorded.record(header.workspace)
        return engine.call(header, 'patch', { ...request, session: header.id }, { signal })
      },
      turnDiff: (header, request, signal) =>
        engine.call(header, 'turnDiff', { ...request, session: header.id }, { signal }),
      quotable: (header, request) => engine.call(header, 'quotable', request),
      bisect: async (header, request) => (await this.bisections.start(header, request)).value,
      bisection: (header, { revision }, signal) => this.bisections.read(header, revision, signal),
      endBisect: (header, { forget }) => this.bisections.end(header, forget),
      plan: async (header, { request }, signal) => present(parts, await makePlan(parts, header, request, signal)),
      stop: async (header, { plan }) => {
        await stopRunning(parts, header, await readPlan(parts, header, plan))
        return null
      },
      // No signal: a closed tab must not interrupt a restore.
      apply: (header, request) => this.#restores.add(this.#applyPreviewed(header, request)),
      promptAttachments: ({ id }, { turn }) => parts.harness.prompts.attachments(id, turn),
      lastCommand: async ({ id }) => this.lastCommands.get(id) ?? null,
      wholeAnswer: (header, { reference }, signal) => this.heldAnswers.read(header, reference, signal),
      mark: async (header, { name }) => {
        const { id: session, parent } = header
        checkName(name)
        await unrecorded.record(header.workspace)
        const request = { session, parent, kind: 'named', name, walk: true } as const
        const { id, at } = await engine.call(header, 'capture', request, { awaitOutcome: true })
        return { point: id, kind: 'named', session, at, name }
      },
      exportRepository: (header, { target, to }) => exportRepository(parts, header, target, to),
      relink: (header, { from }) => relink(parts, header, from),
      status: (header, _request, signal) => readStatus(parts, header, signal),
      doctor: (header, request, signal) => checkHealth(parts, header, this.#shellLacks, request, signal),
      gc: (header, request) => remove(parts, header, 'gc', request),
      delete: (header, request) => deletePoints(parts, header, request),
      deleteStore: (header, request) => deleteStore(parts, header, request),
      exclude: (header, request) => engine.call(header, 'exclude', request),
      lift: (header, request) => engine.call(header, 'lift', request, { awaitOutcome: true }),
      proposedPurge: async ({ id }) => {
        const path = this.proposedPurges.get(id) ?? null
        this.proposedPurges.delete(id)
        return path
      },
      purge: async (header, request) => {
        const removal = await remove(parts, header, 'purge', request)
        if (!request.dryRun && removal.pathCount !== 0) {
          this.heldAnswers.forgetAllIn(header.workspace)
          await this.bisections.forgetAllIn(header.workspace)
        }
        return removal
      },
    }
  }

  header(session: string): Promise<Header> {
    return this.#parts.harness.conversations.header(session)
  }

  /** Waits for the conversation's pending captures. */
  settled(header: Header): Promise<void> {
    return this.#parts.recorders.settled(header)
  }

  restoresEnded(): Promise<void> {
    return this.#restores.settled()
  }

  /** Checks the request, waits for the conversation's pending captures where they matter, and throws refusals. */
  async run<Name extends Endpoint>(
    header: Header,
    name: Name,
    request: Endpoints[Name]['request'],
    signal?: AbortSignal,
  ): Promise<Endpoints[Name]['value']> {
    const checked = checkRequest(name, request)
    if (!NEED_NO_CAPTURES.includes(name)) await this.settled(header)
    return this.#handlers[name](header, checked, signal)
  }

  /** Plans and applies in one go. Nobody has seen the plan, so after a stop it is simply made again. */
  async restore(
    header: Header,
    planRequest: PlanRequest,
    { choose, destination: asked, ...given }: RestoreOptions = {},
  ): Promise<{ applied: Applied; subject: Subject }> {
    const parts = this.#parts
    const { request } = checkRequest('plan', { request: planRequest })
    await this.settled(header)
    const first = await makePlan(parts, header, request)
    const { subject } = present(parts, first)
    const natural: Destination = { kind: subject.point === 'turn' ? 'fork' : 'here' }
    const {
      plan: _id,
      destination,
      ...options
    } = checkRequest('apply', { ...given, plan: first.id, destination: asked ?? natural })
    const chooseNow = async (): Promise<Choice> => {
      const plan = options.stop ? await makePlan(parts, header, request) : first
      const chosen = await choose?.(present(parts, plan))
      if (!chosen) return { ...options, plan }
      return {
        plan: chosen.plan === plan.id ? plan : await readPlan(parts, header, chosen.plan),
        selection: chosen.selection,
      }
    }
    const applying = applyPlan(parts, header, { plan: first, destination, options, choose: chooseNow })
    return { applied: await this.#restores.add(applying), subject }
  }

  /** The number of the latest turn that the user started. */
  async latestPrompt(header: Header): Promise<number> {
    const { turns } = await this.#parts.harness.conversations.read(header.id)
    const latest = turns.findLast(({ origin }) => origin === 'user')
    if (latest) return latest.turn
    throw refuse('nothing-to-retry')
  }

  /** A plan that the user has seen. After a stop, it also takes back what the stopped work wrote until then. */
  async previewedPlan(header: Header, id: string, afterStop?: boolean): Promise<Plan> {
    const seen = { plan: await readPlan(this.#parts, header, id) }
    return present(this.#parts, (afterStop ? await catchUp(this.#parts, header, seen) : seen).plan)
  }

  async #readTimeline(header: Header, request: Endpoints['timeline']['request']): Promise<Timeline> {
    this.#shellLacks = request.shellLacks ?? this.#shellLacks
    await waitFor(this.settled(header), AbortSignal.timeout(TIMELINE_WAIT_MS))
    return readTimeline(this.#parts, header, request.wholeWorkspace)
  }

  async #applyPreviewed(
    header: Header,
    { plan: id, destination, ...options }: Endpoints['apply']['request'],
  ): Promise<Applied> {
    const parts = this.#parts
    const plan = await readPlan(parts, header, id)
    const seen: Choice = { plan, selection: options.selection, resolutions: options.resolutions }
    const choose = async (): Promise<Choice> => (options.stop ? catchUp(parts, header, seen) : seen)
    try {
      return await applyPlan(parts, header, { plan, destination, options, choose })
    } catch (error) {
      throw await withRefreshed(parts, header, seen, error)
    }
  }

  /** The id of the point that a target names. */
  async pointOf(header: Header, target: Target): Promise<string> {
    return (await resolve(this.#parts, await this.#parts.harness.conversations.read(header.id), target)).point
  }

  /** The turn or the step that a target names, to revert or apply. */
  async changeOf(header: Header, target: Target): Promise<{ turn: number; step?: number }> {
    const { turn, step, side = 'before' } = parsePosition(target) ?? {}
    if (turn !== undefined && side === 'before') return { turn, step }
    // A target that names nothing gets the refusal that lists the valid ones.
    await this.pointOf(header, target)
    throw refuse('not-a-change', { target })
  }

  async compareTargets(header: Header, from: Target, to?: Target): Promise<Comparison> {
    const sides = { from: await this.pointOf(header, from), to: to === undefined ? to : await this.pointOf(header, to) }
    return this.run(header, 'compare', sides)
  }

  sessions(header: Header): Promise<SessionRow[]> {
    return listSessions(this.#parts, header)
  }

  /** What the store holds of a conversation. It needs no session log. */
  outline(header: Header): Promise<Outline> {
    return this.#parts.engine.call(header, 'outline', { session: header.id })
  }

  /** Reads or sets the conversation that headless dsh goes on with in a workspace. */
  current(workspace: string, set?: string): Promise<string | null> {
    return this.#parts.engine.call(workspace, 'current', { set })
  }
}
