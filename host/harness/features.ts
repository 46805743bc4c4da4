// What this dsh has and lacks. An API that is missing, has another shape or throws costs only what needs it.
import type { Context } from '@deepseek-ai/cordis'
import { PACKAGE_NAME, type ShellFeature } from '../../shared/rpc.ts'
import type { Finding } from '../../shared/store.ts'
import { messageOf } from '../support/refusal.ts'
import type { LaterSessionQuery } from './dsh-types.ts'
import { isKnownFormat, knowsSeeds, logFormat, TESTED_FORMAT } from './log-format.ts'

interface Service {
  /** The methods that we call. Where versions of dsh differ, any one list will do. */
  shapes: string[][]
  /** Where it is a fault that the service is missing altogether. */
  expected?: 'always' | 'with a browser'
}

const SERVICES = {
  agents: { shapes: [['get', 'list']], expected: 'always' },
  sessions: { shapes: [['get', 'list', 'flush']], expected: 'always' },
  subprocess: { shapes: [['spawn', 'resolveExecutable']], expected: 'always' },
  sessionQuery: {
    shapes: [
      ['listSessions', 'readSession'],
      ['listSessions', 'observeSession'],
    ],
    expected: 'always',
  },
  commands: { shapes: [['register']], expected: 'always' },
  fs: { shapes: [['processPath']], expected: 'always' },
  jobs: {
    shapes: [
      ['list', 'kill', 'onJobsChanged'],
      ['list', 'kill', 'events.subscribe'],
    ],
    expected: 'always',
  },
  sessionProjections: { shapes: [['register']], expected: 'with a browser' },
  webServer: { shapes: [['register']] },
  connection: { shapes: [['rpc.handle'], ['fetch.register']] },
  sessionTitle: { shapes: [['get', 'rename']] },
  workspaceRegistry: { shapes: [['list', 'archiveSession']] },
  loader: { shapes: [['entries', 'await']] },
} satisfies Record<string, Service>

type ServiceName = keyof typeof SERVICES
type Feature = ServiceName | 'agent/pre-step' | 'tools/execute' | 'notice' | 'model'

const WITHOUT: Record<Feature, string> = {
  agents: 'nothing is captured',
  sessions: 'nothing is captured',
  subprocess: 'the engine cannot start',
  sessionQuery: 'only open conversations can be rewound, and forks that were never opened are not seen',
  commands: '/rewind and /redo cannot be typed in the browser',
  fs: 'edits outside the workspace are not recorded',
  jobs: 'background jobs do not hold back a restore',
  sessionProjections: 'other plugins get no "filesnap" projection',
  webServer: 'the browser may fail to load the timeline and the preview',
  connection: 'the browser cannot reach the plugin',
  sessionTitle: "a fork keeps its source's title",
  workspaceRegistry: 'a fork is not listed under its workspace',
  loader: 'headless commands do not run, and other rewind plugins are not noticed',
  'agent/pre-step': 'turns get no points',
  'tools/execute': 'tools do not wait for captures, and their changes have no author',
  notice: 'the model is not told of a restore',
  model: 'a fork may go on with the model of its last turn',
}
const WITHOUT_IN_SHELL: Record<ShellFeature, string> = {
  conversationEvents: 'the chat has no rewind row above each prompt',
  commandUi: 'a bare /rewind lists the turns and opens no picker',
  navigation: 'a rewind does not open its fork, which is in the sidebar',
  'shell.overlay': 'previews and the store panel cannot open, and only typed commands restore',
  'conversation.view': 'there is no Timeline tab',
  'conversation.chat.node': 'the chat has no rewind row above each prompt',
  'conversation.chat.assistant-actions': 'answers have no rewind button',
  'conversation.session.header.utilities': 'the header has no Redo and no Store',
  'conversation.input.dock': 'there are no banners, and a rewound prompt does not return to the composer',
}

const warning = (code: string, message: string): Finding => ({ level: 'warning', code, message })

export const shellFinding = (feature: ShellFeature): Finding =>
  warning('dsh-feature', `This dsh's web shell has no "${feature}", so ${WITHOUT_IN_SHELL[feature]}.`)

