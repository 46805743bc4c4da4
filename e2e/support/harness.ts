import { join, resolve } from 'node:path'

const repository = resolve(import.meta.dirname, '../..')

/** A version or a dist-tag of dsh to run in place of the pinned one. */
export const otherVersion: string | undefined = process.env.DSH_VERSION || undefined

export const pinnedHarnessDir: string = join(repository, 'e2e/harness')

/** The project in which dsh is installed. */
export const harnessDir: string = otherVersion ? join(repository, '.cache/harness', otherVersion) : pinnedHarnessDir
