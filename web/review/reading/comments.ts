import { computed, signal, type ReadonlySignal } from '@preact/signals'
import type { SessionProps } from '../../app.ts'
import { visibleName } from '../../paths.ts'
import { SavedList } from './saved-list.ts'
import { readingText as text } from './text.ts'

/** One version of a file, whose lines can be commented on. */
export interface Version {
  path: string
  /** The id of the file's bytes. A comment belongs to these bytes, and so never drifts to another line. */
  content: string
  /** The version's name on screen, such as "After turn 3". */
  label: string
}

export interface Comment extends Version {
  /** Lines count from 1. */
  line: number
  quote: string
  note: string
}

const MAX_QUOTE_LENGTH = 300

export const commentKey = ({ path, content, line }: Comment): string => JSON.stringify([path, content, line])

function isComment(value: unknown): value is Comment {
  const { path, content, label, quote, note, line } = Object(value) as Partial<Comment>
  return typeof line === 'number' && [path, content, label, quote, note].every((field) => typeof field === 'string')
}

/** Comments on lines. They are saved as they are typed, until they go to the composer. */
export class Comments {
  /** The comments that are not empty, sorted by file and line. */
  readonly written: ReadonlySignal<Comment[]> = computed(() =>
    this.#list.items.value
      .filter(({ note }) => note.trim())
      .toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line),
  )
  /** The key of the comment whose box is yet to take the focus. */
  readonly opening = signal<string | undefined>(undefined)
  readonly #list: SavedList<Comment>

  constructor(session: string) {
    this.#list = new SavedList(`comments.${session}`, isComment)
  }

  on({ path, content }: Version): Comment[] {
    return this.#list.items.value.filter((comment) => comment.path === path && comment.content === content)
  }

  /** Opens a line's box, and closes those that were left empty. */
  open(version: Version, line: number, lineText: string): void {
    const quote = lineText.length > MAX_QUOTE_LENGTH ? `${lineText.slice(0, MAX_QUOTE_LENGTH)}…` : lineText
    const comment = { ...version, line, quote, note: '' }
    const key = commentKey(comment)
    this.#list.update((comments) => {
      const written = comments.filter(({ note }) => note.trim())
      return written.some((other) => commentKey(other) === key) ? written : [...written, comment]
    })
    this.opening.value = key
  }

  write(comment: Comment, note: string): void {
    this.#list.update((comments) => [...without(comments, [comment]), { ...comment, note }])
  }

  remove(...removed: Comment[]): void {
    this.#list.update((comments) => without(comments, removed))
  }

  /** Removes the written comments and returns them as one prompt. Lines are quoted only from the `quotable` files. */
  takePrompt(quotable: readonly string[]): string {
    const comments = this.written.peek()
    this.remove(...comments)
    const paragraphs = comments.map(({ path, line, label, quote, note }) =>
      [
        `${visibleName(path)}:${line} (${label})`,
        ...(quotable.includes(path) ? [`> ${quote.trim()}`] : []),
        note.trim(),
      ].join('\n'),
    )
    return [text.promptOpening, ...paragraphs].join('\n\n')
  }
}

function without(comments: readonly Comment[], removed: Comment[]): Comment[] {
  const keys = new Set(removed.map(commentKey))
  return comments.filter((comment) => !keys.has(commentKey(comment)))
}

const byFamily = new Map<string, Comments>()

/** A conversation and its forks share their comments, so that a rewind or a redo leaves none behind. */
export function commentsOf({ app, session }: SessionProps): Comments {
  const state = app.timeline(session).state.peek()
  const first = state.status === 'ready' ? state.value.branches[0] : undefined
  const root = first?.parent ?? first?.session ?? session
  if (!byFamily.has(root)) byFamily.set(root, new Comments(root))
  return byFamily.get(root)!
}
