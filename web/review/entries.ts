import { isNotOurs, type Author, type FileState, type LeftPath, type WirePath } from '../../shared/files.ts'
import { pathKey } from '../paths.ts'
import type { ReviewFile } from './props.ts'
import type { LineCounts, SelectionModel } from './selection.ts'

/** In the order of the list: what needs a decision comes first. */
export const GROUP_KINDS = [
  'conflict',
  'agent',
  'command',
  'both',
  'restore',
  'unattributed',
  'claimed',
  'outside',
  'other-chat',
  'unknown',
  'ignored',
  'left',
] as const

export interface Group {
  kind: (typeof GROUP_KINDS)[number]
  /** The command, unless the group stands for several. */
  label?: string
}

export type Status = 'create' | 'modify' | 'delete' | 'rename'

/** One line of the list: a changed file, or both halves of a rename. */
export interface FileEntry {
  kind: 'file'
  key: string
  group: Group
  status: Status
  /** For a rename, the half that is created. */
  file: ReviewFile
  /** The half of a rename that is deleted. */
  source?: ReviewFile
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

const isOurs = ({ kind }: Author): boolean => kind === 'tool' || kind === 'command'

function groupOf(file: ReviewFile, claimed: ReadonlySet<string>): Group {
  if (file.conflict) return { kind: 'conflict' }
  if (claimed.has(pathKey(file))) return { kind: 'claimed' }
  if (file.gitIgnored) return { kind: 'ignored' }
  const has = (kind: Author['kind']): boolean => file.authors.some((author) => author.kind === kind)
  if (file.authors.some(isOurs)) {
    if (file.authors.some(isNotOurs)) return { kind: 'both' }
    // A change during a command may be the user's, so the file goes in the group where they can claim it.
    const command = file.authors.findLast((author) => author.kind === 'command')
    return command ? { kind: 'command', label: command.label } : { kind: 'agent' }
  }
  if (has('unknown')) return { kind: 'unknown' }
  if (file.authors.some((author) => author.kind === 'outside' && !author.session)) return { kind: 'outside' }
  if (has('outside')) return { kind: 'other-chat' }
  return { kind: has('restore') ? 'restore' : 'unattributed' }
}

export function listEntries(
  files: readonly ReviewFile[],
  left: readonly LeftPath[] = [],
  claimed: readonly WirePath[] = [],
): Entry[] {
  const claimedKeys = new Set(claimed.map(pathKey))
  let groups = files.map((file) => groupOf(file, claimedKeys))
  if (new Set(groups.map(({ label }) => label).filter(Boolean)).size > MAX_COMMAND_GROUPS) {
    groups = groups.map(({ kind }) => ({ kind }))
  }

  const entries: Entry[] = []
  files.forEach((file, index) => {
    const group = groups[index]!
    const entry: FileEntry = { kind: 'file', key: pathKey(file), group, status: file.change, file, indexes: [index] }
    const pair = file.renamePair
    // Halves that are treated differently need a line and a tick each.
    if (
      pair === undefined ||
      file.conflict ||
      files[pair]?.selected !== file.selected ||
      groups[pair]?.kind !== group.kind
    ) {
      entries.push(entry)
    } else if (file.change === 'create') {
      entries.push({ ...entry, status: 'rename', source: files[pair], indexes: [index, pair] })
    }
  })
  for (const file of left) entries.push({ kind: 'left', key: `\0\0${pathKey(file)}`, group: { kind: 'left' }, file })
  return entries
}

export const pathsOf = (entry: Entry): WirePath[] =>
  entry.kind === 'file' && entry.source ? [entry.file, entry.source] : [entry.file]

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
  const [added, removed] = entry.file.renameLines ?? [0, 0]
  return entry.source ? { added, removed } : (selection?.lines(entry.indexes[0]) ?? entry.file)
}
