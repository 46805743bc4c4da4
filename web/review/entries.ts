import type { Author, Comparison, FileState, LeftPath, WirePath } from '../../shared/files.ts'
import { pathKey } from '../paths.ts'
import { databaseFile, withoutSideFiles } from './database.ts'
import type { ReviewFile } from './props.ts'
import type { LineCounts, SelectionModel } from './selection.ts'

/** The groups in the order of the list. Those that need a decision come first. */
const GROUP_KINDS = [
  'plain',
  'conflict',
  'only-copy',
  'agent',
  'command',
  'both',
  'both-unknown',
  'restore',
  'unattributed',
  'claimed',
  'outside',
  'other-chat',
  'job',
  'unknown',
  'ignored',
  'left',
  'vanished',
] as const

export interface Group {
  kind: (typeof GROUP_KINDS)[number]
  /** The command or job, unless the group stands for several. */
  label?: string
}

export type Status = 'create' | 'modify' | 'delete' | 'rename'

/** One line of the list: a changed file, both halves of a rename, or all the files of a database. */
export interface FileEntry {
  kind: 'file'
  key: string
  group: Group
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
  group: Group
  file: LeftPath
}

export type Entry = FileEntry | LeftEntry

/** With more commands than this, a group for each would bury the files. */
const MAX_COMMAND_GROUPS = 6

export const isOurs = ({ kind }: Author): boolean => kind === 'tool' || kind === 'command'

function groupOf(file: ReviewFile, claimed: ReadonlySet<string>, isOnlyCopy: boolean, job: string | undefined): Group {
  if (isOnlyCopy) return { kind: 'only-copy' }
  if (file.conflict) return { kind: 'conflict' }
  if (claimed.has(pathKey(file))) return { kind: 'claimed' }
  if (file.gitIgnored) return { kind: 'ignored' }
  const has = (kind: Author['kind']): boolean => file.authors.some((author) => author.kind === kind)
  if (file.authors.some(isOurs)) {
    if (has('outside')) return { kind: 'both' }
    if (has('unknown')) return { kind: 'both-unknown' }
    // A change during a command may be the user's, so the file goes in the group where they can claim it.
    const command = file.authors.findLast((author) => author.kind === 'command')
    return command ? { kind: 'command', label: command.label } : { kind: 'agent' }
  }
  if (has('unknown')) return job === undefined ? { kind: 'unknown' } : { kind: 'job', label: job }
  if (file.authors.some((author) => author.kind === 'outside' && !author.session)) return { kind: 'outside' }
  if (has('outside')) return { kind: 'other-chat' }
  return { kind: has('restore') ? 'restore' : 'unattributed' }
}

/** The engine lists vanished paths among those that it leaves, although they are no longer on the disk. */
export const isVanished = ({ cause }: LeftPath): boolean => cause === 'vanished'

const NOT_AUTHORS = new Set<Group['kind']>(['ignored', 'left', 'vanished'])
const PLAIN: Group = { kind: 'plain' }

/** An entry's group in a list that is not grouped by author. */
export const plainGroupOf = ({ group }: Entry): Group => (NOT_AUTHORS.has(group.kind) ? group : PLAIN)

export const groupOrder = ({ kind }: Group): number => GROUP_KINDS.indexOf(kind)

/** The job that ran while each file changed, by the file's index. */
export const jobsByFile = (whileJobs: Comparison['whileJobs'] = []): Map<number, string> =>
  new Map(whileJobs.flatMap(({ label, files }) => files.map((index) => [index, label] as const)))

/** `selection` is given for a plan, and knows its units and only copies. */
export function listEntries(
  files: readonly ReviewFile[],
  left: readonly LeftPath[] = [],
  claimed: readonly WirePath[] = [],
  selection?: SelectionModel,
  whileJobs?: Comparison['whileJobs'],
): Entry[] {
  const jobs = jobsByFile(whileJobs)
  const claimedKeys = new Set(claimed.map(pathKey))
  function entryOf(file: ReviewFile, indexes: FileEntry['indexes']): FileEntry {
    const isOnlyCopy = indexes.some((index) => selection?.onlyCopies.has(index))
    const job = indexes.map((index) => jobs.get(index)).find(Boolean)
    const group = groupOf(file, claimedKeys, isOnlyCopy, job)
    return { kind: 'file', key: pathKey(file), group, status: file.change, file, job, indexes }
  }

  const databases = (selection?.units ?? []).filter(({ kind }) => kind === 'database')
  const databaseEntries = databases.map(({ path, files: indexes }): FileEntry => {
    const parts = indexes.map((index) => files[index]!)
    return { ...entryOf(databaseFile(path ?? parts[0]!.path, parts), indexes as FileEntry['indexes']), parts }
  })
  const singles = files.map((file, index) =>
    selection?.unitOf(index)?.kind === 'database' ? undefined : entryOf(file, [index]),
  )
  const entries = [...joinRenames(singles, selection), ...databaseEntries]
  if (new Set(entries.map(({ group }) => group.label).filter(Boolean)).size > MAX_COMMAND_GROUPS) {
    for (const entry of entries) entry.group = { kind: entry.group.kind }
  }

  const leftEntry = (file: LeftPath): Entry => ({
    kind: 'left',
    key: `\0\0${pathKey(file)}`,
    group: { kind: isVanished(file) ? 'vanished' : 'left' },
    file,
  })
  return [...entries, ...withoutSideFiles(left).map(leftEntry)]
}

/** Makes one entry of the halves of each rename. `singles` is in the order of the files. */
function joinRenames(singles: (FileEntry | undefined)[], selection: SelectionModel | undefined): FileEntry[] {
  return singles.flatMap((entry, index): FileEntry | [] => {
    if (!entry) return []
    const other = entry.file.renamePair === undefined ? undefined : singles[entry.file.renamePair]
    if (!other || entry.file.conflict || other.file.conflict) return entry
    const unit = selection?.unitOf(index)
    const isOneMove = unit !== undefined && unit === selection?.unitOf(other.indexes[0])
    const areAlike = entry.file.selected === other.file.selected && entry.group.kind === other.group.kind
    // Halves that a restore treats differently need a line and a tick each.
    if (selection && !isOneMove && !areAlike) return entry
    if (entry.status !== 'create') return []
    // Take the earlier of the two groups, so that a folded group never hides a change to a file that is not
    // git-ignored.
    const group = groupOrder(other.group) < groupOrder(entry.group) ? other.group : entry.group
    return { ...entry, group, status: 'rename', source: other.file, indexes: [index, other.indexes[0]] }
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

/** Whether the author was inferred from a command that ran, so that the user may claim the change. */
export const isClaimable = ({ file }: FileEntry): boolean => file.authors.some(({ kind }) => kind === 'command')

/** The lines that an entry changes, as far as it is ticked. */
export function linesOf(entry: FileEntry, selection?: SelectionModel): LineCounts {
  if (entry.parts) return entry.file
  const [added, removed] = entry.file.renameLines ?? [0, 0]
  return entry.source ? { added, removed } : (selection?.lines(entry.indexes[0]) ?? entry.file)
}
