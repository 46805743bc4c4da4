// Files that a plan leaves because a program has them open.
import type { LeftPath, WirePath } from '../../shared/files.ts'
import type { StoredPlan } from '../../shared/plan.ts'
import { mainFileOf } from '../review/database.ts'

export interface OpenFiles {
  /** The program that has the files open, if the system tells. */
  program: string | undefined
  /** The open files. A database is listed once, by its main file. */
  paths: WirePath[]
}

const isOpen = ({ cause }: LeftPath): boolean => cause === 'open'
const namesOf = (paths: readonly WirePath[]): Set<string> => new Set(paths.map(({ path }) => mainFileOf(path)))

export const hasOpenFiles = ({ left }: StoredPlan): boolean => left.some(isOpen)

export function openFilesByProgram({ left }: StoredPlan): OpenFiles[] {
  const byProgram = Map.groupBy(left.filter(isOpen), ({ by }) => by)
  return [...byProgram].map(([program, paths]) => ({ program, paths: [...namesOf(paths)].map((path) => ({ path })) }))
}
