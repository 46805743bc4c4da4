import { randomBytes } from 'node:crypto'
import { appendFile, cp } from 'node:fs/promises'
import { join } from 'node:path'
import { execa } from 'execa'
import { writeTree } from '../../e2e/support/tree.ts'

const MIB = 1024 * 1024

/** The plugin's settings in the demo. The limit is low so that the sample has an unprotected file to show. */
export const DEMO_SETTINGS = { maxFileBytes: 2 * MIB }

/** Writes the sample project, as it is before the first turn. */
export async function createSample(dir: string): Promise<void> {
  await cp(join(import.meta.dirname, 'project'), dir, { recursive: true })
  await writeTree(dir, {
    '.gitignore': '.env\ndata/\n',
    '.env': 'PORT=8080\n',
    data: { directory: true },
  })
  await execa(process.execPath, ['tools/draw-logo.js'], { cwd: dir })

  // A repository of its own keeps the enclosing one's ignore rules away. The demo also works without Git.
  const git = execa({ cwd: dir, reject: false, env: { GIT_CONFIG_GLOBAL: '/dev/null' } })
  if ((await git('git', ['init'])).failed) return
  await git('git', ['add', '.'])
  await git('git', ['-c', 'user.name=Demo', '-c', 'user.email=demo@example.com', 'commit', '-m', 'Release 0.3.0'])
}

/** What the user does between two turns: writes a note, and copies in a file that is too large to protect. */
export async function editByHand(dir: string): Promise<void> {
  await appendFile(join(dir, 'NOTES.md'), '- Ask Mei whether 20 a minute is enough for the mobile app.\n')
  await writeTree(dir, { 'data/geoip.mmdb': randomBytes(DEMO_SETTINGS.maxFileBytes + MIB) })
}
