// What this dsh has and lacks. An API that is missing, has another shape or throws costs only what needs it.
import type { Context } from '@deepseek-ai/cordis'
import { problem, type Problem } from '../../shared/problem.ts'
import { PACKAGE_NAME, type ShellFeature } from '../../shared/rpc.ts'
import type { Finding } from '../../shared/store.ts'
import { inEnglish } from '../../shared/text/wording.ts'
import { messageOf } from '../support/refusal.ts'

interface Service {
  /** The methods that we call. Where versions of dsh differ, any one list will do. */
  shapes: string[][]
  /** When a missing service counts as a fault. */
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
      ['list', 'kill', 'wait', 'onJobsChanged'],
      ['list', 'kill', 'wait', 'events.subscribe'],
    ],
    expected: 'always',
  },
  shell: {
    shapes: [
      ['resolve', 'start'],
      ['resolve', 'execute'],
    ],
    expected: 'always',
  },
  sandboxPolicy: { shapes: [['resolve']] },
  sessionProjections: { shapes: [['register']], expected: 'with a browser' },
  webServer: { shapes: [['register']] },
  connection: { shapes: [['rpc.handle'], ['fetch.register']] },
  sessionTitle: { shapes: [['get', 'rename']] },
  workspaceRegistry: { shapes: [['list', 'archiveSession']] },
  loader: { shapes: [['entries', 'await']] },
} satisfies Record<string, Service>

type ServiceName = keyof typeof SERVICES
type Feature = ServiceName | 'agent/pre-step' | 'model'

export const finding = (level: Finding['level'], code: string, found: Problem): Finding => ({
  level,
  code,
  message: inEnglish(found),
  problem: found,
})

/** The facts of a sentence on what is lost without a feature. */
const lacking = (feature: Feature | ShellFeature): { feature: string; effect: Problem } => ({
  feature,
  effect: problem(`without ${feature}`, {}),
})

export const shellFinding = (feature: ShellFeature): Finding =>
  finding('warning', 'dsh-feature', problem('shell-lacks', lacking(feature)))

export function hasMethod(service: unknown, path: string): boolean {
  try {
    return typeof path.split('.').reduce((owner, key) => Object(owner)[key], service) === 'function'
  } catch {
    // Cordis throws from getters that need a service which the reader did not inject.
    return false
  }
}

export class Features {
  readonly #failures = new Map<Feature, Problem>()

  constructor(
    private readonly ctx: Context,
    private readonly warn: (message: string) => void,
  ) {}

  /** The service, if it is there and has a shape that we know. */
  service<Name extends ServiceName>(name: Name): (Name extends keyof Context ? Context[Name] : unknown) | undefined {
    const service = this.ctx.get(name as string)
    const fits = SERVICES[name].shapes.some((methods) => methods.every((method) => hasMethod(service, method)))
    return fits ? service : undefined
  }

  /** Runs `setUp` whenever the service is there and fits. What it registers through `ctx` ends with the service. */
  use(name: ServiceName, setUp: (ctx: Context) => unknown): void {
    this.ctx.inject([name], async (ctx) => {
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
    const failure = problem('feature-failed', { ...lacking(feature), cause: messageOf(cause) })
    this.#failures.set(feature, failure)
    this.warn(inEnglish(failure))
  }

  findings(): Finding[] {
    const problems = [...this.#serviceProblems(), ...this.#failures.values()]
    const versions = finding('ok', 'dsh', problem('dsh-tested', {}))
    return [...problems.map((found) => finding('warning', 'dsh-feature', found)), versions]
  }

  #serviceProblems(): Problem[] {
    const connection = this.ctx.get('connection')
    return (Object.keys(SERVICES) as ServiceName[]).flatMap((name) => {
      if (this.service(name)) return []
      if (this.ctx.get(name)) return problem('service-differs', lacking(name))
      const { expected }: Service = SERVICES[name]
      // With `connection.fetch` the browser gets everything below /api.
      const neededByBrowser =
        name === 'webServer' ? !hasMethod(connection, 'fetch.register') : expected === 'with a browser'
      const missing = expected === 'always' || (connection && neededByBrowser)
      return missing ? problem('service-missing', lacking(name)) : []
    })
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
