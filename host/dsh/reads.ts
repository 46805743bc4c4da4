// dsh lets the model change only files that it has read, and a fork starts with none. So a fork inherits its source's
// reads, and one counts for as long as the file holds the bytes that were read. Like dsh's own record, it is not stored.
import { createHash } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import type { FsTarget } from '@deepseek-ai/dsh-fs'
import type { Session } from '@deepseek-ai/dsh-session'
import type { ToolExecution } from '@deepseek-ai/dsh-tools'
import { FIRST } from './listeners.ts'

const MAX_BYTES = 8 * 1024 ** 2

interface Read {
  targetKey: string
  at: number
  /** The digest is undefined if the file was missing, was too large, or changed again at once. */
  digest: Promise<string | undefined>
  inherited?: boolean
}

const sessionOf = (actor: object | undefined): Session | undefined =>
  (actor as ToolExecution | undefined)?.agent?.session

export class Reads {
  /** Each session's reads, oldest first. */
  readonly #reads = new WeakMap<Session, Read[]>()

  constructor(private readonly ctx: Context) {}

  watch(): void {
    this.ctx.on('fs/observed', (target, observation, actor) => {
      const session = sessionOf(actor)
      if (!session?.header || session.header.origin === 'subagent') return
      const version = observation?.kind === 'present' ? observation.version : undefined
      const digest = version === undefined ? Promise.resolve(undefined) : this.#digestAt(target, version)
      const reads = this.#reads.get(session) ?? []
      reads.push({ targetKey: target.targetKey, at: Date.now(), digest })
      this.#reads.set(session, reads)
    })
    const vouch = async <Intent>(
      target: FsTarget,
      actor: object | undefined,
      next: () => Intent,
    ): Promise<Awaited<Intent>> => {
      // If this fails, dsh asks the model to read the file.
      await this.#vouch(target, actor).catch(() => {})
      return await next()
    }
    this.ctx.on('fs/write-intent', vouch, FIRST)
    this.ctx.on('fs/edit-intent', vouch, FIRST)
  }

  /** Gives `fork` what `source` had read by that time. */
  inherit(source: Session, fork: Session, until: number): void {
    const earlier = this.#reads.get(source)?.filter(({ at }) => at <= until) ?? []
    this.#reads.set(
      fork,
      earlier.map((read) => ({ ...read, inherited: true })),
    )
  }

  async #vouch(target: FsTarget, actor: object | undefined): Promise<void> {
    const session = sessionOf(actor)
    const read = session && this.#reads.get(session)?.findLast(({ targetKey }) => targetKey === target.targetKey)
    const digest = read?.inherited && (await read.digest)
    if (!digest) return
    const version = (await this.ctx.get('fs')?.stat(target))?.version
    if (version === undefined || digest !== (await this.#digestAt(target, version))) return
    this.ctx.emit('fs/observed', target, { kind: 'present', version }, actor)
  }

  async #digestAt(target: FsTarget, version: string): Promise<string | undefined> {
    try {
      const fs = this.ctx.get('fs')
      const bytes = await fs?.readBytes(target, undefined, MAX_BYTES)
      const isThatVersion = (await fs?.stat(target))?.version === version
      return bytes && isThatVersion ? createHash('sha256').update(bytes).digest('base64') : undefined
    } catch {
      return undefined
    }
  }
}
