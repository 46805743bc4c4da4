// Everything that can be asked of the host. The service, the commands, the browser and headless dsh reach nothing else.
import { resolve } from 'node:path'
import { z } from 'zod'
import { type Bisection, type BisectRequest, MAX_COMMAND_LENGTH, MAX_TIMEOUT_SECONDS } from '../shared/bisect.ts'
import type { Comparison, WirePath } from '../shared/files.ts'
import type { BlamedFile, ExportedPatches, ExportedPoint } from '../shared/history.ts'
import {
  type Applied,
  type Carry,
  forRetry,
  MAX_ACCOUNT_LENGTH,
  MAX_NOTE_LENGTH,
  type Subject,
  type Target,
  type TypedRestore,
} from '../shared/plan.ts'
import type { Remedied } from '../shared/remedies.ts'
import {
  type Endpoint,
  type Endpoints,
  MAX_CONTENT_PAGE,
  MAX_NAME_LENGTH,
  SHELL_FEATURES,
  type ShellFeature,
} from '../shared/rpc.ts'
import { excerpt } from '../shared/text/format.ts'
import type { Timeline } from '../shared/timeline.ts'
import type { Bisections, Following } from './bisect/bisections.ts'
import { findTestCommand } from './bisect/project.ts'
import type { Recorders } from './capture/recorders.ts'
import type { Saves } from './capture/saves.ts'
import type { UnrecordedTools } from './capture/unrecorded-tools.ts'
import type { Harness, Header } from './dsh/harness.ts'
import type { Engine } from './engine/engine.ts'
import type { Outline } from './engine/protocol.ts'
import type { Planner } from './restore/planning.ts'
import type { Remedies, RemedyRequest } from './restore/remedies.ts'
import type { Targets } from './restore/resolving.ts'
import type { Restorer, RestoreRequest } from './restore/restoring.ts'
import { findTurn } from './restore/targets.ts'
import { checkHealth } from './store/health.ts'
import type { SessionRow, Storage } from './store/storage.ts'
import { check, Id } from './support/checking.ts'
import { expandHome, wirePath } from './support/paths.ts'
import { refuse } from './support/refusal.ts'
import { Pending, waitFor } from './support/waiting.ts'
import type { Audience } from './timeline/audience.ts'
import { readBlame, readFileHistory, withText } from './timeline/blame.ts'
import type { Families } from './timeline/families.ts'
import { findInFolder } from './timeline/find.ts'
import { wordsAt } from './timeline/folder.ts'
import { readLatestTurns } from './timeline/latest-turns.ts'
import type { Revisions } from './timeline/revisions.ts'
import { SentTimelines } from './timeline/sent-timelines.ts'
import { PROMPT_LENGTH } from './timeline/subjects.ts'
import type { Timelines } from './timeline/timeline.ts'

/** What the service and the commands may ask, and the browser may not. */
interface HostOnly {
  /** Plans and applies in one go. */
  restore: { request: RestoreRequest; value: { applied: Applied; subject: Subject } }
  /** As `apply` and `remedy`, but these wait for the remedies. */
  applyToEnd: { request: Endpoints['apply']['request'] & RemedyRequest; value: Applied }
  remedyToEnd: { request: RemedyRequest; value: Remedied }
  pointOf: { request: { target: Target }; value: string }
  changeOf: { request: { target: Target }; value: { turn: number; step?: number } }
  /** The number of a whole turn, if that is what the target reads as. */
  turnOf: { request: { target: Target }; value: number | undefined }
  latestPrompt: { request: object; value: number }
  compareTargets: { request: { from: Target; to?: Target; paths?: WirePath[] }; value: Comparison }
  /** `path` is as typed, and `at` is a point id. */
  blameFile: { request: { path: string; at?: string }; value: BlamedFile }
  export: { request: { target: Target; to: string }; value: ExportedPoint }
  /** Of the turns from `first` to `last`, both included. */
  exportPatches: { request: { turns: [first: number, last: number][]; to: string }; value: ExportedPatches }
  bisectToEnd: { request: BisectRequest & Pick<Following, 'onTrial'>; value: Bisection }
  sessions: { request: object; value: SessionRow[] }
  /** What the store holds of a conversation. It needs no session log. */
  outline: { request: object; value: Outline }
  /** Reads or sets the conversation that headless dsh goes on with in the workspace. */
  current: { request: { set?: string }; value: string | null }
}

type Signatures = Endpoints & HostOnly
type OperationName = keyof Signatures

type Work<Request, Value> = (header: Header, request: Request, signal?: AbortSignal) => Promise<Value>

