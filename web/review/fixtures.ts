// Builders for the unit tests.
import type { Author, FileState } from '../../shared/files.ts'
import type { PlannedFile } from '../../shared/plan.ts'
import type { SelectablePlan } from './selection.ts'

export const ABSENT: FileState = { kind: 'absent' }
export const BY_TOOL: Author = { kind: 'tool', session: 's', label: 'edit' }
export const byCommand = (label: string): Author => ({ kind: 'command', session: 's', label })

export const stored = (content: string, mode = 0o644): FileState => ({
  kind: 'file',
  content,
  size: content.length,
  mode,
})

export const planned = (path: string, fields: Partial<PlannedFile> = {}): PlannedFile => ({
  path,
  change: 'modify',
  before: stored(`now ${path}`),
  after: stored(`then ${path}`),
  binary: false,
  added: 2,
  removed: 1,
  authors: [BY_TOOL],
  gitIgnored: false,
  selected: true,
  ...fields,
})

export const planOf = (files: PlannedFile[], fields: Partial<SelectablePlan> = {}): SelectablePlan => ({
  files,
  units: [],
  onlyCopies: [],
  byProducts: [],
  yours: [],
  overlaps: [],
  ...fields,
})

/** The two halves of a rename, for the start of a list. */
export const renamed = (from: string, to: string): [PlannedFile, PlannedFile] => [
  planned(from, { change: 'delete', before: stored('same'), after: ABSENT, added: 0, removed: 5, renamePair: 1 }),
  planned(to, { change: 'create', before: ABSENT, after: stored('same'), added: 5, removed: 0, renamePair: 0 }),
]
