// Git and SQLite in a test's workspace.
import { cpSync, renameSync } from 'node:fs'
import { cp, mkdtemp, readdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { execa } from 'execa'
import { USER_CACHE } from './harness.ts'

/** A copy where the agent's commands can see it. It is replaced in one step, since another worker may be running it. */
export const SQLITE_WRITER = join(USER_CACHE, 'sqlite-writer.mjs')
cpSync(join(import.meta.dirname, 'sqlite-writer.js'), `${SQLITE_WRITER}.${process.pid}`)
renameSync(`${SQLITE_WRITER}.${process.pid}`, SQLITE_WRITER)

/** Git that can commit, whatever this machine's settings are. */
export const GIT = 'git -c user.name=Test -c user.email=test@example.invalid -c commit.gpgsign=false'

/** A command that adds rows to `dev.db`, and then dies or keeps it open. */
export const addRows = (rows: number, then: 'crash' | 'serve'): string =>
  `"${process.execPath}" --no-warnings "${SQLITE_WRITER}" dev.db ${rows} ${then}`

/** Runs a shell command as the user would, and returns what it prints. */
export const runIn = async (cwd: string, command: string): Promise<string> =>
  (await execa(command, { cwd, shell: true })).stdout

/** Reads a copy, because opening the database itself would change its files. */
export async function inspectDatabase(workspace: string): Promise<object> {
  const copy = await mkdtemp(join(dirname(workspace), 'copy-'))
  for (const name of await readdir(workspace)) {
    if (name.startsWith('dev.db')) await cp(join(workspace, name), join(copy, name))
  }
  const database = new DatabaseSync(join(copy, 'dev.db'))
  const check = database.prepare('PRAGMA integrity_check').get()
  const count = database.prepare('SELECT count(*) AS rows FROM orders').get()
  database.close()
  return { ...check, ...count }
}
