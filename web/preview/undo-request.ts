// The prompt behind "Ask the agent": take back what these turns did, where a merge could not.
import type { PlannedFile, Subject } from '../../shared/plan.ts'
import type { Turn } from '../../shared/timeline.ts'
import type { Host } from '../host.ts'
import { wirePath } from '../paths.ts'
import { unwrap } from '../request.ts'
import { nameSome } from '../text/index.ts'
import { text } from './text.ts'

interface Tools {
  host: Host
  session: string
  signal: AbortSignal
}

/** A prompt has to fit the model's context, and the user has to be able to read it before sending. */
const MAX_DIFF_BYTES = 40_000

/** The turns whose changes the conflicts keep from going back. */
export function turnsBehind(conflicts: readonly PlannedFile[], subject: Subject, turns: readonly Turn[]): Turn[] {
  const keys = new Set(conflicts.flatMap(({ authors }) => authors.map((author) => 'turn' in author && author.turn)))
  const isBehind = ({ key }: Turn): boolean => (subject.kind === 'revert' ? key === subject.key : keys.has(key))
  return turns.filter((turn) => turn.point && turn.end && isBehind(turn))
}

export async function writeUndoRequest(tools: Tools, turns: Turn[], conflicts: PlannedFile[]): Promise<string> {
  const { host, session, signal } = tools
  const room = { first: conflicts.map(wirePath), maxBytes: Math.floor(MAX_DIFF_BYTES / turns.length) }
  const sections = [text.askIntro(nameSome(conflicts))]
  for (const { turn, key } of turns) {
    const diff = unwrap(await host.call('turnDiff', { session, turn: key, ...room }, signal))
    sections.push(text.askTurn(turn))
    if (diff.text) sections.push(fenced(diff.text))
    if (diff.omitted.length > 0) sections.push(text.askOmitted(nameSome(diff.omitted)))
  }
  return sections.join('\n\n')
}

/** Wraps a diff in a code fence that is longer than any run of backticks in it. */
function fenced(diff: string): string {
  const fence = '`'.repeat(Math.max(2, ...(diff.match(/`{3,}/g) ?? []).map(({ length }) => length)) + 1)
  return `${fence}diff\n${diff}${fence}`
}
