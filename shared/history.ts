// What the history can tell: who wrote a line, where a text was changed, and a change as a patch.
import type * as wire from './wire.ts'
import type { Patch, TurnDiff, WirePath } from './wire.ts'

export type { ExportedPatches, ExportedPoint, Patch } from './wire.ts'

/** The turn that made a change, as the chat shows it. */
export interface OriginTurn {
  /** The conversation that ran the turn. If the asking conversation has the turn too, it is named instead. */
  session: string
  /** The title of `session`, if that is not the asking conversation. */
  title?: string
  key: string
  turn: number
  step?: number
  /** The first 200 characters of the prompt. */
  prompt: string
  /** The start of what the agent said at that step, or else before it, or else in its final answer. */
  words?: string
}

/** A change that wrote some lines of a file. */
export interface Origin extends Omit<wire.LineOrigin, 'turn' | 'step'> {
  /** The turn is missing if the change is not the agent's, or if its conversation is gone. */
  turn?: OriginTurn
}

export interface Blame extends Omit<wire.Blame, 'origins'> {
  origins: Origin[]
}

export interface BlamedLine {
  /** Lines count from 1. */
  line: number
  text: string
  /** The turn is missing if the line is older than the history, or is not the agent's. */
  turn?: number
  step?: number
  /** The conversation that has the turn, if that is not the asking conversation. */
  session?: string
  /** An index into `origins`. Missing if the line is older than the history. */
  origin?: number
}

/** A blame with the file's text, for the command and the service. */
export interface BlamedFile extends Pick<Blame, 'origins' | 'rewritten'> {
  /** Where the file is, also if it has moved from the path that was asked for. */
  path: string
  lines: BlamedLine[]
}

/** A search gives no more matches than this. */
export const MAX_FOUND = 500

/** One place in the folder's history that has a text. */
export interface Found extends Omit<wire.Match, 'kind' | 'step'> {
  /** A `prompt` may also be what the user said in mid-turn, and a `name` is a point's. */
  kind: wire.Match['kind'] | 'prompt' | 'name'
  /** The conversation of the turn or the named point. */
  session?: string
  /** The turn as the chat shows it. It is missing if the change is not an agent's, or if its conversation is gone. */
  origin?: OriginTurn
  /** The named point's id. */
  point?: string
}

export interface LatestTurns {
  turns: (OriginTurn & { at: number })[]
  hasEarlier: boolean
}

export interface HistoryEndpoints {
  /**
   * Says who wrote each line of a file at the point with the id `at`, or by default in the workspace now. It
   * follows the file from where it was at the point `since`.
   */
  blame: { request: WirePath & { at?: string; since?: string }; value: Blame }
  /** The turns of all the folder's conversations, newest first. */
  latestTurns: { request: { limit: number }; value: LatestTurns }
  /** Where a changed line, a path, a command, a prompt or a point's name has this text, newest first. */
  find: { request: { text: string; wholeWorkspace?: boolean }; value: Found[] }
  /**
   * The patch between two point ids, where a missing side is the workspace now. A git-ignored file is included only if
   * `paths` names that very file. `isList` says that `paths` merely repeats a list on screen, so it includes none.
   */
  patch: { request: { from?: string; to?: string; paths?: WirePath[]; isList?: boolean }; value: Patch }
  /** The agent's changes in the turn with this key, to quote in a prompt. If not all fit, the files in `first` win. */
  turnDiff: { request: { turn: string; first: WirePath[]; maxBytes: number }; value: TurnDiff }
  /** The start of the last thing that the agent said in the turn with this key. */
  lastWords: { request: { turn: string }; value: string | null }
  /** Those of the paths whose lines a prompt may quote. */
  quotable: { request: { paths: WirePath[] }; value: WirePath[] }
  /** The whole answer of a typed command, found by the reference in dsh's log. Null if its quoted text is gone. */
  wholeAnswer: { request: { reference: string }; value: string | null }
}
