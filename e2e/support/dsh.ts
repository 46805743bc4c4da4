import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, rename, writeFile } from 'node:fs/promises'
import { delimiter, dirname, join, resolve } from 'node:path'
import { execa, type ResultPromise } from 'execa'
import pkg from '../../package.json' with { type: 'json' }
import { RPC_CHANNEL } from '../../shared/rpc.ts'
import { type Harness, installedHarness, type Line } from './harness.ts'
import type { ScriptedModel } from './model.ts'
import { until } from './until.ts'

const repository = resolve(import.meta.dirname, '../..')

export type Profile = 'web' | 'headless'

export interface DshConfig {
  /** The plugin's settings. */
  settings?: Record<string, unknown>
  /** More entries for the Cordis patch, such as `{ insert: [{ id, name }] }` or `{ id, disabled: true }`. */
  patch?: object[]
}

export interface DshOptions extends DshConfig {
  /** A version of dsh that `ensureHarness` has installed. */
  version: string
  /** Holds the dsh home and the data directory. */
  root: string
  /** `'real'` uses DEEPSEEK_API_KEY from the environment. */
  model: ScriptedModel | 'real'
  env?: Record<string, string>
  /** Leaves the settings of a reopened home as they are, for a user who may have edited them. */
  keepSettings?: boolean
}

export interface RunResult {
  stdout: string
  stderr: string
  /** Undefined if a signal ended the process. */
  code: number | undefined
}

type Init = Omit<RequestInit, 'headers'> & { headers?: Record<string, string> }

type RpcResult<T> = { ok: true; value: T } | { ok: false; error: { code: string; message: string } }

/** A real dsh in a private home: on loopback, with telemetry off, and blind to the user's own dsh settings. */
export class Dsh {
  readonly root: string
  readonly home: string
  /** Where the plugin keeps its store, unless the settings say otherwise. */
  readonly dataDir: string
  /** All that `dsh web` has printed, across restarts. */
  log = ''
  /** The address that `dsh web` printed. From 0.1.5 it has the token that logs a browser in. */
  loginUrl = ''
  /** The login's cookies. */
  cookies: { name: string; value: string }[] = []
  readonly #options: DshOptions
  readonly #harness: Harness
  #web: ResultPromise | undefined
  #url: string | undefined

  private constructor(options: DshOptions) {
    this.#options = options
    this.#harness = installedHarness(options.version)
    this.root = options.root
    this.home = join(options.root, 'home')
    this.dataDir = join(options.root, 'data', pkg.name)
  }

  /** Prepares the home, or reopens one. Nothing is installed or started yet. */
  static async create(options: DshOptions): Promise<Dsh> {
    const dsh = new Dsh(options)
    await mkdir(dsh.home, { recursive: true })
    if (!options.keepSettings || !existsSync(dsh.settingsFile)) await dsh.configure(options)
    return dsh
  }

  get line(): Line {
    return this.#harness.line
  }

