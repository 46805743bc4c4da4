// Workspaces whose shape makes a small change dear: a very wide directory, a long file with many versions, and a column
// whose rows were shuffled.
import { appendFileSync, writeFileSync } from 'node:fs'
import { mkdir, readdir, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { announce } from '../tools.ts'
import { bytes, figure, printTable, timed } from './figures.ts'
import { Served } from './served.ts'
import { benchDir } from './trees.ts'

const WIDTHS = [20_000, 200_000]
const POINTS = 10
const COLUMN_ROWS = 2_000_000
const GIVE_UP_MS = 20_000

export async function measureShapes(engine: string): Promise<void> {
  const scratch = join(benchDir, `shapes-${process.pid}`)
  const rows = [['Shape', 'Cost']]
  try {
    for (const width of WIDTHS) {
      announce(`A directory of ${figure(width)} entries`)
      const growth = await growWideDirectory(engine, width, join(scratch, String(width)))
      rows.push([`Two bytes appended among ${figure(width)} entries`, `${bytes(growth)} a point`])
    }
    announce('A purge in a wide directory')
    rows.push(await purgeAmongMany(engine, join(scratch, 'purge')))
    announce('A long file with many versions')
    rows.push(...(await blameManyVersions(engine, join(scratch, 'blame'))))
    announce('A reshuffled column')
    rows.push(...(await countShuffledColumn(engine, join(scratch, 'column'))))
  } finally {
    await rm(scratch, { recursive: true, force: true })
  }
  printTable(rows)
}

const capture = (served: Served, id?: string): Promise<unknown> =>
  served.call('capture', { session: 'bench', kind: 'turn', turn: id, id })

/** The directory is kept for the next run, since making it takes longer than the measuring. */
async function growWideDirectory(engine: string, width: number, store: string): Promise<number> {
  const dir = join(benchDir, 'wide', String(width))
  await mkdir(dir, { recursive: true })
  const present = (await readdir(dir)).length
  for (let entry = present; entry < width; entry++) writeFileSync(join(dir, `sample-${entry}.txt`), `${entry}\n`)

  const sizeAfter = async (points: number): Promise<number> => {
    const served = new Served(engine, dir, store)
    try {
      for (let point = 0; point < points; point++) {
        appendFileSync(join(dir, 'sample-0.txt'), 'x\n')
        await capture(served, crypto.randomUUID())
      }
      await served.call('gc', {})
    } finally {
      await served.stop()
    }
    const files = (await readdir(store, { recursive: true, withFileTypes: true })).filter((entry) => entry.isFile())
    const stats = await Promise.all(files.map((file) => stat(join(file.parentPath, file.name))))
    return stats.reduce((sum, { size }) => sum + size, 0)
  }
  const before = await sizeAfter(1)
  return ((await sizeAfter(POINTS)) - before) / POINTS
}

async function purgeAmongMany(engine: string, store: string): Promise<string[]> {
  const dir = join(benchDir, 'wide', String(WIDTHS[0]))
  const served = new Served(engine, dir, store)
  try {
    for (let point = 0; point <= 600; point++) {
      appendFileSync(join(dir, `sample-${point * 7}.txt`), 'x\n')
      await served.call('capture', { session: 'bench', kind: 'step' })
    }
    const ms = await timed(() => served.call('purge', { path: 'sample-1.txt' }))
    return ['Purging one of 20,000 names at 601 points', `${figure(ms)} ms`]
  } finally {
    await served.stop()
  }
}

async function blameManyVersions(engine: string, home: string): Promise<string[][]> {
  const [dir, store, rows] = [join(home, 'workspace'), join(home, 'data'), []] as [string, string, string[][]]
  await mkdir(dir, { recursive: true })
  const lines = Array.from({ length: 200_000 }, (_, line) => `${line},item-${line * 7}\n`)
  const recorder = new Served(engine, dir, store)
  try {
    for (let version = 1; version <= 300; version++) {
      lines[version * 600] = `changed ${version}\n`
      writeFileSync(join(dir, 'data.csv'), lines.join(''))
      await capture(recorder, String(version))
      if (version !== 30 && version !== 300) continue
      const reader = new Served(engine, dir, store)
      const ms = await timed(() => reader.call('blame', { session: 'bench', path: 'data.csv' }))
      rows.push([
        `Blame of a 3.7 MB file with ${version} versions`,
        `${figure(ms)} ms, ${figure(reader.memory('VmHWM'))} MB`,
      ])
      await reader.stop()
    }
    return rows
  } finally {
    await recorder.stop()
  }
}

async function countShuffledColumn(engine: string, home: string): Promise<string[][]> {
  const dir = join(home, 'workspace')
  await mkdir(dir, { recursive: true })
  const served = new Served(engine, dir, join(home, 'data'))
  const timeOf = (work: () => Promise<unknown>): Promise<string> =>
    Promise.race([
      timed(work).then((ms) => `${figure(ms)} ms`),
      sleep(GIVE_UP_MS, `over ${figure(GIVE_UP_MS)} ms`, { ref: false }),
    ])
  try {
    for (const point of ['first', 'second']) {
      const column = Array.from({ length: COLUMN_ROWS }, () => Math.floor(Math.random() * 1000))
      writeFileSync(join(dir, 'labels.csv'), column.join('\n'))
      await capture(served, point)
    }
    const [counting, capturing] = await Promise.all([
      timeOf(() => served.call('compare', { session: 'bench', from: 'first' })),
      // Late enough for the count to be under way.
      sleep(150).then(() => timeOf(() => capture(served, 'meanwhile'))),
    ])
    return [
      ['Counting the lines of a reshuffled 7.8 MB column', counting],
      ['A capture meanwhile', capturing],
    ]
  } finally {
    await served.stop('SIGKILL')
  }
}
