// The engine says which files make up a database. This gives them one name and one line in the list.
import type { LeftPath } from '../../shared/files.ts'
import type { ReviewFile } from './props.ts'

/** `dev.db` for `dev.db-wal`. Any other path is its own main file. */
export const mainFileOf = (path: string): string => path.replace(/(-wal|-shm|-journal|\.wal)$/, '')

/** Leaves out the side files of each database whose main file is listed. */
export function withoutSideFiles(left: readonly LeftPath[]): LeftPath[] {
  const listed = new Set(left.map(({ path }) => path))
  const isSideFile = ({ path }: LeftPath): boolean => mainFileOf(path) !== path && listed.has(mainFileOf(path))
  return left.filter((path) => path.cause !== 'database' || !isSideFile(path))
}

/** One file that stands for all the parts. A database whose side files alone come or go is modified. */
export function databaseFile(path: string, parts: readonly ReviewFile[]): ReviewFile {
  const main = parts.find((part) => part.path === path)
  const first = main ?? parts[0]!
  const isWholeFolder = parts.every((part) => part.change === first.change && part.path.startsWith(`${path}/`))
  return {
    ...first,
    path,
    pathBytes: main?.pathBytes,
    change: main || isWholeFolder ? first.change : 'modify',
    // A database holds the project's data, so it is not folded away with logs and build output.
    gitIgnored: false,
    added: 0,
    removed: 0,
    authors: parts.flatMap(({ authors }) => authors),
    kept: parts.find(({ kept }) => kept)?.kept,
    conflict: parts.find(({ conflict }) => conflict)?.conflict,
  }
}
