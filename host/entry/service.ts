import type { BlamedFile, ExportedPatches, ExportedPoint, Found, Patch } from '../../shared/history.ts'
import type { BisectChoices, Bisection } from '../../shared/bisect.ts'
import type { Comparison } from '../../shared/files.ts'
import type { Applied, ApplyOptions, Destination, Keeping, Plan, PlanRequest, Target } from '../../shared/plan.ts'
import type { LooseEnd, Remedied } from '../../shared/remedies.ts'
import type { Result } from '../../shared/refusal.ts'
import type { Relinked, Status } from '../../shared/store.ts'
import type { Mark, Timeline, Turn } from '../../shared/timeline.ts'
import type { Following } from '../bisect/bisections.ts'
import type { Header } from '../dsh/harness.ts'
import { attempt } from '../support/refusal.ts'
import type { Operations } from '../operations.ts'
import type { RemedyRequest } from '../restore/remedies.ts'
import type { RestoreRequest } from '../restore/restoring.ts'
import { check, Id } from '../support/checking.ts'

/** An agent, or the id of its session. The conversation need not be open. */
export type AgentOrId = { readonly id: string } | string

/** A turn whose files can be rewound. */
export type Point = Turn & { point: string }

export type RewindOptions = Pick<ApplyOptions, 'stop' | 'leaveRunning' | 'withRepository' | 'force'> & RemedyRequest

export interface RetryOptions extends RewindOptions, Keeping, Pick<ApplyOptions, 'note' | 'account'> {}

export interface ApplyTurnOptions extends RewindOptions {
  /** The conversation that has the turn. By default the asking one. */
  from?: string
}

export type BisectOptions = BisectChoices & Following

/** `ctx.filesnap`. No method throws, and a refusal means that nothing changed. */
export interface Filesnap {
  /** Oldest first, the inherited ones included. */
  points(agent: AgentOrId): Promise<Result<Point[]>>
  /** Every turn, named point, rescue and branch. */
  timeline(agent: AgentOrId): Promise<Result<Timeline>>
  /**
   * Plans and applies a rewind. With no destination, a turn forks and any other point restores files only. A step
   * (`'2.3'`) forks if asked to.
   */
  rewind(agent: AgentOrId, target: Target, destination?: Destination, options?: RetryOptions): Promise<Result<Applied>>
  /** Rewinds to before a turn, by default the latest that has a prompt, and sends that prompt again in the fork. */
  retry(agent: AgentOrId, turn?: Target, options?: RetryOptions): Promise<Result<Applied>>
  /** Takes back the latest restore that landed in this conversation. */
  redo(agent: AgentOrId, options?: Omit<RewindOptions, 'withRepository'>): Promise<Result<Applied>>
  /** What the latest restore has left unsettled, as of now. */
  looseEnds(agent: AgentOrId): Promise<Result<LooseEnd[]>>
  /** Runs some of their remedies under the conversation's sandbox, and waits for them. */
  remedy(agent: AgentOrId, choice: RemedyRequest): Promise<Result<Remedied>>
  status(agent: AgentOrId): Promise<Result<Status>>
  /** Says exactly what a restore would do, and changes nothing. */
  plan(agent: AgentOrId, request: PlanRequest): Promise<Result<Plan>>
  /** Only a rewind reads `destination`, which is a fork if left out. */
  apply(
    agent: AgentOrId,
    planId: string,
    destination?: Destination,
    options?: ApplyOptions & RemedyRequest,
  ): Promise<Result<Applied>>
  /** The changes from one target to another, or to the workspace as it is now. */
  compare(agent: AgentOrId, from: Target, to?: Target): Promise<Result<Comparison>>
  /** Takes back a turn or a step (`'7.3'`), and keeps what came later. */
  revert(agent: AgentOrId, turn: Target, options?: RewindOptions): Promise<Result<Applied>>
  /** Merges a turn or a step of any conversation of the workspace into the files. */
  applyTurn(agent: AgentOrId, turn: Target, options?: ApplyTurnOptions): Promise<Result<Applied>>
  /** Finds the turn and the step after which a shell command fails, by running it on copies of past points. */
  bisect(agent: AgentOrId, command: string, options?: BisectOptions): Promise<Result<Bisection>>
  /** The turn of each line of a file, at a target or now. */
  blame(agent: AgentOrId, path: string, at?: Target): Promise<Result<BlamedFile>>
  /** The turns that changed this text, changed a path that holds it, or ran a command that does. */
  find(agent: AgentOrId, text: string, options?: { wholeWorkspace?: boolean }): Promise<Result<Found[]>>
  /** What `compare` lists, for `git apply --3way`. */
  patch(agent: AgentOrId, from: Target, to?: Target): Promise<Result<Patch>>
  /** Writes a point into an empty or missing folder. */
  export(agent: AgentOrId, target: Target, to: string): Promise<Result<ExportedPoint>>
  /** Writes a patch for each turn from `first` to `last` into an empty or missing folder, for `git am --3way`. */
  exportPatches(agent: AgentOrId, first: number, last: number, to: string): Promise<Result<ExportedPatches>>
  /** The same for a list of turns. */
  exportPatches(agent: AgentOrId, turns: readonly number[], to: string): Promise<Result<ExportedPatches>>
  /** Captures a named, pinned point. */
  mark(agent: AgentOrId, name: string): Promise<Result<Mark>>
  /** Writes the copy of the Git repository that a point holds into an empty or missing folder, to fetch from. */
  exportRepository(agent: AgentOrId, target: Target, to: string): Promise<Result<{ path: string }>>
  /** Gives this conversation's workspace the history of the folder that it was moved from. */
  relink(agent: AgentOrId, from: string): Promise<Result<Relinked>>
}

