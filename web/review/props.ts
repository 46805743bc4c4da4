import type { ComponentChildren } from 'preact'
import type { Comparison, FileChange, LeftPath, WirePath } from '../../shared/files.ts'
import type { PlannedFile } from '../../shared/plan.ts'
import type { App } from '../app.ts'
import type { SelectionModel } from './selection.ts'

export type ReviewFile = FileChange & Partial<Pick<PlannedFile, 'selected' | 'kept' | 'exact' | 'conflict'>>

/** Two point ids. A missing side is the workspace now. */
export interface Span {
  from?: string
  to?: string
}

export interface ReviewProps {
  app: App
  session: string
  /** Keep the array's identity while its content is the same. */
  files: readonly ReviewFile[]
  /**
   * The two points that `files` compares. Giving a span adds the tools for reading: blame, Viewed, comments and
   * patches.
   */
  span?: Span | undefined
  /** `files` are only some of those that differ in `span`. */
  isPart?: boolean
  /** Shows what the turn with this key, or one of its steps, changed. */
  onShowTurn?: (key: string, step?: number, session?: string) => void
  /** Which of `files` changed while which background job ran. */
  whileJobs?: Comparison['whileJobs']
  /** Those of `files` whose lines the engine found too costly to compare. */
  rewritten?: readonly ReviewFile[]
  left?: readonly LeftPath[]
  /** How many paths are left in all, when `left` holds only the first ones. */
  leftCount?: number
  /** Names for the two sides, such as "Now" and "After rewind". */
  labels: { before: string; after: string }
  /** The file to show. While the list does not hold it the first file is shown, and `onFocus` is not called. */
  focused: WirePath | undefined
  onFocus: (path: WirePath) => void
  /** A text in lower case. The diff marks the first changed line that has it, and scrolls there. */
  sought?: string | undefined
  /** Adds ticks to files, folders and hunks. The selection must have been made from `files`. */
  selection?: SelectionModel | undefined
  /** The title of the ticked files, where they do not go back. */
  tickedTitle?: string | undefined
  /** The displayed number of the turn with this key, for "as of turn 5". */
  turnNumber?: (key: string) => number | undefined
  /** Buttons for the header of the file on show. */
  actions?: (file: ReviewFile) => ComponentChildren
  /** A place in the caller's menu for the diff's options, which then have no menu of their own. */
  optionsSlot?: HTMLElement | null
  /** Leaves out the file list. */
  bare?: boolean
  /** Shown when there are no files and no left paths. */
  empty: ComponentChildren
}
