// What the history can tell: who wrote a line, where a text was changed, and a change as a patch.
import type { Author, FileState, WirePath } from './files.ts'
import type { FailedPath } from './plan.ts'

/** The turn that made a change, as the chat shows it. */
export interface OriginTurn {
  /** The asking conversation if the turn is one of its own, or else the one that ran it. */
  session: string
  /** That conversation's title, if it is another one. */
  title?: string
  key: string
  turn: number
  step?: number
  /** The first 200 characters. */
  prompt: string
  /** The start of what the agent said at that step, or last before it. With neither, of its answer. */
  words?: string
}

/** A change that lines of a file go back to. */
export interface Origin {
  author: Author
  at: number
  /** The ids of the points on either side. A missing one is the workspace now. */
  from: string
  to?: string
  /** Missing if the change is not the agent's, or its conversation is gone. */
  turn?: OriginTurn
}

export interface Blame {
  state: FileState
  origins: Origin[]
  /** For each line an index into `origins`, or null if it is older than the history. */
  lines: (number | null)[]
  /** Two versions were too costly to compare, so the later one counts as having written every line. */
  rewritten?: true
}

export interface BlamedLine {
  /** From 1. */
  line: number
  text: string
  /** Missing if the line is older than the history, or not the agent's. */
  turn?: number
  step?: number
  /** The conversation that the turn belongs to, if it is another one. */
  session?: string
  /** An index into `origins`. Missing if the line is older than the history. */
  origin?: number
}

/** A blame with the file's text, for the command and the service. */
export interface BlamedFile {
  path: string
  lines: BlamedLine[]
  origins: Origin[]
  /** As in `Blame`. */
  rewritten?: true
}

/** Where a turn touched a text. There is at most one of each kind for a turn. */
export interface Found {
  /** The turn's key. */
  turn: string
  kind: 'path' | 'text' | 'command'
  path?: string
  excerpt?: string
}

/** For `git apply --3way`. */
export interface Patch {
  base64: string
  /** A renamed file counts once. */
  files: number
  /** How many files are left out for being git-ignored or excluded. */
  withheld: number
  /** It would have been over 16 MiB, so files are missing. */
  isCut: boolean
}

export interface HistoryEndpoints {
  /** `at` is a point id, and by default the workspace now. */
  blame: { request: WirePath & { at?: string }; value: Blame }
  /** The turns that changed this text, changed a path that holds it, or ran a command that does. */
  find: { request: { text: string; wholeWorkspace?: boolean }; value: Found[] }
  /**
   * Two point ids. A missing side is the workspace now. It has a git-ignored file only if `paths` names that very file,
   * and not even then with `isList`, which says that they are a list on show.
   */
  patch: { request: { from?: string; to?: string; paths?: WirePath[]; isList?: boolean }; value: Patch }
  /** What the agent did in the turn with this key, for a prompt. The files in `first` get their room before the others. */
  turnDiff: {
    request: { turn: string; first: WirePath[]; maxBytes: number }
    value: { text: string; omitted: WirePath[] }
  }
  /** Those of the paths whose lines a prompt may quote. */
  quotable: { request: { paths: WirePath[] }; value: WirePath[] }
  /** A typed command's answer with what it quotes, by the reference in dsh's log. Null if it cannot be had as it was. */
  wholeAnswer: { request: { reference: string }; value: string | null }
}

/** A point, written into a folder. */
export interface ExportedPoint {
  path: string
  /** How many files and links. */
  written: number
  failed: FailedPath[]
  /** How many paths the point does not hold, not counting dependencies and excluded ones. */
  unprotected: number
}

export interface ExportedPatches {
  path: string
  /** The names of the patches, in the order in which they apply. */
  files: string[]
  /** How many files that changed during the turns are in no patch: git-ignored, excluded or not the agent's. */
  withheld: number
}
