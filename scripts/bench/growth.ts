// What a database, a build product and the repository add to the store, with default settings.
import { randomBytes, randomInt } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { oneShot } from './contenders.ts'
import { figure, megabytesOnDisk, printTable } from './figures.ts'
import { editor, git, type Tree } from './trees.ts'

const TURNS = 20
const ROWS = 165_000

/** `tree` is copied, and `scratch` is an empty folder. */
export async function measureGrowth(engine: string, tree: Tree, scratch: string): Promise<void> {
  const rows = [[`Growth in ${TURNS} turns`, 'Each of the first half', 'Each of the second']]
  const measure = async (label: string, dir: string, turn: () => unknown): Promise<void> => {
    const { capture, store } = oneShot(engine, dir, `${dir}.data`)
    const sizes = []
    for (let number = 0; number <= TURNS; number++) {
      if (number > 0) await turn()
      await capture()
      if (number % (TURNS / 2) === 0) sizes.push(...(await megabytesOnDisk([store])))
    }
    const [start = NaN, middle = NaN, end = NaN] = sizes
    rows.push([label, ...[middle - start, end - middle].map((added) => `${figure(added / (TURNS / 2))} MB`)])
  }
  const project = async (name: string): Promise<string> => {
    const dir = join(scratch, name)
    mkdirSync(dir)
    writeFileSync(join(dir, '.gitignore'), 'app.*\n')
    await git(dir, 'init')
    return dir
  }

  const withDatabase = await project('database')
  await measure('100 rows change in a 50 MB SQLite file', withDatabase, fillDatabase(join(withDatabase, 'app.db')))

  const withArchive = await project('archive')
  const build = (): void => writeFileSync(join(withArchive, 'app.zip'), randomBytes(13e6))
  await measure('A git-ignored 13 MB archive is built again', withArchive, build)

  const clone = join(scratch, 'clone')
  await git(scratch, 'clone', '--no-local', tree.dir, clone)
  const { pick, edit } = editor({ ...tree, dir: clone })
  await measure(`A commit of 10 files and git gc, on ${tree.name}`, clone, async () => {
    edit(pick(10))
    await git(clone, 'commit', '--all', '--message', 'More')
    await git(clone, 'gc')
  })
  printTable(rows)
}

/** Returns what inserts 50 rows and updates 50 others. The key and the index are random, so the pages lie far apart. */
function fillDatabase(path: string): () => void {
  const database = new DatabaseSync(path)
  database.exec('CREATE TABLE t (id TEXT PRIMARY KEY, at INT, body TEXT); CREATE INDEX i ON t (at)')
  const words = Array.from({ length: 5000 }, () => randomBytes(randomInt(2, 6)).toString('hex'))
  const insert = database.prepare('INSERT INTO t VALUES (?, ?, ?)')
  const update = database.prepare('UPDATE t SET at = ? WHERE rowid = ?')
  const change = (inserts: number, updates: number): void => {
    database.exec('BEGIN')
    for (let row = 0; row < inserts; row++) {
      const body = Array.from({ length: 25 }, () => words[randomInt(words.length)]).join(' ')
      insert.run(randomBytes(16).toString('hex'), randomInt(2 ** 31), body)
    }
    for (let row = 0; row < updates; row++) update.run(randomInt(2 ** 31), randomInt(1, ROWS))
    database.exec('COMMIT')
  }
  change(ROWS, 0)
  return () => change(50, 50)
}
