// Everything that can be asked of the host. The service, the commands, the browser and headless dsh reach nothing else.
import type { Comparison } from '../../shared/files.ts'
import type { Applied, Plan, PlanRequest, Subject, Target } from '../../shared/plan.ts'
import type { Endpoint, Endpoints, ShellFeature } from '../../shared/rpc.ts'
import type { StoredTimeline } from '../engine/protocol.ts'
import type { Header } from '../harness.ts'
import type { Parts } from '../parts.ts'
import { makePlan, present, readPlan, resolve } from '../restore/planning.ts'
import { applyPlan, requireQuiet, stopWork } from '../restore/restoring.ts'
import { checkName } from '../restore/targets.ts'
import { Pending, waitFor } from '../support/waiting.ts'
import { checkHealth, deletePoints, listSessions, readStatus, type SessionRow } from '../timeline/storage.ts'
import { readTimeline, waitForChange } from '../timeline/timeline.ts'
import { checkRequest } from './requests.ts'

/** The timeline shows a capture in progress, so it waits only for one that is nearly done. */
const TIMELINE_WAIT_MS = 300
/** The browser asks for these while a turn runs. */
const NEED_NO_CAPTURES: Endpoint[] = ['timeline', 'wait', 'content', 'lastCommand', 'compare']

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
  readonly #parts: Parts
  readonly #handlers: Handlers
  readonly #restores = new Pending()
  /** As the latest page reported it. */
  #shellLacks: ShellFeature[] = []

  constructor(parts: Parts) {
    const { engine, recorders } = parts
    this.#parts = parts
    this.#handlers = {
      timeline: async (header, { shellLacks }) => {
        this.#shellLacks = shellLacks ?? this.#shellLacks
        await waitFor(recorders.settled(header), AbortSignal.timeout(TIMELINE_WAIT_MS))
        return readTimeline(parts, header)
      },
      wait: (header, { revision }, signal) => waitForChange(parts, header, revision, signal),
      compare: ({ id, workspace }, request, signal) =>
        engine.call(workspace, 'compare', { ...request, session: id }, { signal }),
      content: ({ workspace }, request, signal) => engine.call(workspace, 'content', request, { signal }),
      fileHistory: ({ id, workspace }, request) => engine.call(workspace, 'fileHistory', { ...request, session: id }),
      search: ({ id, workspace }, request) => engine.call(workspace, 'search', { ...request, session: id }),
      plan: (header, { request }, signal) => makePlan(parts, header, request, signal),
      stop: async (header, { plan }) => {
        await requireQuiet(parts, header, await readPlan(parts, header, plan), true)
        return null
      },
      // No signal: a closed tab must not interrupt a restore.
      apply: (header, { plan, destination, ...options }) =>
        this.#restores.add(applyPlan(parts, header, plan, destination, options)),
      lastCommand: async ({ id }) => this.lastCommands.get(id) ?? null,
      mark: async (header, { name }) => {
        checkName(name)
        const { id, session, at } = await recorders.of(header).mark(name)
        return { point: id, kind: 'named', session, at, name }
      },
      status: (header, _request, signal) => readStatus(parts, header, signal),
      doctor: (header, { verify }, signal) => checkHealth(parts, header, this.#shellLacks, verify, signal),
      gc: ({ workspace }, request) => engine.call(workspace, 'gc', request),
      delete: (header, { target, dryRun }) => deletePoints(parts, header, target, dryRun),
      purge: ({ workspace }, request) => engine.call(workspace, 'purge', request),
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

  /** What is stopped may write until it ends, so with `stop` the plan is made again afterwards. */
  async planQuietly(header: Header, request: PlanRequest, stop = false): Promise<Plan> {
    const plan = await this.run(header, 'plan', { request })
    if (!stop || plan.running.length === 0) return plan
    await stopWork(this.#parts, plan.running)
    return this.run(header, 'plan', { request })
  }

  async storedPlan(header: Header, id: string): Promise<Plan> {
    return present(await readPlan(this.#parts, header, id), [])
  }

  async subjectOf(header: Header, target: Target): Promise<Subject> {
    return (await resolve(this.#parts, await this.#parts.harness.conversations.read(header.id), target)).subject
  }

  async compareTargets(header: Header, from: Target, to?: Target): Promise<Comparison> {
    const self = await this.#parts.harness.conversations.read(header.id)
    const pointOf = async (target: Target): Promise<string> => (await resolve(this.#parts, self, target)).point
    return this.run(header, 'compare', { from: await pointOf(from), to: to === undefined ? to : await pointOf(to) })
  }

  sessions(header: Header): Promise<SessionRow[]> {
    return listSessions(this.#parts, header)
  }

  /** What the store holds of a conversation. It needs no session log. */
  outline({ id, workspace }: Header): Promise<StoredTimeline> {
    return this.#parts.engine.call(workspace, 'timeline', { session: id })
  }

  /** Reads or sets the conversation that headless dsh goes on with in a workspace. */
  current(workspace: string, set?: string): Promise<string | null> {
    return this.#parts.engine.call(workspace, 'current', { set })
  }
}
