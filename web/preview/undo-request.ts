// The prompt behind "Ask the agent": take back what these turns did, where a merge could not.
import type { FileChange } from '../../shared/files.ts'
import type { PlannedFile, Subject } from '../../shared/plan.ts'
import type { Turn } from '../../shared/timeline.ts'
import type { Host } from '../app.ts'
import { pathKey, visibleName } from '../paths.ts'
import { unwrap } from '../request.ts'
import type { PatchRequest } from '../review/diff/patch.ts'
import { isOurs } from '../review/entries.ts'
import { sizeOf } from '../review/file/contents.ts'
import { ContentReader } from '../review/file/reader.ts'
import { nameSome } from '../text/index.ts'
import { text } from './text.ts'

export type WritePatch = (request: PatchRequest, signal: AbortSignal) => Promise<string | undefined>

interface Tools {
  host: Host
  session: string
  writePatch: WritePatch
  signal: AbortSignal
}

/** A prompt has to fit the model's context, and the user has to be able to read it before sending. */
const MAX_DIFF_LENGTH = 40_000
const MAX_FILES = 50
const MAX_FILE_BYTES = 1024 * 1024

/** The turns whose changes the conflicts keep from going back. */
export function turnsBehind(conflicts: readonly PlannedFile[], subject: Subject, turns: readonly Turn[]): Turn[] {
  const keys = new Set(conflicts.flatMap(({ authors }) => authors.map((author) => 'turn' in author && author.turn)))
  const isBehind = ({ turn, key }: Turn): boolean => (subject.kind === 'revert' ? turn === subject.turn : keys.has(key))
  return turns.filter((turn) => turn.point && turn.end && isBehind(turn))
}

export async function writeUndoRequest(tools: Tools, turns: Turn[], conflicts: PlannedFile[]): Promise<string> {
  const { host, session, signal } = tools
  const conflicting = new Set(conflicts.map(pathKey))
  const conflictsFirst = (file: FileChange): number => (conflicting.has(pathKey(file)) ? 0 : 1)
  const sections = [text.askIntro(nameSome(conflicts))]
  for (const { turn, point, end } of turns) {
    const { files } = unwrap(await host.call('compare', { session, from: point, to: end }, signal))
    const own = files
      .filter(({ authors }) => authors.some(isOurs))
      .sort((a, b) => conflictsFirst(a) - conflictsFirst(b))
    const { diff, omitted } = await writeDiff(tools, own, MAX_DIFF_LENGTH / turns.length)
    sections.push(text.askTurn(turn))
    if (diff) sections.push(fenced(diff))
    if (omitted.length > 0) sections.push(text.askOmitted(nameSome(omitted)))
  }
  return sections.join('\n\n')
}

async function writeDiff(
  tools: Tools,
  files: FileChange[],
  maxLength: number,
): Promise<{ diff: string; omitted: FileChange[] }> {
  const { host, session, writePatch, signal } = tools
  const reader = new ContentReader(host, session)
  async function patchOf({ path, before, after, binary, gitIgnored }: FileChange): Promise<string | undefined> {
    // What Git ignores is often a secret, and the prompt leaves this machine.
    if (binary || gitIgnored || Math.max(sizeOf(before), sizeOf(after)) > MAX_FILE_BYTES) return undefined
    const [old, next] = await Promise.all(
      [before, after].map((side) => (side.kind === 'file' ? reader.read(side, signal) : undefined)),
    )
    return writePatch({ path: visibleName(path), before: old, after: next }, signal)
  }

  let diff = ''
  const omitted: FileChange[] = []
  for (const [index, file] of files.entries()) {
    const patch = index < MAX_FILES ? await patchOf(file) : undefined
    if (patch && diff.length + patch.length <= maxLength) diff += patch
    else omitted.push(file)
  }
  return { diff, omitted }
}

/** The fence is longer than any run of backticks inside. */
function fenced(diff: string): string {
  const fence = '`'.repeat(Math.max(2, ...(diff.match(/`{3,}/g) ?? []).map(({ length }) => length)) + 1)
  return `${fence}diff\n${diff}${fence}`
}