interface Operation<Request, Value> {
  /** Unknown keys are refused: a misspelt `paths` must not overwrite files. */
  request: z.ZodType<Request>
  /** Whether the conversation's pending captures come first. What a page asks for while a turn runs does not wait. */
  waits: boolean
  run(header: Header, request: Request, signal?: AbortSignal): Promise<Value>
}

type Table<Names extends OperationName> = {
  [Name in Names]: Operation<Signatures[Name]['request'], Signatures[Name]['value']>
}

const operation =
  (waits: boolean) =>
  <Shape extends z.ZodRawShape, Value>(
    shape: Shape,
    run: Work<z.infer<z.ZodObject<Shape, z.core.$strict>>, Value>,
  ) => ({ request: z.strictObject(shape), waits, run })
const afterCaptures = operation(true)
const atOnce = operation(false)

/** Checks the request, waits where the table says so, and throws refusals. */
export type Run<Allowed extends OperationName = OperationName> = <Name extends Allowed>(
  header: Header,
  name: Name,
  request: Signatures[Name]['request'],
  signal?: AbortSignal,
) => Promise<Signatures[Name]['value']>

export interface Operations {
  run: Run
  /** The names that the browser may use. */
  endpoints: Endpoint[]
  header(session: string): Promise<Header>
  settled(header: Header): Promise<void>
  restoresEnded(): Promise<void>
}

/** What a conversation's latest typed command has left for the page to follow, or to confirm. */
export interface LatestCommand {
  applied?: TypedRestore
  proposedPurge?: WirePath
}

interface Workers {
  engine: Engine
  harness: Harness
  recorders: Recorders
  saves: Saves
  unrecorded: UnrecordedTools
  families: Families
  revisions: Revisions
  audience: Audience
  timelines: Timelines
  targets: Targets
  planner: Planner
  restorer: Restorer
  remedies: Remedies
  bisections: Bisections
  storage: Storage
  latestCommands: Map<string, LatestCommand>
  heldAnswers: {
    read(run: Run, header: Header, reference: string, signal?: AbortSignal): Promise<string | null>
    forgetAllIn(workspace: string): void
  }
}

/** The timeline shows a capture in progress, so it waits only for one that is nearly done. */
const TIMELINE_WAIT_MS = 300
/** Once an export writes, a refusal must not leave a folder that is still being filled. */
const WRITING = { timeoutMs: Infinity, awaitOutcome: true }
const MAX_PATH = 32_768

const fields = z.strictObject
const index = z.int().nonnegative()
const flag = z.boolean().optional()
const pathFields = {
  path: z.string().min(1).max(MAX_PATH),
  pathBytes: z
    .base64()
    .max(2 * MAX_PATH)
    .optional(),
}
/** The empty path is the workspace. */
const paths = z.array(z.object({ ...pathFields, path: z.string().max(MAX_PATH) })).optional()
const target = z.union([z.number(), z.string().max(256)])
const folder = z.string().min(1).max(MAX_PATH)
const step = index.optional()
const lines = z.tuple([index, index])

const keeping = { exact: flag, keepMine: flag, claim: paths, spareByProducts: flag }
const change = { from: Id.optional(), turn: z.int(), step, paths, spareByProducts: flag }
const planRequest = z
  .discriminatedUnion('kind', [
    fields({ kind: z.literal('rewind'), target, ...keeping, paths, conversationOnly: flag }),
    fields({ kind: z.literal('revert'), ...change, claim: paths }),
    fields({ kind: z.literal('apply'), ...change }),
    fields({ kind: z.literal('switch'), branch: Id, ...keeping }),
    fields({ kind: z.enum(['redo', 'finish', 'roll-back']) }),
  ])
  .refine(
    (request) => !('exact' in request && request.exact && request.keepMine),
    '`exact` and `keepMine` exclude each other',
  )

const destination = z.discriminatedUnion('kind', [
  fields({ kind: z.enum(['fork', 'here']) }),
  fields({ kind: z.literal('into'), session: Id }),
])

const selection = fields({
  include: z.array(index).optional(),
  exclude: z.array(index).optional(),
  exact: z.array(index).optional(),
  hunks: z.array(fields({ file: index, hunks: z.array(z.object({ before: lines, after: lines })) })).optional(),
})

const view = { shellLacks: z.array(z.enum(SHELL_FEATURES)).optional() }

