// The engine says which files make up a database. This gives them one name and one line in the list.
import type { LeftPath } from '../../shared/files.ts'
import { folderName } from '../paths.ts'
import type { ReviewFile } from './props.ts'

/** `dev.db` for `dev.db-wal`. Any other path is its own main file. */
export const mainFileOf = (path: string): string => path.replace(/(-wal|-shm|-journal|\.wal)$/, '')

/** Leaves out the side files of each database whose main file is listed. */
export function withoutSideFiles(left: readonly LeftPath[]): LeftPath[] {
  const listed = new Set(left.map(({ path }) => path))
  const isSideFile = ({ path }: LeftPath): boolean => mainFileOf(path) !== path && listed.has(mainFileOf(path))
  return left.filter((path) => path.cause !== 'database' || !isSideFile(path))
}

function commonFolder([first = '', ...others]: string[]): string {
  let folder = folderName(first)
  while (!others.every((path) => path.startsWith(folder))) folder = folderName(folder.slice(0, -1))
  return folder.slice(0, -1)
}

/** A database is named after its main file, or after its folder if it has many. One that moves has its new name. */
function nameOf(parts: readonly ReviewFile[]): string {
  const remaining = parts.filter(({ change }) => change !== 'delete')
  const isMoved = parts.some(({ renamePair }) => renamePair !== undefined) && remaining.length > 0
  const names = [...new Set((isMoved ? remaining : parts).map(({ path }) => mainFileOf(path)))]
  return (names.length > 1 && commonFolder(names)) || names[0]!
}

/** One file that stands for all the parts. A database whose side files alone come or go is modified. */
export function databaseFile(parts: readonly ReviewFile[]): ReviewFile {
  const path = nameOf(parts)
  const main = parts.find((part) => part.path === path)
  const first = main ?? parts[0]!
  const isWholeFolder = parts.every((part) => part.change === first.change && part.path.startsWith(`${path}/`))
  return {
    ...first,
    path,
    pathBytes: main?.pathBytes,
    change: main || isWholeFolder ? first.change : 'modify',
    added: 0,
    removed: 0,
    authors: parts.flatMap(({ authors }) => authors),
    kept: parts.find(({ kept }) => kept)?.kept,
    conflict: parts.find(({ conflict }) => conflict)?.conflict,
  }
}
