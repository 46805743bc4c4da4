// The folders in which past points are tried out. Each is named after its process, so that a later one can clear it away.
import { createHash } from 'node:crypto'
import { chmod, lstat, mkdtemp, readdir, realpath, rm } from 'node:fs/promises'
import { hostname, tmpdir } from 'node:os'
import { join } from 'node:path'

/** Machines and containers may share a temporary directory, and cannot see each other's processes. */
const PREFIX = `filesnap-bisect-${createHash('sha256').update(hostname()).digest('hex').slice(0, 8)}-`

/** Makes a folder that only this user can enter. Its path has no links, as the sandbox requires. */
export const createScratch = async (): Promise<string> =>
  realpath(await mkdtemp(join(tmpdir(), `${PREFIX}${process.pid}-`)))

/** Removal follows no link. */
export async function removeScratch(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 })
  await remove().catch(() => makeWritable(folder).then(remove))
}

async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700)
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name))
  }
}

/** Removes what a killed dsh left behind. */
export async function sweepScratch(): Promise<void> {
  const names = await readdir(tmpdir()).catch(() => [])
  for (const name of names.filter((name) => name.startsWith(PREFIX))) {
    const folder = join(tmpdir(), name)
    const stats = await lstat(folder).catch(() => undefined)
    const isOurs = stats?.isDirectory() && stats.uid === (process.getuid?.() ?? stats.uid)
    if (isOurs && hasEnded(Number.parseInt(name.slice(PREFIX.length)))) await removeScratch(folder)
  }
}

function hasEnded(pid: number): boolean {
  try {
    // Signal 0 only asks whether the process exists.
    process.kill(pid, 0)
    return false
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH'
  }
}
