// What the history can tell: who wrote a line, where a text was changed, and a change as a patch.
import type * as wire from './wire.ts'
import type { Patch, TurnDiff, TurnMatch as Found, WirePath } from './wire.ts'

export type { ExportedPatches, ExportedPoint, Patch, TurnMatch as Found } from './wire.ts'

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
  path: string
  lines: BlamedLine[]
}

export interface HistoryEndpoints {
  /** Says who wrote each line of a file at the point with the id `at`, or by default in the workspace now. */
  blame: { request: WirePath & { at?: string }; value: Blame }
  /** The turns that changed this text, changed a path that holds it, or ran a command that does. */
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
