// The scratch copy of one search: lays a state out in it, and runs the command there.
import { basename, join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { type BisectRequest, DEFAULT_TIMEOUT_SECONDS } from '../../shared/bisect.ts'
import type { CheckedOut } from '../../shared/wire.ts'
import type { Header, Shell, ShellRun } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import { runRemedy } from '../restore/run-remedy.ts'
import { carryScripts, environmentOf, findBuild, type Manifest, readManifest, relocate } from './project.ts'
import { createScratch } from './scratch.ts'
import { isUnknownCommand, readOutput } from './test-output.ts'
import type { Run } from './verdicts.ts'

/** How a state is tried. */
export interface Method {
  carry: string[]
  /** The files that the tests need by a later path, each with its old path and its new. The oldest move is first. */
  moves?: [string, string][]
  hasAllTests: boolean
  /** Runs first, in a copy without the point's build output. */
  build?: string
}

const MAX_READ_OUTPUT = 4 << 20
/** Such a filter hides the exit code, and the names of the tests. */
const OUTPUT_FILTER = /(?<!\|)\|\s*(tail|head|tee|cat)(\s[^|;&'"()`]*)?$/
const DENIAL = /^.*(read-only file system|operation not permitted|permission denied).*$/gim

export class Copy {
  /** The folder to remove afterwards. */
  scratch: string | undefined
  /** How today's project builds. */
  build: string | undefined
  #folder = ''
  #latest: CheckedOut | undefined
  #manifest: Manifest | undefined
  /** Names the packages that were installed in the copy. It is empty while they are today's. */
  #installed = ''
  /** Even with full access the command writes only to the copy, until it needs some other place than the workspace. */
  #isConfined = true

  constructor(
    private readonly engine: Engine,
    private readonly shell: Shell,
    private readonly header: Header,
    private readonly request: BisectRequest,
    private readonly signal: AbortSignal,
  ) {}

  /** The first state that is laid out is today's. */
  async layOut(point: string | undefined, method: Method): Promise<CheckedOut> {
    const isFirst = !this.#latest
    // Some tools take a project's name from its folder.
    this.#folder = join((this.scratch ??= await createScratch()), basename(this.header.workspace) || 'workspace')
    let laid = await this.#checkOut(point, method)
    if (this.#installed && this.#installed !== this.#packagesOf(laid)) {
      laid = await this.#checkOut(point, method, true)
      this.#installed = ''
    }
    if (isFirst) [this.#manifest, this.build] = [await readManifest(this.#folder), await findBuild(this.#folder)]
    return laid
  }

  /** Call this after `layOut`. Returns the files that it changed. */
  async carryScripts({ carry }: Method): Promise<string[]> {
    const isWanted =
      carry.length > 0 && !carry.includes('!package.json') && /\b(npm|pnpm|yarn|bun)\b/.test(this.request.command)
    return isWanted && this.#manifest ? carryScripts(this.#folder, this.#manifest) : []
  }

  async run(laid: CheckedOut, { build }: Method, show: (text: string) => void): Promise<Run & { denied?: boolean }> {
    const { id: session, workspace } = this.header
    let printed = ''
    const onOutput = (text: string): void => {
      printed = (printed + text).slice(-MAX_READ_OUTPUT)
      show(text)
    }
    const env = environmentOf(workspace, this.#folder, laid.lent)
    const within = async (work: (place: Omit<ShellRun, 'command'>) => ReturnType<Shell['run']>) => {
      const limit = AbortSignal.timeout((this.request.timeout ?? DEFAULT_TIMEOUT_SECONDS) * 1000)
      const signal = AbortSignal.any([this.signal, limit])
      printed = ''
      const exit = await work({ session, folder: this.#folder, env, signal, onOutput }).catch((error: unknown) => {
        if (!limit.aborted) throw error
        return { exitCode: null }
      })
      this.signal.throwIfAborted()
      return { ...exit, cutShort: limit.aborted ? ('timeout' as const) : undefined }
    }
    const execute = async (command: string): ReturnType<typeof within> => {
      const exit = await within((place) => this.shell.run({ ...place, command, isConfined: this.#isConfined }))
      const denials = printed.match(DENIAL) ?? []
      const needsMore = denials.length > 0 && !denials.some((line) => line.includes(workspace))
      if (!('wasConfined' in exit && exit.wasConfined) || exit.exitCode === 0 || !needsMore) return exit
      this.#isConfined = false
      return execute(command)
    }

    if (this.#installed !== this.#packagesOf(laid)) {
      // Whatever a failed install leaves is no point's packages.
      this.#installed = 'incomplete'
      for (const { remedy } of laid.installs) {
        const exit = await within((place) => runRemedy(this.shell, remedy, place, () => {}))
        if (exit.exitCode !== 0) return { ...readOutput(''), ...exit, cutShort: 'install' }
      }
      this.#installed = this.#packagesOf(laid)
    }
    const built = build && (await execute(build))
    if (built && built.exitCode !== 0) return { ...readOutput(''), ...built, cutShort: 'build' }

    const exit = await execute(
      relocate(this.request.command.trim().replace(OUTPUT_FILTER, ''), workspace, this.#folder),
    )
    const text = stripVTControlCharacters(printed)
    return { ...readOutput(text), ...exit, isUnknownCommand: isUnknownCommand(exit.exitCode, text) }
  }

  #packagesOf({ installs }: CheckedOut): string {
    return this.request.install ? installs.map(({ contents }) => contents).join() : ''
  }

  async #checkOut(
    point: string | undefined,
    { carry, moves = [], build }: Method,
    renewsPackages?: boolean,
  ): Promise<CheckedOut> {
    const variation = { carry, moves, isClean: build !== undefined }
    const request = { point, to: this.#folder, after: this.#latest?.token, variation, renewsPackages }
    // The outcome is awaited, so that the engine does not write into a folder that is being removed.
    const options = { signal: this.signal, timeoutMs: Infinity, awaitOutcome: true }
    return (this.#latest = await this.engine.call(this.header, 'checkout', request, options))
  }
}
