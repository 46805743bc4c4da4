import type { Context } from '@deepseek-ai/cordis'
import { problem, type Problem } from '../../shared/problem.ts'
import type { Finding } from '../../shared/store.ts'
import type { Settings } from '../settings.ts'
import { Languages } from '../support/languages.ts'
import { messageOf } from '../support/refusal.ts'
import { visible } from '../support/terminal.ts'
import type { Adapters } from './adapters.ts'
import { type AnswerComposer, registerCommands } from './commands.ts'
import { Features, finding, rivals, shellFinding } from './features.ts'
import { createForks } from './forks.ts'
import { deliverHandovers, waitingIn } from './handover.ts'
import type { Harness, Launcher } from './harness.ts'
import { type Headless, isHeadless, serveHeadless } from './headless.ts'
import { watchTurns } from './hooks.ts'
import { Jobs } from './jobs.ts'
import { createLauncher } from './launcher.ts'
import type { Listeners } from './listeners.ts'
import { registerProjection } from './log.ts'
import { createPrompts } from './prompts.ts'
import { Reads } from './reads.ts'
import { listRunning } from './running.ts'
import { leaseSessions } from './session-leases.ts'
import { Sessions } from './sessions.ts'
import { createShell } from './shell.ts'
import { createSidebar } from './sidebar.ts'
import { redirectToCopies } from './subagents.ts'
import { nameForks } from './titles.ts'
import { watchTools } from './tool-hooks.ts'
import { type Answer, serveBrowser } from './web.ts'

export type { Context }

/** All other services are optional: a missing one switches off only what needs it. */
export const inject = ['agents', 'sessions', 'subprocess']

export interface Entries {
  service: Context['filesnap']
  endpoints: string[]
  browser: Answer
  composer: AnswerComposer
  headless: Headless
}

export interface Dsh {
  harness: Harness
  launcher: Launcher
  /** Sends dsh's events to the listeners, and offers the entries where dsh has a place for them. */
  attach(listeners: Listeners, entries: Entries): void
}

export function adaptDsh(ctx: Context, settings: Settings, ignoredSettings: Problem[]): Dsh {
  const setUpFaults: Finding[] = []
  // dsh shows its own log nowhere by default.
  const warn = (message: string): void => console.error(`filesnap: ${visible(message)}`)
  const features = new Features(ctx, warn)
  const sessions = new Sessions(ctx, features)
  const jobs = new Jobs(features)
  const languages = new Languages()
  const adapters: Adapters = { features, sessions, jobs, reads: new Reads(ctx), languages, warn }
  const harness: Harness = {
    conversations: sessions,
    forks: createForks(ctx, adapters),
    sidebar: createSidebar(ctx, features),
    prompts: createPrompts(ctx, sessions),
    shell: createShell(features, sessions),
    languages,
    running: () => listRunning(ctx, features, sessions, jobs),
    blindSpots: ({ leftWorkspace }) => [
      ...(jobs.areVisible ? [] : (['jobs'] as const)),
      ...(leftWorkspace ? (['directory'] as const) : []),
    ],
    findings: (shellLacks) => [...features.findings(), ...shellLacks.map(shellFinding), ...setUpFaults],
    announce: (restored) =>
      void ctx.parallel('filesnap/restored', restored).catch((error: unknown) => {
        const causes = error instanceof AggregateError ? error.errors : [error]
        warn(`A listener of filesnap/restored failed: ${causes.map(messageOf).join('; ')}`)
      }),
    warn,
  }

  /** Warns now, and again in each health check. */
  function report(code: 'setting' | 'other-plugin', fault: Problem): void {
    const found = finding('warning', code, fault)
    setUpFaults.push(found)
    warn(found.message)
  }
  for (const fault of ignoredSettings) report('setting', fault)

  function attach(listeners: Listeners, entries: Entries): void {
    for (const name of rivals(features)) report('other-plugin', problem('rival-plugin', { name }))
    ctx.provide('filesnap', entries.service)
    registerCommands(adapters, entries.composer, (name) => report('other-plugin', problem('command-taken', { name })))

    features.use('sessionProjections', registerProjection)
    serveBrowser(features, entries.endpoints, entries.browser)
    const headless = isHeadless(features)
    if (features.service('agents') && features.service('sessions')) {
      watchTurns(ctx, listeners, adapters)
      deliverHandovers(ctx, ({ id }) =>
        sessions
          .log(id)
          .then(({ header, events }) => waitingIn(header, events))
          .catch((error: unknown) => features.failed('agent/pre-step', error) ?? []),
      )
      watchTools(ctx, listeners.recorders, settings, adapters)
      redirectToCopies(ctx, adapters)
      adapters.reads.watch()
      nameForks(ctx, listeners.families, adapters)
      leaseSessions(ctx, listeners.leases, adapters, headless ? 'a headless dsh' : 'dsh web')
    }
    if (headless) serveHeadless(ctx, entries.headless, sessions)
  }

  return { harness, launcher: createLauncher(ctx, settings), attach }
}
