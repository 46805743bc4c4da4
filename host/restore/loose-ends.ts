// What a restore has left unsettled, as of now.
import type { Restore } from '../../shared/plan.ts'
import type { LooseEnd } from '../../shared/remedies.ts'
import type { Header } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import type { Families } from '../timeline/families.ts'
import type { StoppedJobs } from './stopped-jobs.ts'

export class LooseEnds {
  /**
   * What is known of an install that the engine misjudges, by restore and line. It cannot see one that went outside the
   * project's folder, and takes one that broke off halfway for done.
   */
  readonly #installs = new Map<string, Map<string | undefined, LooseEnd | 'done'>>()

  constructor(
    private readonly engine: Engine,
    private readonly families: Families,
    private readonly jobs: StoppedJobs,
  ) {}

  /** The workspace's latest restore and its loose ends, if it was made in this family, which shares the files. */
  async latest(header: Header): Promise<{ restore?: Restore; looseEnds: LooseEnd[] }> {
    const latest = (await this.families.outline(header, true)).restores.at(-1)
    if (latest?.state !== 'complete') return { looseEnds: [] }
    const restore = (await this.families.outline(header)).restores.find(({ id }) => id === latest.id)
    return { restore, looseEnds: restore ? await this.of(header, restore.id) : [] }
  }

  async of(header: Header, restore: string): Promise<LooseEnd[]> {
    const found: LooseEnd[] = await this.engine.call(header, 'looseEnds', { restore })
    const installs = this.#installs.get(restore)
    const open = found.filter(({ remedy }) => !installs?.has(remedy?.line))
    const broken = [...(installs?.values() ?? [])].filter((install) => install !== 'done')
    return [...broken, ...open, ...this.jobs.looseEnds(restore)]
  }

  async installEnded(header: Header, restore: string, end: LooseEnd, hasSucceeded: boolean): Promise<void> {
    const line = end.remedy?.line
    if (!hasSucceeded && (await this.of(header, restore)).some(({ remedy }) => remedy?.line === line)) return
    const installs = this.#installs.get(restore) ?? new Map()
    this.#installs.set(restore, installs.set(line, hasSucceeded ? 'done' : end))
  }
}
