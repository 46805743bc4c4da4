// The plugin's entry, and the one place that puts its parts together.
import type { Restored } from '../shared/plan.ts'
import { Bisections } from './bisect/bisections.ts'
import { Evictions } from './capture/evictions.ts'
import { Leases } from './capture/leases.ts'
import { Recorders } from './capture/recorders.ts'
import { Saves } from './capture/saves.ts'
import { UnrecordedTools } from './capture/unrecorded-tools.ts'
import { adaptDsh, type Context } from './dsh/dsh.ts'
import type { Listeners } from './dsh/listeners.ts'
import { Engine } from './engine/engine.ts'
import { createComposer } from './entry/commands/composer.ts'
import { HeldAnswers } from './entry/commands/held-answers.ts'
import { createHeadless } from './entry/headless.ts'
import { answerBrowser } from './entry/rpc.ts'
import { createService, type Filesnap } from './entry/service.ts'
import { createOperations, type LatestCommand } from './operations.ts'
import { EarlierAttempts } from './restore/earlier-attempts.ts'
import { Landings } from './restore/landing.ts'
import { LooseEnds } from './restore/loose-ends.ts'
import { Notices } from './restore/notice.ts'
import { Planner } from './restore/planning.ts'
import { Remedies } from './restore/remedies.ts'
import { Targets } from './restore/resolving.ts'
import { Restorer } from './restore/restoring.ts'
import { RunningWork } from './restore/running.ts'
import { StoppedJobs } from './restore/stopped-jobs.ts'
import { type Config, readSettings } from './settings.ts'
import { Storage } from './store/storage.ts'
import { waitFor } from './support/waiting.ts'
import { Audience } from './timeline/audience.ts'
import { Families } from './timeline/families.ts'
import { isDisplaced } from './timeline/on-disk.ts'
import { Revisions } from './timeline/revisions.ts'
import { Timelines } from './timeline/timeline.ts'

export type * from '../shared/history.ts'
export type * from '../shared/bisect.ts'
export type * from '../shared/files.ts'
export type * from '../shared/plan.ts'
export type * from '../shared/refusal.ts'
export type * from '../shared/remedies.ts'
export type * from '../shared/store.ts'
export type * from '../shared/timeline.ts'
export type {
  AgentOrId,
  ApplyTurnOptions,
  BisectOptions,
  Filesnap,
  Point,
  RetryOptions,
  RewindOptions,
} from './entry/service.ts'

declare module '@deepseek-ai/cordis' {
  interface Context {
    filesnap: Filesnap
  }
  interface Events {
    /** After each rewind, revert, switch, redo and recovery in this process, once its files are written. */
    'filesnap/restored'(restored: Restored): void
  }
}

export const name = 'filesnap'
export { inject } from './dsh/dsh.ts'
export { Config } from './settings.ts'

export function apply(ctx: Context, config: Config): void {
  const { settings, ignored } = readSettings(config)
  const { harness, launcher, attach } = adaptDsh(ctx, settings, ignored)
  const engine = new Engine(settings, launcher)
  const leases = new Leases(engine)
  const unrecorded = new UnrecordedTools(engine)
  const { conversations, languages } = harness
  const revisions = new Revisions(engine, leases)
  const families = new Families(engine, conversations)
  const storage = new Storage(engine, harness, families, leases)
  const evictions = new Evictions(async (header, signal) => {
    if (settings.maxStoreBytes ?? settings.maxAgeDays) await storage.evict(header, signal)
    if (!settings.maxStoreBytes) await storage.warnIfLarge(header, signal)
  })
  const saves = new Saves(engine, settings.captureSaves)
  const recorders = new Recorders(engine, leases, unrecorded, evictions, {
    changed: (workspace) => revisions.touch(workspace),
    warn: (message) => harness.warn(message),
    turnStarted: (header, turn) => families.numbers.started(header, turn),
    turnEnded: (header) => saves.follow(header),
  })
  const jobs = new StoppedJobs(harness)
  const looseEnds = new LooseEnds(engine, families, jobs)
  const notices = new Notices(engine, conversations, looseEnds, jobs)
  const timelines = new Timelines(engine, conversations, families, recorders, revisions)
  const targets = new Targets(engine, conversations, families, recorders)
  const planner = new Planner(engine, harness, families, targets, leases, unrecorded)
  const landings = new Landings(engine, harness, families)
  const audience = new Audience()
  const attempts = new EarlierAttempts(engine, harness, families, leases, audience)
  const runningWork = new RunningWork(engine, harness, leases, recorders, jobs)
  const remedies = new Remedies({ engine, looseEnds, jobs }, harness, leases, recorders, revisions)
  const steps = { planner, landings, attempts, runningWork, remedies }
  const restorer = new Restorer(engine, harness, steps, recorders, leases, unrecorded, revisions)
  const bisections = new Bisections({ engine, families, recorders, targets }, harness, unrecorded, revisions)
  const heldAnswers = new HeldAnswers(engine)
  const latestCommands = new Map<string, LatestCommand>()
  const operations = createOperations({
    engine,
    harness,
    recorders,
    saves,
    unrecorded,
    families,
    revisions,
    audience,
    timelines,
    targets,
    planner,
    restorer,
    remedies,
    bisections,
    storage,
    latestCommands,
    heldAnswers,
  })

  ctx.effect(() => async () => {
    audience.close()
    // A restore is always finished. Captures get the grace period.
    await Promise.all([
      operations.restoresEnded().then(() => remedies.close()),
      bisections.close(),
      waitFor(recorders.close(), AbortSignal.timeout(settings.graceMs)),
    ])
    await engine.close()
  })
  const listeners: Listeners = {
    recorders,
    leases,
    notices,
    families,
    revisions,
    attempts,
    isDisplaced: (header) => isDisplaced(engine, conversations, families, header),
  }
  attach(listeners, {
    service: createService(operations),
    endpoints: operations.endpoints,
    browser: (...request) => answerBrowser(operations, languages, ...request),
    composer: createComposer(operations, languages, heldAnswers, latestCommands),
    headless: createHeadless(operations, harness.warn),
  })
}
