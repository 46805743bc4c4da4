import type { Engine } from '../engine/engine.ts'
import type { Calls } from '../engine/protocol.ts'
import type { Conversations, Header } from '../harness.ts'
import { count, describeSubject, listed } from '../support/english.ts'
import { PATIENCE_MS } from './leases.ts'

export interface Notice {
  /** For the model. */
  text: string
  /** For the folded row in the chat. */
  summary: string
}

const CHANGES = { modify: 'Content changed', create: 'Now exist', delete: 'No longer exist' } as const

/** Tells the model when the files are not what its conversation shows. */
export class Notices {
  readonly #engine: Engine
  readonly #conversations: Conversations

  constructor(engine: Engine, conversations: Conversations) {
    this.#engine = engine
    this.#conversations = conversations
  }

  /** Call it before every step, and for the first before the turn's capture starts. It never rejects. */
  async beforeStep(header: Header, step: number, signal: AbortSignal): Promise<Notice | undefined> {
    if (step > 1) return undefined
    try {
      const { turns } = await this.#conversations.read(header.id)
      const request = { session: header.id, parent: header.parent, lastTurn: turns.at(-1)?.key }
      return describe(await this.#engine.call(header.workspace, 'drift', request, { timeoutMs: PATIENCE_MS, signal }))
    } catch {
      return undefined
    }
  }
}

function describe({ paths, restores, unfinished }: Calls['drift']['value']): Notice | undefined {
  const lines: string[] = []

  if (paths.length > 0) {
    const causes = [...new Set(restores.map(({ subject }) => describeSubject(subject)))]
    const cause = causes.length > 0 ? listed(causes, 5) : 'work in another branch of this conversation'
    lines.push(`Some files are no longer as this conversation shows them, because of ${cause}.`)
    for (const [change, heading] of Object.entries(CHANGES)) {
      const names = paths.filter((path) => path.change === change).map(({ path }) => JSON.stringify(path))
      if (names.length > 0) lines.push(`${heading}: ${listed(names)}.`)
    }
    lines.push('The user chose this. Read these files again before you rely on them, and do not redo work unasked.')
  }
  if (unfinished) {
    const what = `A restore of this workspace (${describeSubject(unfinished.subject)}) did not finish`
    const remedy = '`/rewind recover finish` or `/rewind recover roll-back`'
    lines.push(`${what}, so the files may be a mix of two states. Tell the user, who can run ${remedy}.`)
  }
  if (lines.length === 0) return undefined
  const summary = unfinished ? 'A restore did not finish' : `${count(paths.length, 'file')} changed by a rewind`
  return { text: lines.join('\n'), summary }
}
