// The plugin's entry, and the one place that puts its parts together.
import type { Restored } from '../shared/plan.ts'
import { Evictions } from './capture/evictions.ts'
import { UnrecordedTools } from './capture/unrecorded-tools.ts'
import { Leases } from './capture/leases.ts'
import { Notices } from './restore/notice.ts'
import { Recorders } from './capture/recorders.ts'
import { Engine } from './engine/engine.ts'
import { answerComposer } from './entry/commands/composer.ts'
import { Headless } from './entry/headless.ts'
import { Operations } from './operations.ts'
import { answerBrowser } from './entry/rpc.ts'
import { createService, type Filesnap } from './entry/service.ts'
import { adaptDsh, type Context } from './dsh/dsh.ts'
import type { Parts } from './parts.ts'
import type { Settings } from './settings.ts'
import { waitFor } from './support/waiting.ts'
import { Families } from './timeline/families.ts'
import { Revisions } from './timeline/revisions.ts'
import { evict } from './store/storage.ts'

export type * from '../shared/history.ts'
export type * from '../shared/bisect.ts'
export type * from '../shared/files.ts'
export type * from '../shared/plan.ts'
export type * from '../shared/refusal.ts'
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
export { Settings as Config } from './settings.ts'

export function apply(ctx: Context, settings: Settings): void {
  const { harness, launcher, attach } = adaptDsh(ctx, settings)
  const engine = new Engine(settings, launcher)
  const leases = new Leases(engine)
  const unrecorded = new UnrecordedTools(engine)
  const revisions = new Revisions()
  const evictions = new Evictions((header, signal) => evict(parts, header, signal))
  const recorders = new Recorders(engine, leases, unrecorded, evictions, {
    changed: (workspace) => revisions.touch(workspace),
    warn: (message) => harness.warn(message),
    turnStarted: (header, turn) => families.numbers.started(header, turn),
  })
  const notices = new Notices(engine, harness.conversations)
  const families = new Families(engine, harness.conversations)
  const parts: Parts = { settings, harness, engine, leases, unrecorded, recorders, notices, families, revisions }
  const operations = new Operations(parts)

  ctx.effect(() => async () => {
    // A restore is always finished. Captures get the grace period.
    await Promise.all([
      operations.restoresEnded(),
      operations.bisections.close(),
      waitFor(recorders.close(), AbortSignal.timeout(settings.graceMs)),
    ])
    await engine.close()
  })
  attach(parts, {
    service: createService(operations),
    browser: (...request) => answerBrowser(operations, ...request),
    composer: (...request) => answerComposer(operations, ...request),
    headless: new Headless(operations, harness.warn),
  })
}