  get model(): ScriptedModel {
    if (this.#options.model === 'real') throw new Error('This dsh uses the real model, which takes no scripts.')
    return this.#options.model
  }

  get url(): string {
    if (!this.#url) throw new Error('dsh web has not been started.')
    return this.#url
  }

  /** The Cordis patch, which holds the plugin's settings. */
  get settingsFile(): string {
    return join(this.home, 'cordis.patch.yml')
  }

  /** The process id of `dsh web`, while it runs. */
  get pid(): number | undefined {
    return this.#web?.pid
  }

  /** Where a profile's plugins are installed. */
  profileDir(profile: Profile): string {
    return join(this.home, 'profiles', profile)
  }

  /** Replaces the patch of both profiles. A running `dsh web` reloads the rows that changed. */
  async configure({ settings, patch = [] }: DshConfig): Promise<void> {
    // Where XDG_DATA_HOME keeps the store private, the plugin's default location gets exercised.
    const defaultIsPrivate = process.platform === 'linux' && this.#options.model !== 'real'
    const config = defaultIsPrivate ? settings : { dataDir: this.dataDir, ...settings }
    // The wheel of 0.1.5 lacks a package of the row that asks the model for titles.
    const repairs = this.line === '0.1.5' ? [{ id: 'session-title-llm', disabled: true }] : []
    const entries = [...(config ? [{ id: 'filesnap', config }] : []), ...repairs, ...patch]
    // In one step: dsh's watcher could read the file while it is empty, and drop the event that follows so soon.
    const draft = join(this.root, 'cordis.patch.draft')
    await writeFile(draft, entries.map(toYaml).join('') || '[]\n')
    await rename(draft, this.settingsFile)
  }

  async install(tarball: string, profile: Profile = 'web'): Promise<void> {
    await this.#managePlugin(profile, 'add', tarball)
  }

  async uninstall(profile: Profile = 'web'): Promise<void> {
    await this.#managePlugin(profile, 'remove', pkg.name)
  }

  /** Runs `dsh <args>` to its end. A failure is a result, not an exception. */
  async run(args: string[], cwd = this.root, timeout = 90_000): Promise<RunResult> {
    const options = { ...this.#spawnOptions(), cwd, timeout }
    const { stdout, stderr, exitCode } = await execa(process.execPath, [this.#harness.bin, ...args], options)
    return { stdout, stderr, code: exitCode }
  }

  /** Runs `dsh --profile headless <args>` in a workspace. */
  headless(workspace: string, ...args: string[]): Promise<RunResult> {
    return this.run(['--profile', 'headless', ...args], workspace)
  }

  /** Starts `dsh web` on a free port, or on its previous one so that open pages reconnect. Rejects if it exits. */
  async start(port = this.#url ? Number(new URL(this.#url).port) : 0): Promise<void> {
    if (this.#web) throw new Error('dsh web is already running.')
    const shellSettings = join(this.home, 'settings.yaml')
    const welcomed = `ui-onboarding:\n  welcomeNoticeVersion: ${this.#harness.welcomeNotice}\n`
    if (!existsSync(shellSettings)) await writeFile(shellSettings, welcomed)
    const args = [this.#harness.bin, 'web', '--no-open', '--host', '127.0.0.1', '--port', String(port)]
    const web = execa(process.execPath, args, { ...this.#spawnOptions(), buffer: false })
    const logStart = this.log.length
    for (const stream of [web.stdout, web.stderr]) stream.on('data', (chunk: Buffer) => (this.log += chunk.toString()))
    this.#web = web
    void web.then(() => (this.#web = undefined))

    this.loginUrl = await until('dsh web to start', () => {
      const output = this.log.slice(logStart)
      if (!this.#web) throw new Error(`dsh web exited while starting:\n${output}`)
      return /dsh web: (http:\/\/\S+)\s/.exec(output)?.[1]
    })
    this.#url = new URL(this.loginUrl).origin
    const login = await fetch(this.loginUrl, { redirect: 'manual' })
    this.cookies = login.headers.getSetCookie().map((line) => {
      const [, name = '', value = ''] = /^([^=]+)=([^;]*)/.exec(line) ?? []
      return { name, value }
    })
  }

  /** Resolves when `dsh web` has ended, for whatever reason. */
  async exited(): Promise<void> {
    await this.#web
  }

  async stop(): Promise<void> {
    this.#web?.kill('SIGTERM')
    await this.exited()
  }

  /** Ends `dsh web` as a crash would, with no chance to clean up. */
  async kill(): Promise<void> {
    this.#web?.kill('SIGKILL')
    await this.exited()
  }

  async restart(): Promise<void> {
    await this.stop()
    await this.start()
  }

  /** Sends a request as a browser that is logged in would. */
  fetch(path: string, init: Init = {}): Promise<Response> {
    const cookie = this.cookies.map(({ name, value }) => `${name}=${value}`).join('; ')
    return fetch(this.url + path, { ...init, headers: { cookie, ...init.headers } })
  }

  /** Calls one of the plugin's endpoints. */
  plugin<T = unknown>(endpoint: string, request: unknown, init?: Init): Promise<T> {
    const path = `${this.line === '0.1.0' ? '' : '/api'}${RPC_CHANNEL}/${endpoint}`
    return this.#call(path, path.replace(/^\/\w+\//, ''), request, init)
  }

  /** Calls the shell's HTTP API by the names of 0.1.0, such as `session.list`, which later lines spell differently. */
  api<T = unknown>(name: string, request: object = {}): Promise<T> {
    if (this.line === '0.1.0' || !name.includes('.')) return this.#call(`/api/${name}`, name, request)
    const method = name.replace('.', '/')
    if (name === 'session.prompt') request = { requestId: randomUUID(), ...request }
    return this.#call(`/api/${method}`, method, { args: name === 'session.list' ? { _request: request } : { request } })
  }

  /** Returns the value, and throws on an RPC error. */
  async #call<T>(path: string, method: string, payload: unknown, init?: Init): Promise<T> {
    const response = await this.fetch(path, {
      ...init,
      method: 'POST',
      headers: { 'content-type': 'application/json', ...init?.headers },
      body: JSON.stringify({ type: 'client-request', rpcId: randomUUID(), method, payload }),
    })
    if (!response.ok) throw new Error(`${method}: HTTP ${response.status} ${await response.text()}`)
    const { result } = (await response.json()) as { result: RpcResult<T> }
    if (!result.ok) throw new Error(`${method}: ${result.error.code}: ${result.error.message}`)
    return result.value
  }

  async #managePlugin(profile: Profile, ...args: string[]): Promise<void> {
    const { code, stdout, stderr } = await this.run(['plugin', '--profile', profile, ...args])
    if (code !== 0) throw new Error(`dsh plugin ${args.join(' ')} failed:\n${stdout}\n${stderr}`)
  }

  #spawnOptions() {
    const { model, env } = this.#options
    // Node warns of NO_COLOR beside the FORCE_COLOR that Playwright sets.
    const theirs = model === 'real' ? /^(DSH_|NO_COLOR$)/ : /^(DSH_|DEEPSEEK_|NO_COLOR$)/
    // The real agent's commands inherit XDG_DATA_HOME, so it is left alone in a user's project.
    const scripted = model !== 'real' && {
      XDG_DATA_HOME: dirname(this.dataDir),
      DEEPSEEK_API_KEY: 'unused',
      DEEPSEEK_BASE_URL: model.url,
      DEEPSEEK_SEARCH_BASE_URL: model.url,
    }
    return {
      cwd: this.root,
      stdin: 'ignore',
      reject: false,
      // dsh allows itself five seconds to shut down.
      forceKillAfterDelay: 10_000,
      extendEnv: false,
      env: {
        ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !theirs.test(name))),
        // `dsh plugin` runs the pnpm on PATH.
        PATH: [join(repository, 'node_modules/.bin'), process.env.PATH].join(delimiter),
        npm_config_update_notifier: 'false',
        DSH_HOME: this.home,
        DSH_AGENTS_HOME: join(this.root, 'agents'),
        DSH_TELEMETRY_DISABLED: '1',
        ...scripted,
        ...env,
      },
    } as const
  }
}

/** In the style of the lines that the plugin advises, so that they can be pasted into the demo's settings. */
function toYaml(entry: object): string {
  const { config, ...rest } = entry as { config?: object }
  const linesOf = (fields: object): string[] =>
    Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : `${key}: ${JSON.stringify(value)}`))
  const settings = linesOf(config ?? {}).map((line) => `  ${line}`)
  const lines = [...linesOf(rest), ...(config ? [settings.length > 0 ? 'config:' : 'config: {}', ...settings] : [])]
  return `- ${lines.join('\n  ')}\n`
}
