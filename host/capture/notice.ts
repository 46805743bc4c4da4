import type { Header } from '../harness.ts'
import type { Host } from '../host.ts'
import { PATIENCE_MS } from './leases.ts'
import { count, describeSubject, listed } from '../support/english.ts'

export interface Notice {
  /** For the model. */
  text: string
  /** For the folded row in the chat. */
  summary: string
}

const CHANGES = { modify: 'Content changed', create: 'Now exist', delete: 'No longer exist' } as const

/** What the model must know at the start of a turn, if the files are not what its conversation shows. */
export async function driftNotice(host: Host, header: Header, signal: AbortSignal): Promise<Notice | undefined> {
  const { turns } = await host.harness.conversations.read(header.id)
  const request = { session: header.id, parent: header.parent, lastTurn: turns.at(-1)?.key }
  const options = { timeoutMs: PATIENCE_MS, signal }
  const { paths, restores, unfinished } = await host.engine.call(header.workspace, 'drift', request, options)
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
