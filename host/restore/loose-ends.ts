// What a restore has left unsettled, as of now.
import type { Restore } from '../../shared/plan.ts'
import type { LooseEnd } from '../../shared/remedies.ts'
import type { Header } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import { landingOf } from '../timeline/on-disk.ts'
import type { StoppedJobs } from './stopped-jobs.ts'

export class LooseEnds {
  readonly #engine: Engine
  readonly #jobs: StoppedJobs
  /** The engine cannot see an install that went outside the project's folder, so these are taken on trust. */
  readonly #installed = new Set<string>()

  constructor(engine: Engine, jobs: StoppedJobs) {
    this.#engine = engine
    this.#jobs = jobs
  }

  /** The workspace's latest restore, if it led to this conversation. A later one has its own loose ends. */
  async latestRestore(header: Header): Promise<Restore | undefined> {
    const request = { session: header.id, parent: header.parent, wholeWorkspace: true }
    const latest = (await this.#engine.call(header, 'outline', request)).restores.at(-1)
    return latest && landingOf(latest) === header.id && latest.state === 'complete' ? latest : undefined
  }

  async of(header: Header, restore: string): Promise<LooseEnd[]> {
    const found: LooseEnd[] = await this.#engine.call(header, 'looseEnds', { restore })
    const open = found.filter(({ remedy }) => !this.#installed.has(`${restore} ${remedy?.line}`))
    return [...open, ...this.#jobs.looseEnds(restore)]
  }

  installed(restore: string, line: string): void {
    this.#installed.add(`${restore} ${line}`)
  }
}
