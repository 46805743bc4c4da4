// A database is several files on disk, and one file wherever a user reads of it.
import type { WirePath } from './files.ts'
import type { StoredPlan } from './plan.ts'

/** For each part of a database, its main file or directory. */
export type MainFiles = ReadonlyMap<string, string>

export function mainFilesOf({
  files,
  units,
}: {
  files: readonly WirePath[]
  units: Readonly<StoredPlan['units']>
}): MainFiles {
  const mains = new Map<string, string>()
  for (const { path: main, files: parts } of units) {
    if (main !== undefined) for (const index of parts) mains.set(files[index]!.path, main)
  }
  return mains
}

/** Lists each database once, under its own name. */
export function databasesAsOne<File extends WirePath>(files: readonly File[], mains: MainFiles): File[] {
  const listed = new Set<string>()
  return files.flatMap((file) => {
    const main = mains.get(file.path)
    if (main === undefined) return [file]
    if (listed.has(main)) return []
    listed.add(main)
    return [file.path === main ? file : { ...file, path: main, pathBytes: undefined }]
  })
}
