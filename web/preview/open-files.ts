// Files that a plan leaves because a program has them open, and what becomes of them once it is stopped.
import { isNotOurs, type Author, type LeftPath, type WirePath } from '../../shared/files.ts'
import type { StoredPlan } from '../../shared/plan.ts'
import { mainFileOf } from '../review/database.ts'

export interface OpenFiles {
  /** Undefined where the system does not tell. */
  program: string | undefined
  /** A database is named once, by its main file. */
  paths: WirePath[]
}

const isOpen = ({ cause }: LeftPath): boolean => cause === 'open'
const namesOf = (paths: readonly WirePath[]): Set<string> => new Set(paths.map(({ path }) => mainFileOf(path)))

export const hasOpenFiles = ({ left }: StoredPlan): boolean => left.some(isOpen)

export function openFilesByProgram({ left }: StoredPlan): OpenFiles[] {
  const byProgram = Map.groupBy(left.filter(isOpen), ({ by }) => by)
  return [...byProgram].map(([program, paths]) => ({ program, paths: [...namesOf(paths)].map((path) => ({ path })) }))
}

/** A change that the conversation made, or that was made while one of its background jobs ran. */
const isOursOrAJobs = (author: Author): boolean =>
  !isNotOurs(author) || (author.kind === 'unknown' && author.doubt === 'background')

export interface Released {
  /** Indexes of the files that were open, with the rest of their units. */
  files: number[]
  /** Those that belong to databases. `ours`: nobody but the conversation and its jobs changed it. */
  databases: { files: number[]; ours: boolean }[]
}

/** What the `fresh` plan can write that the `earlier` one left because it was open. */
export function releasedFiles(earlier: StoredPlan, fresh: StoredPlan): Released {
  // Closing a database moves its changes from one of its files to another, so they are matched by the main one.
  const names = namesOf(earlier.left.filter(isOpen))
  const wasOpen = (index: number): boolean => names.has(mainFileOf(fresh.files[index]!.path))
  const units = fresh.units.filter(({ files }) => files.some(wasOpen))
  return {
    files: [...fresh.files.keys()].filter(wasOpen).concat(units.flatMap(({ files }) => files)),
    databases: units
      .filter(({ kind }) => kind === 'database')
      .map(({ files }) => ({ files, ours: files.every((index) => fresh.files[index]!.authors.every(isOursOrAJobs)) })),
  }
}