function rewindTo(target: Target, given: RetryOptions | undefined): RestoreRequest {
  const { exact, keepMine, ...options } = given ?? {}
  return { ...options, request: { kind: 'rewind', target, exact, keepMine } }
}

export function createService(operations: Operations): Filesnap {
  const { run } = operations
  const as = <Value>(agent: AgentOrId, action: (header: Header) => Promise<Value>): Promise<Result<Value>> =>
    attempt(async () => {
      const id = check(Id, 'session', typeof agent === 'string' ? agent : agent?.id)
      const header = await operations.header(id)
      await operations.settled(header)
      return action(header)
    })
  const restore = async (header: Header, request: RestoreRequest): Promise<Applied> =>
    (await run(header, 'restore', request)).applied
  const pointOf = async (header: Header, target: Target | undefined): Promise<string | undefined> =>
    target === undefined ? undefined : run(header, 'pointOf', { target })

  return {
    points: (agent) =>
      as(agent, async (header) => {
        const { turns } = await run(header, 'timeline', {})
        return turns.filter((turn): turn is Point => turn.point !== undefined)
      }),
    timeline: (agent) => as(agent, (header) => run(header, 'timeline', {})),
    rewind: (agent, target, destination, given) =>
      as(agent, (header) => restore(header, { ...rewindTo(target, given), destination })),
    retry: (agent, target, given) =>
      as(agent, async (header) =>
        restore(header, { ...rewindTo(target ?? (await run(header, 'latestPrompt', {})), given), retry: true }),
      ),
    redo: (agent, options) => as(agent, (header) => restore(header, { ...options, request: { kind: 'redo' } })),
    looseEnds: (agent) => as(agent, async (header) => (await run(header, 'looseEnds', {})).looseEnds),
    remedy: (agent, choice) => as(agent, (header) => run(header, 'remedyToEnd', choice)),
    status: (agent) => as(agent, (header) => run(header, 'status', {})),
    plan: (agent, request) => as(agent, (header) => run(header, 'plan', { request })),
    apply: (agent, plan, destination = { kind: 'fork' }, options) =>
      as(agent, (header) => run(header, 'applyToEnd', { ...options, plan, destination })),
    compare: (agent, from, to) => as(agent, (header) => run(header, 'compareTargets', { from, to })),
    revert: (agent, target, options) =>
      as(agent, async (header) => {
        const request = { kind: 'revert', ...(await run(header, 'changeOf', { target })) } as const
        return restore(header, { ...options, request })
      }),
    applyTurn: (agent, target, given) =>
      as(agent, async (header) => {
        const { from, ...options } = given ?? {}
        const request = { kind: 'apply', from, ...(await run(header, 'changeOf', { target })) } as const
        return restore(header, { ...options, request })
      }),
    bisect: (agent, command, options) =>
      as(agent, (header) => {
        const { signal, ...rest } = options ?? {}
        return run(header, 'bisectToEnd', { ...rest, command }, signal)
      }),
    blame: (agent, path, at) =>
      as(agent, async (header) => run(header, 'blameFile', { path, at: await pointOf(header, at) })),
    find: (agent, text, options) => as(agent, (header) => run(header, 'find', { ...options, text })),
    patch: (agent, from, to) =>
      as(agent, async (header) =>
        run(header, 'patch', { from: await pointOf(header, from), to: await pointOf(header, to) }),
      ),
    export: (agent, target, to) => as(agent, (header) => run(header, 'export', { target, to })),
    exportPatches: (agent: AgentOrId, first: number | readonly number[], last: number | string, to?: string) =>
      as(agent, (header) =>
        Array.isArray(first)
          ? run(header, 'exportPatches', { turns: first.map((turn) => [turn, turn]), to: last as string })
          : run(header, 'exportPatches', { turns: [[first as number, last as number]], to: to as string }),
      ),
    mark: (agent, name) => as(agent, (header) => run(header, 'mark', { name })),
    exportRepository: (agent, target, to) => as(agent, (header) => run(header, 'exportRepository', { target, to })),
    relink: (agent, from) => as(agent, (header) => run(header, 'relink', { from })),
  }
}
