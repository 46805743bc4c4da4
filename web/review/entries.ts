import type { Author, Comparison, FileState, LeftPath, WirePath } from '../../shared/files.ts'
import { pathKey } from '../paths.ts'
import { databaseFile, withoutSideFiles } from './database.ts'
import type { ReviewFile } from './props.ts'
import type { LineCounts, SelectionModel } from './selection.ts'

/** The groups in the order of the list. A plan's files are `ticked` or `unticked`, and a comparison's are `plain`. */
export const GROUPS = ['plain', 'ticked', 'unticked', 'ignored', 'left', 'vanished'] as const
export type Group = (typeof GROUPS)[number]

/** Who changed a file, or what matters more than that. The most important comes first. */
const BADGES = [
  'conflict',
  'only-copy',
  'agent',
  'command',
  'both',
  'both-unknown',
  'both-chats',
  'restore',
  'none',
  'outside',
  'other-chat',
  'unknown',
  'ignored',
] as const
export type Badge = (typeof BADGES)[number]

export type Status = 'create' | 'modify' | 'delete' | 'rename'

/** One line of the list: a changed file, both halves of a rename, or all the files of a database. */
export interface FileEntry {
  kind: 'file'
  key: string
  badge: Badge
  status: Status
  /** For a rename, the half that is created. For a database, one file that stands for its parts. */
  file: ReviewFile
  /** The half of a rename that is deleted. */
  source?: ReviewFile
  /** The changed files of a database. */
  parts?: ReviewFile[]
  /** The background job that ran while the file changed. */
  job?: string
  /** Indexes into the list of files. The first is that of `file`. */
  indexes: [number, ...number[]]
}

export interface LeftEntry {
  kind: 'left'
  key: string
  file: LeftPath
}

export type Entry = FileEntry | LeftEntry

export const isOurs = ({ kind }: Author): boolean => kind === 'tool' || kind === 'command'

function badgeOf(file: ReviewFile, isOnlyCopy: boolean): Badge {
  if (isOnlyCopy) return 'only-copy'
  if (file.conflict) return 'conflict'
  if (file.gitIgnored) return 'ignored'
  const has = (kind: Author['kind']): boolean => file.authors.some((author) => author.kind === kind)
  const isYours = file.authors.some((author) => author.kind === 'outside' && !author.session)
  if (file.authors.some(isOurs)) {
    if (isYours) return 'both'
    if (has('unknown')) return 'both-unknown'
    if (has('outside')) return 'both-chats'
    return has('command') ? 'command' : 'agent'
  }
  if (has('unknown')) return 'unknown'
  if (isYours) return 'outside'
  if (has('outside')) return 'other-chat'
  return has('restore') ? 'restore' : 'none'
}

/** The engine lists vanished paths among those that it leaves, although they are no longer on the disk. */
export const isVanished = ({ cause }: LeftPath): boolean => cause === 'vanished'

/** In a plan the tick decides the group, so ticking a file moves it. */
export function groupOf(entry: Entry, selection?: SelectionModel): Group {
  if (entry.kind === 'left') return isVanished(entry.file) ? 'vanished' : selection ? 'unticked' : 'left'
  if (selection) return selection.tickOfAll(entry.indexes) === 'off' ? 'unticked' : 'ticked'
  return entry.badge === 'ignored' ? 'ignored' : 'plain'
}

/** `selection` is given for a plan, and knows its units and only copies. */
export function listEntries(
  files: readonly ReviewFile[],
  left: readonly LeftPath[] = [],
  selection?: SelectionModel,
  whileJobs: Comparison['whileJobs'] = [],
): Entry[] {
  const jobs = new Map(whileJobs.flatMap(({ label, files }) => files.map((index) => [index, label] as const)))
  function entryOf(file: ReviewFile, indexes: FileEntry['indexes']): FileEntry {
    const isOnlyCopy = indexes.some((index) => selection?.onlyCopies.has(index))
    const job = indexes.map((index) => jobs.get(index)).find(Boolean)
    return {
      kind: 'file',
      key: pathKey(file),
      badge: badgeOf(file, isOnlyCopy),
      status: file.change,
      file,
      job,
      indexes,
    }
  }

  const databases = (selection?.units ?? []).filter(({ kind }) => kind === 'database')
  const databaseEntries = databases.map(({ path, files: indexes }): FileEntry => {
    const parts = indexes.map((index) => files[index]!)
    return { ...entryOf(databaseFile(path ?? parts[0]!.path, parts), indexes as FileEntry['indexes']), parts }
  })
  const singles = files.map((file, index) =>
    selection?.unitOf(index)?.kind === 'database' ? undefined : entryOf(file, [index]),
  )
  const leftEntry = (file: LeftPath): Entry => ({ kind: 'left', key: `\0\0${pathKey(file)}`, file })
  return [...joinRenames(singles, selection), ...databaseEntries, ...withoutSideFiles(left).map(leftEntry)]
}

/** Makes one entry of the halves of each rename. `singles` is in the order of the files. */
function joinRenames(singles: (FileEntry | undefined)[], selection: SelectionModel | undefined): FileEntry[] {
  return singles.flatMap((entry, index): FileEntry | [] => {
    if (!entry) return []
    const other = entry.file.renamePair === undefined ? undefined : singles[entry.file.renamePair]
    if (!other || entry.file.conflict || other.file.conflict) return entry
    const unit = selection?.unitOf(index)
    const isOneMove = unit !== undefined && unit === selection?.unitOf(other.indexes[0])
    const areAlike = entry.file.selected === other.file.selected && entry.badge === other.badge
    // Halves that a restore treats differently need a line and a tick each.
    if (selection && !isOneMove && !areAlike) return entry
    if (entry.status !== 'create') return []
    // Take the more important badge, so that no fold hides a change to a file that is not git-ignored.
    const badge = BADGES.find((name) => name === entry.badge || name === other.badge)!
    return { ...entry, badge, status: 'rename', source: other.file, indexes: [index, other.indexes[0]] }
  })
}

/** Every path that an entry stands for. */
export function pathsOf(entry: Entry): WirePath[] {
  if (entry.kind === 'left') return [entry.file]
  const others = entry.source ? [entry.source] : (entry.parts ?? [])
  return [entry.file, ...others.filter((other) => pathKey(other) !== entry.key)]
}

export interface Sides {
  before: FileState
  after: FileState
}

export const sidesOf = ({ file, source }: FileEntry, exact = false): Sides => ({
  before: (source ?? file).before,
  after: (exact && file.exact) || file.after,
})

export const contentOf = (state: FileState): string | undefined => (state.kind === 'file' ? state.content : undefined)

/** The lines that an entry changes, as far as it is ticked. */
export function linesOf(entry: FileEntry, selection?: SelectionModel): LineCounts {
  if (entry.parts) return entry.file
  const [added, removed] = entry.file.renameLines ?? [0, 0]
  return entry.source ? { added, removed } : (selection?.lines(entry.indexes[0]) ?? entry.file)
}