export function hasMethod(service: unknown, path: string): boolean {
  try {
    return typeof path.split('.').reduce((owner, key) => Object(owner)[key], service) === 'function'
  } catch {
    // Cordis throws from getters that need a service which the reader did not inject.
    return false
  }
}

export class Features {
  readonly #ctx: Context
  readonly #warn: (message: string) => void
  readonly #failures = new Map<Feature, string>()

  constructor(ctx: Context, warn: (message: string) => void) {
    this.#ctx = ctx
    this.#warn = warn
  }

  /** The service, if it is there and has a shape that we know. */
  service<Name extends ServiceName>(name: Name): (Name extends keyof Context ? Context[Name] : unknown) | undefined {
    const service = this.#ctx.get(name as string)
    const fits = SERVICES[name].shapes.some((methods) => methods.every((method) => hasMethod(service, method)))
    return fits ? service : undefined
  }

  /** Runs `setUp` whenever the service is there and fits. What it registers through `ctx` ends with the service. */
  use(name: ServiceName, setUp: (ctx: Context) => unknown): void {
    this.#ctx.inject([name], async (ctx) => {
      try {
        if (this.service(name)) await setUp(ctx)
      } catch (error) {
        this.failed(name, error)
      }
    })
  }

  attempt<Value>(feature: Feature, action: () => Value): Value | undefined {
    try {
      return action()
    } catch (error) {
      return this.failed(feature, error)
    }
  }

  /** Warns once, and keeps the warning for the health check. */
  failed(feature: Feature, cause: unknown): undefined {
    if (this.#failures.has(feature)) return
    const message = `"${feature}" failed on this dsh (${messageOf(cause)}), so ${WITHOUT[feature]}.`
    this.#failures.set(feature, message)
    this.#warn(message)
  }

  get canFork(): boolean {
    return knowsSeeds() && hasMethod(this.#ctx.get('agents'), 'create')
  }

  findings(): Finding[] {
    const problems = [...this.#serviceProblems(), ...this.#failures.values()]
    if (!isKnownFormat()) problems.push(`The plugin does not know this dsh's log format, so ${WITHOUT.notice}.`)
    if (!this.canFork) {
      problems.push('The plugin does not know how this dsh forks, so a typed rewind needs --files or --into.')
    }
    return [...problems.map((message) => warning('dsh-feature', message)), this.#versionFinding()]
  }

  #serviceProblems(): string[] {
    const connection = this.#ctx.get('connection')
    return (Object.keys(SERVICES) as ServiceName[]).flatMap((name) => {
      if (this.service(name)) return []
      const effect = WITHOUT[name]
      if (this.#ctx.get(name)) return `This dsh's "${name}" service is not as the plugin knows it, so ${effect}.`
      const { expected }: Service = SERVICES[name]
      // With `connection.fetch` the browser gets everything below /api.
      const neededByBrowser =
        name === 'webServer' ? !hasMethod(connection, 'fetch.register') : expected === 'with a browser'
      const missing = expected === 'always' || (connection && neededByBrowser)
      return missing ? `This dsh has no "${name}" service, so ${effect}.` : []
    })
  }

  #versionFinding(): Finding {
    const query = this.#ctx.get('sessionQuery') as LaterSessionQuery | undefined
    if (logFormat() === TESTED_FORMAT && !query?.observeSession) {
      return { level: 'ok', code: 'dsh', message: 'This is the 0.1.0 line of dsh, which the plugin is tested on.' }
    }
    return warning(
      'dsh-untested',
      'This dsh is newer than 0.1.0. The plugin follows the source of dsh up to 0.2.3, but has not been run on it.',
    )
  }
}

/** Other rewind plugins that are switched on. Two of them would capture, and restore, behind each other's back. */
export function rivals(features: Features): string[] {
  const entries = [...(features.service('loader')?.entries() ?? [])]
  const names = entries
    .filter((entry) => /filesnap|rewind/i.test(entry.options.name) && !entry.disabled)
    .map(({ options }) => options.name)
  // A local file is the user's own code, and is more likely to use the service than to compete with it.
  return names.filter(
    (name) => name !== PACKAGE_NAME && /^(@[\w.-]+\/)?(dsh-filesnap|[\w.-]*rewind[\w.-]*)(\/|$)/i.test(name),
  )
}