const resolutions = z.array(fields({ file: index, take: z.array(index) }))
/** The engine made these, and checks them. */
const unplaced = z.array(z.custom<Carry['unplaced'][number]>())
const remedyLines = z.array(z.string())
const remedyChoice = { install: flag, realign: flag, remedies: remedyLines.optional() }
const onOutput = z.custom<RemedyRequest['onOutput']>().optional()
const applyOptions = {
  ...remedyChoice,
  selection: selection.optional(),
  resolutions: resolutions.optional(),
  stop: flag,
  leaveRunning: z.union([z.boolean(), z.array(z.string())]).optional(),
  force: flag,
  retry: flag,
  note: z.string().max(MAX_NOTE_LENGTH).optional(),
  account: z.union([z.boolean(), z.string().max(MAX_ACCOUNT_LENGTH)]).optional(),
  withRepository: flag,
}
const picks = fields({
  paths: z.array(z.string()).optional(),
  takes: z.array(fields({ side: z.enum(['mine', 'point']), path: z.string() })),
}).optional()
const expect = z.string().optional()
const bisectFields = {
  command: z
    .string()
    .max(MAX_COMMAND_LENGTH)
    .regex(/\S/)
    .regex(/^[^\0]*$/),
  good: z.union([z.number(), Id]).optional(),
  carry: z
    .array(
      z
        .string()
        .trim()
        .regex(/^[^\0\n]+$/),
    )
    .optional(),
  ownTests: flag,
  install: flag,
  timeout: z.int().min(1).max(MAX_TIMEOUT_SECONDS).optional(),
}

