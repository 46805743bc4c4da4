import { join } from 'node:path'
import type { Settings } from '../settings.ts'
import { type Refused, refuse } from '../support/refusal.ts'

const PLATFORM = `${process.platform}-${process.arch}`
/** The bundle sits in `lib/`, beside `engine/`. */
const PACKAGED = join(
  import.meta.dirname,
  'engine',
  PLATFORM,
  process.platform === 'win32' ? 'filesnap.exe' : 'filesnap',
)

/** The command line of the resident engine. `ownData` is a directory that it must never capture. */
export function serveCommand(settings: Settings, ownData: string): [string, ...string[]] {
  const flags = Object.entries({
    '--data-dir': settings.dataDir,
    '--max-file-bytes': settings.maxFileBytes,
    '--max-entries': settings.maxEntries,
    '--min-free-bytes': settings.minFreeBytes,
    '--max-store-bytes': settings.maxStoreBytes,
    '--max-age-days': settings.maxAgeDays || undefined,
    '--max-repository-bytes': settings.maxRepositoryBytes,
    '--own-data': ownData,
  }).flatMap(([flag, value]) => (value === undefined ? [] : [flag, String(value)]))
  return [settings.command ?? PACKAGED, ...flags, 'serve']
}

export function cannotStart({ command }: Settings, cause: string): Refused {
  return command
    ? refuse('engine-not-started', { command, cause })
    : refuse('engine-not-packaged', { platform: PLATFORM, cause })
}
