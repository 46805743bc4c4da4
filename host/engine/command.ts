import { join } from 'node:path'
import type { Settings } from '../settings.ts'
import { type Refused, refused } from '../support/refusal.ts'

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
    '--max-repository-bytes': settings.maxRepositoryBytes,
    '--own-data': ownData,
  }).flatMap(([flag, value]) => (value === undefined ? [] : [flag, String(value)]))
  return [settings.command ?? PACKAGED, ...flags, 'serve']
}

export function cannotStart({ command }: Settings, cause: string): Refused {
  return refused(
    'engine-missing',
    command
      ? `The engine "${command}" cannot be started (${cause}). Correct the "command" setting, or remove it to use the packaged engine.`
      : `This package has no working engine for ${PLATFORM} (${cause}). Build it on this machine with \`npm ci && npm pack\`, which needs Rust, or name an engine in the "command" setting.`,
  )
}
