import type { Context } from '@deepseek-ai/cordis'
import type { Finding } from '../../shared/store.ts'
import { Engine } from '../engine/engine.ts'
import { Host } from '../host.ts'
import { Operations } from '../entry/operations.ts'
import { createService } from '../entry/service.ts'
import type { Settings } from '../settings.ts'
import { visible } from '../support/english.ts'
import { registerCommands } from './commands.ts'
import { featureFindings, rivals, shellFinding } from './features.ts'
import { createForks } from './forks.ts'
import { isHeadless, serveHeadless } from './headless.ts'
import { watchTools, watchTurns } from './hooks.ts'
import { createLauncher } from './launcher.ts'
import { registerProjection } from './log.ts'
import { leaseSessions } from './session-leases.ts'
import { Sessions } from './sessions.ts'
import { serveLazyFiles, serveRpc } from './web.ts'
import { listWork } from './work.ts'

/** All other services are optional: a missing one switches off only what needs it. */
export const inject = ['agents', 'sessions', 'subprocess']

export function apply(ctx: Context, settings: Settings): void {
  const clashes: Finding[] = []
  const sessions = new Sessions(ctx)
  const host = new Host(settings, new Engine(settings, createLauncher(ctx, settings)), {
    conversations: sessions,
    forks: createForks(ctx, sessions),
    work: () => listWork(ctx, sessions),
    findings: (shellLacks) => [...featureFindings(ctx), ...shellLacks.map(shellFinding), ...clashes],
    // dsh shows its own log nowhere by default.
    warn: (message) => console.error(`filesnap: ${visible(message)}`),
  })
  const operations = new Operations(host)
  ctx.effect(() => () => host.close())

  const clash = (problem: string): void => {
    const message = `${problem} Keep one rewind plugin: \`dsh plugin --profile <profile> remove <package>\` removes the other.`
    clashes.push({ level: 'warning', code: 'other-plugin', message })
    host.harness.warn(message)
  }
  for (const name of rivals(ctx)) clash(`The plugin ${name} is installed too.`)
  ctx.provide('filesnap', createService(operations))
  registerCommands(ctx, operations, (name) => clash(`Another plugin has the /${name} command, so ours is off.`))

  watchTurns(ctx, host, sessions)
  watchTools(ctx, host, sessions)
  ctx.inject(['sessionProjections'], registerProjection)
  serveRpc(ctx, (...call) => operations.answer(...call))
  serveLazyFiles(ctx)
  const headless = isHeadless(ctx)
  leaseSessions(ctx, host, sessions, headless ? 'a headless dsh' : 'dsh web')
  if (headless) serveHeadless(ctx, operations, sessions)
}
