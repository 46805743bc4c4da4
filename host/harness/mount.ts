import type { Context } from '@deepseek-ai/cordis'
import { Engine } from '../engine/engine.ts'
import { Host } from '../host.ts'
import { Operations } from '../operations.ts'
import { createService } from '../service.ts'
import type { Settings } from '../settings.ts'
import { visible } from '../words.ts'
import { createForks } from './forks.ts'
import { watchTools, watchTurns } from './hooks.ts'
import { createLauncher } from './launcher.ts'
import { registerProjection } from './log.ts'
import { Sessions } from './sessions.ts'
import { serveLazyFiles, serveRpc } from './web.ts'
import { listWork } from './work.ts'

/** All other services are optional: a missing one switches off only what needs it. */
export const inject = ['agents', 'sessions', 'subprocess']

export function apply(ctx: Context, settings: Settings): void {
  const sessions = new Sessions(ctx)
  const host = new Host(settings, new Engine(settings, createLauncher(ctx, settings)), {
    conversations: sessions,
    forks: createForks(ctx, sessions),
    work: () => listWork(ctx, sessions),
    findings: () => [],
    // dsh shows its own log nowhere by default.
    warn: (message) => console.error(`filesnap: ${visible(message)}`),
  })
  const operations = new Operations(host)
  ctx.effect(() => () => host.close())
  ctx.provide('filesnap', createService(operations))

  watchTurns(ctx, host, sessions)
  watchTools(ctx, host, sessions)
  ctx.inject(['sessionProjections'], registerProjection)
  serveRpc(ctx, (...call) => operations.answer(...call))
  serveLazyFiles(ctx)
}