export function createOperations(workers: Workers): Operations {
  const { engine, harness, recorders, saves, unrecorded, families, revisions, audience, timelines } = workers
  const { targets, planner, restorer, remedies, bisections, storage, latestCommands, heldAnswers } = workers
  const sent = new SentTimelines()
  const restores = new Pending()
  /** As the latest page reported it. */
  let shellLacks: ShellFeature[] = []

  async function readTimeline(header: Header, request: Endpoints['timeline']['request']): Promise<Timeline> {
    shellLacks = request.shellLacks ?? shellLacks
    await waitFor(recorders.settled(header), AbortSignal.timeout(TIMELINE_WAIT_MS))
    return timelines.read(header, request.isLatestEnough)
  }

  const forBrowser: Table<Endpoint> = {
    timeline: atOnce({ ...view, follow: flag, isLatestEnough: flag }, async (header, request) => {
      const timeline = await readTimeline(header, request)
      if (timeline.earlierTurns) return timeline
      // Later timelines share parts with this one, and another plugin may change what it is given.
      return request.follow ? { ...timeline, cursor: sent.remember(timeline) } : structuredClone(timeline)
    }),
    timelineUpdate: atOnce({ ...view, after: Id }, async (header, request) =>
      sent.update(request.after, await audience.during(header.id, readTimeline(header, request))),
    ),
    wait: atOnce({ revision: z.string().max(256) }, (header, { revision }, signal) => {
      // A page waits like this for as long as it shows a conversation.
      saves.follow(header)
      return audience.during(header.id, revisions.waitForChange(header, revision, signal), signal)
    }),
    compare: atOnce({ from: Id.optional(), to: Id.optional(), paths }, async (header, request, signal) => {
      if (!request.from || !request.to) await unrecorded.record(header.workspace)
      return engine.call(header, 'compare', { ...request, session: header.id }, { signal })
    }),
    content: atOnce(
      { content: Id, offset: index.optional(), length: index.max(MAX_CONTENT_PAGE).optional() },
      (header, request, signal) => engine.call(header, 'content', request, { signal }),
    ),
    fileHistory: afterCaptures(pathFields, (header, request, signal) =>
      readFileHistory(engine, harness.conversations, header, request, signal),
    ),
    latestTurns: atOnce({ limit: index }, async (header, { limit }) =>
      readLatestTurns(engine, harness.conversations, await harness.conversations.read(header.id), limit),
    ),
    find: afterCaptures({ text: z.string().max(MAX_PATH), wholeWorkspace: flag }, async (header, request, signal) =>
      findInFolder(engine, families, await harness.conversations.read(header.id), request, signal),
    ),
    blame: afterCaptures(
      { ...pathFields, at: Id.optional(), since: Id.optional() },
      async (header, request, signal) => {
        if (!request.at) await unrecorded.record(header.workspace)
        return readBlame(engine, harness.conversations, header, request, signal)
      },
    ),
    patch: afterCaptures(
      { from: Id.optional(), to: Id.optional(), paths, isList: flag },
      async (header, request, signal) => {
        if (!request.from || !request.to) await unrecorded.record(header.workspace)
        return engine.call(header, 'patch', { ...request, session: header.id }, { signal })
      },
    ),
    turnDiff: afterCaptures(
      { turn: Id, first: paths.unwrap(), maxBytes: index.max(MAX_CONTENT_PAGE) },
      (header, request, signal) => engine.call(header, 'turnDiff', { ...request, session: header.id }, { signal }),
    ),
    lastWords: atOnce({ turn: Id }, async ({ id }, request) => {
      const turn = (await harness.conversations.read(id)).turns.find(({ key }) => key === request.turn)
      return (turn && wordsAt(turn)) ?? null
    }),
    quotable: atOnce({ paths: paths.unwrap() }, (header, request) => engine.call(header, 'quotable', request)),
    bisect: afterCaptures(bisectFields, async (header, request) => (await bisections.start(header, request)).value),
    bisection: atOnce({ revision: index.optional() }, (header, { revision }, signal) =>
      bisections.read(header, revision, signal),
    ),
    testCommand: atOnce({}, ({ workspace }) => findTestCommand(workspace)),
    endBisect: atOnce({ forget: flag }, (header, { forget }) => bisections.end(header, forget)),
    plan: afterCaptures({ request: planRequest }, async (header, { request }, signal) =>
      planner.present(await planner.make(header, request, signal)),
    ),
    carry: atOnce({ from: Id, to: Id, selection, resolutions, unplaced }, (header, request, signal) =>
      engine.call(header, 'carry', request, { signal }),
    ),
    // No signal: a closed tab must not interrupt a restore.
    apply: afterCaptures({ plan: Id, destination, ...applyOptions }, (header, request) =>
      restores.add(restorer.applyPreviewed(header, request)),
    ),
    account: afterCaptures({ plan: Id }, (header, { plan }) => restorer.account(header, plan)),
    looseEnds: atOnce({}, (header) => remedies.read(header)),
    remedy: afterCaptures({ remedies: remedyLines }, (header, request) =>
      remedies.start(header, request).then(() => null),
    ),
    cancelRemedies: atOnce({}, ({ workspace }) => remedies.cancel(workspace).then(() => null)),
    promptAttachments: afterCaptures({ turn: Id }, ({ id }, { turn }) => harness.prompts.attachments(id, turn)),
    lastCommand: atOnce({}, async ({ id }) => latestCommands.get(id)?.applied ?? null),
    proposedPurge: atOnce({}, async ({ id }) => {
      const path = latestCommands.get(id)?.proposedPurge ?? null
      if (path) latestCommands.delete(id)
      return path
    }),
    wholeAnswer: atOnce({ reference: z.base64url() }, (header, { reference }, signal) =>
      heldAnswers.read(run, header, reference, signal),
    ),
    mark: afterCaptures({ name: z.string().trim().min(1).max(MAX_NAME_LENGTH) }, async (header, { name }) => {
      const { id: session, parent } = header
      await targets.checkName(header, name)
      await unrecorded.record(header.workspace)
      const request = { session, parent, kind: 'named', name, walk: true } as const
      const { id, at } = await engine.call(header, 'capture', request, { awaitOutcome: true })
      await engine.call(header, 'holdRepository', { point: id }).catch(() => {})
      return { point: id, kind: 'named', session, at, name }
    }),
    exportRepository: afterCaptures({ target, to: folder }, async (header, { target, to }) => {
      const request = { point: await targets.pointOf(header, target), to: expandHome(to) }
      return engine.call(header, 'exportRepository', request, { awaitOutcome: true })
    }),
    relink: afterCaptures({ from: folder }, async (header, request) => {
      const from = resolve(header.workspace, expandHome(request.from))
      const relinked = await engine.call(header, 'relink', { from }, { awaitOutcome: true })
      for (const changed of [from, header.workspace]) revisions.touch(changed)
      return relinked
    }),
    status: afterCaptures({ maxPoints: index.optional() }, (header, { maxPoints }, signal) =>
      storage.status(header, signal, maxPoints),
    ),
    doctor: afterCaptures({ verify: flag, repair: flag }, (header, request, signal) =>
      checkHealth(engine, harness, header, shellLacks, request, signal).finally(() => {
        if (request.repair) families.forgetRegistered()
      }),
    ),
    gc: afterCaptures({ all: flag, olderHalf: flag, dryRun: flag }, (header, request) =>
      storage.remove(header, 'gc', request),
    ),
    delete: afterCaptures({ target: Id, others: z.array(Id).optional(), dryRun: flag }, (header, request) =>
      storage.deletePoints(header, request),
    ),
    deleteStore: afterCaptures({ store: folder, dryRun: flag }, (header, request) =>
      storage.deleteStore(header, request),
    ),
    exclude: afterCaptures(pathFields, (header, request) => engine.call(header, 'exclude', request)),
    lift: afterCaptures(pathFields, (header, request) => engine.call(header, 'lift', request, { awaitOutcome: true })),
    purge: afterCaptures({ ...pathFields, dryRun: flag }, async (header, request) => {
      const removal = await storage.remove(header, 'purge', request)
      if (!request.dryRun && removal.pathCount !== 0) {
        heldAnswers.forgetAllIn(header.workspace)
        remedies.forgetOutput(header.workspace)
        await bisections.forgetAllIn(header.workspace)
      }
      return removal
    }),
  }

  const hostOnly: Table<keyof HostOnly> = {
    restore: afterCaptures(
      { ...applyOptions, request: planRequest, destination: destination.optional(), expect, picks, onOutput },
      (header, { request, ...options }) =>
        restores.add(
          restorer.planAndApply(header, { ...options, request: options.retry ? forRetry(request) : request }),
        ),
    ),
    applyToEnd: afterCaptures({ plan: Id, destination, ...applyOptions, onOutput }, async (header, request) =>
      restorer.withRemedied(header, await restores.add(restorer.applyPreviewed(header, request))),
    ),
    remedyToEnd: afterCaptures({ ...remedyChoice, onOutput }, async (header, request) =>
      remedies.outcome(header, await remedies.start(header, request)),
    ),
    pointOf: afterCaptures({ target }, (header, { target }) => targets.pointOf(header, target)),
    changeOf: afterCaptures({ target }, (header, { target }) => targets.changeOf(header, target)),
    turnOf: atOnce({ target }, async (header, { target }) => {
      const position = await targets.positionOf(header, target)
      return position?.side ? undefined : position?.turn
    }),
    latestPrompt: afterCaptures({}, (header) => targets.latestPrompt(header)),
    compareTargets: afterCaptures({ from: target, to: target.optional(), paths }, async (header, { from, to, paths }) =>
      run(header, 'compare', {
        paths,
        from: await targets.pointOf(header, from),
        to: to === undefined ? to : await targets.pointOf(header, to),
      }),
    ),
    blameFile: afterCaptures({ path: pathFields.path, at: Id.optional() }, async (header, request, signal) => {
      const path = wirePath(header.workspace, request.path)
      return withText(engine, header, await run(header, 'blame', { ...request, path }, signal))
    }),
    export: afterCaptures({ target, to: folder }, async (header, { target, to }, signal) => {
      const request = { point: await targets.pointOf(header, target), to: expandHome(to) }
      return engine.call(header, 'export', request, { ...WRITING, signal })
    }),
    exportPatches: afterCaptures(
      { turns: z.array(z.tuple([z.number(), z.number()])).min(1), to: folder },
      async (header, { turns: ranges, to: path }, signal) => {
        const self = await harness.conversations.read(header.id)
        for (const [first, last] of ranges) {
          if (findTurn(self, first).turn > findTurn(self, last).turn) throw refuse('turns-reversed', { first, last })
        }
        const chosen = self.turns.filter(({ turn }) => ranges.some(([first, last]) => first <= turn && turn <= last))
        // This refuses a turn without a point, and says why it has none.
        for (const { turn } of chosen) await targets.pointOf(header, turn)
        const titled = self.turns.map(({ key, prompt }) => ({ key, subject: excerpt(prompt, PROMPT_LENGTH) }))
        const turns = titled.filter(({ key }) => chosen.some((turn) => turn.key === key))
        const request = { session: header.id, turns, others: titled, to: expandHome(path) }
        return engine.call(header, 'exportPatches', request, { ...WRITING, signal })
      },
    ),
    bisectToEnd: afterCaptures(
      { ...bisectFields, onTrial: z.custom<Following['onTrial']>().optional() },
      (header, { onTrial, ...request }, signal) => bisections.complete(header, request, { onTrial, signal }),
    ),
    sessions: atOnce({}, (header) => storage.sessions(header)),
    outline: atOnce({}, (header) => engine.call(header, 'outline', { session: header.id })),
    current: atOnce({ set: Id.optional() }, ({ workspace }, request) => engine.call(workspace, 'current', request)),
  }

  const table: Table<OperationName> = { ...forBrowser, ...hostOnly }
  const run: Run = async (header, name, request, signal) => {
    const row = table[name]
    const checked = check(row.request, 'request', request)
    if (row.waits) await recorders.settled(header)
    return row.run(header, checked, signal)
  }
  return {
    run,
    endpoints: Object.keys(forBrowser) as Endpoint[],
    header: (session) => harness.conversations.header(session),
    settled: (header) => recorders.settled(header),
    restoresEnded: () => restores.settled(),
  }
}
