import type { Context } from '@deepseek-ai/cordis'
import type { Finding } from '../../shared/store.ts'
import type { Launcher } from '../engine/engine.ts'
import type { Headless } from '../entry/headless.ts'
import type { Filesnap } from '../entry/service.ts'
import type { Harness } from '../harness.ts'
import type { Parts } from '../parts.ts'
import type { Settings } from '../settings.ts'
import { visible } from '../support/english.ts'
import { type AnswerComposer, registerCommands } from './commands.ts'
import { featureFindings, rivals, shellFinding } from './features.ts'
import { createForks } from './forks.ts'
import { isHeadless, serveHeadless } from './headless.ts'
import { watchTools, watchTurns } from './hooks.ts'
import { createLauncher } from './launcher.ts'
import { registerProjection } from './log.ts'
import { listRunning } from './running.ts'
import { leaseSessions } from './session-leases.ts'
import { Sessions } from './sessions.ts'
import { type Answer, serveLazyFiles, serveRpc } from './web.ts'

export type { Context }

/** All other services are optional: a missing one switches off only what needs it. */
export const inject = ['agents', 'sessions', 'subprocess']

/** The ways into the host. */
export interface Entries {
  service: Filesnap
  browser: Answer
  composer: AnswerComposer
  headless: Headless
}

export interface Dsh {
  harness: Harness
  launcher: Launcher
  /** Sends dsh's events to the parts, and offers the entries where dsh has a place for them. */
  attach(parts: Parts, entries: Entries): void
}

export function adaptDsh(ctx: Context, settings: Settings): Dsh {
  const clashes: Finding[] = []
  const sessions = new Sessions(ctx)
  const harness: Harness = {
    conversations: sessions,
    forks: createForks(ctx, sessions),
    running: () => listRunning(ctx, sessions),
    findings: (shellLacks) => [...featureFindings(ctx), ...shellLacks.map(shellFinding), ...clashes],
    // dsh shows its own log nowhere by default.
    warn: (message) => console.error(`filesnap: ${visible(message)}`),
  }

  function clash(problem: string): void {
    const message = `${problem} Keep one rewind plugin: \`dsh plugin --profile <profile> remove <package>\` removes the other.`
    clashes.push({ level: 'warning', code: 'other-plugin', message })
    harness.warn(message)
  }

  function attach(parts: Parts, entries: Entries): void {
    for (const name of rivals(ctx)) clash(`The plugin ${name} is installed too.`)
    ctx.provide('filesnap', entries.service)
    registerCommands(ctx, entries.composer, (name) => clash(`Another plugin has the /${name} command, so ours is off.`))

    watchTurns(ctx, parts, sessions)
    watchTools(ctx, parts, sessions)
    ctx.inject(['sessionProjections'], registerProjection)
    serveRpc(ctx, entries.browser)
    serveLazyFiles(ctx)
    const headless = isHeadless(ctx)
    leaseSessions(ctx, parts, sessions, headless ? 'a headless dsh' : 'dsh web')
    if (headless) serveHeadless(ctx, entries.headless, sessions)
  }

  return { harness, launcher: createLauncher(ctx, settings), attach }
}
