// The engine against shadow git, in turn, on the same tree and the same edits.
import { randomBytes } from 'node:crypto'
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs'
import { mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { buildEngine } from '../build.ts'
import { announce, fromUserDir, TaskError } from '../tools.ts'
import { oneShot, resident, shadowGit, type Contender } from './contenders.ts'
import { describeMachine, figure, median, printTable, timed } from './figures.ts'
import { endShell, execute } from './shell.ts'
import { benchDir, DEFAULT_TREES, prepareTree, type Tree } from './trees.ts'

const stores = join(benchDir, 'stores')
const USUAL_POINTS = 500

export function benchEngine(args: string[]): Promise<void> {
  return runAll(args).finally(endShell)
}

async function runAll(args: string[]): Promise<void> {
  const engine = await buildEngine()
  console.log(`${describeMachine()}, ${(await execute('git', '--version')).trim()}`)
  for (const name of args.length > 0 ? args : DEFAULT_TREES) {
    const tree = await prepareTree(DEFAULT_TREES.includes(name) ? name : fromUserDir(name))
    announce(`${name}: ${tree.files.length} files`)
    await afresh(() => compare(engine, tree))
  }
  if (args.length > 0) return
  await afresh(() => editLargeFile(engine))
  await afresh(async () => growHistory(engine, await prepareTree('M')))
}

async function afresh(work: () => Promise<void>): Promise<void> {
  await rm(stores, { recursive: true, force: true })
  await mkdir(stores, { recursive: true })
  await work()
  await rm(stores, { recursive: true })
}

async function megabytesOnDisk(all: Contender[]): Promise<number[]> {
  const lines = (await execute('du', '-sk', ...all.map((one) => one.store))).trim().split('\n')
  return lines.map((line) => (parseInt(line) * 1024) / 1e6)
}

/** Appends a line to files that are spread over the tree, and that differ from one call to the next. */
function editor({ dir, files }: Tree): { pick(count: number): string[]; edit(paths: string[]): void } {
  let offset = 0
  return {
    pick(count) {
      const stride = Math.max(1, Math.floor(files.length / count))
      offset = (offset + 7919) % stride
      return files
        .filter((_, index) => index % stride === offset)
        .slice(0, count)
        .map((file) => join(dir, file))
    },
    edit(paths) {
      for (const path of paths) appendFileSync(path, `/* ${randomBytes(8).toString('hex')} */\n`)
    },
  }
}

function check(what: string, found: unknown, expected: unknown): void {
  if (found !== expected) throw new TaskError(`${what}: expected ${expected}, and found ${found}.`)
}

async function compare(engine: string, tree: Tree): Promise<void> {
  const stays = resident(engine, tree.dir, join(stores, 'resident'))
  const all = [
    await shadowGit(tree.dir, join(stores, 'git')),
    oneShot(engine, tree.dir, join(stores, 'one-shot')),
    stays,
  ]
  const { pick, edit } = editor(tree)
  const rows = [[tree.name, 'Shadow git', 'One process per call', 'Resident']]
  const addRow = (label: string, unit: string, samples: number[][]): void => {
    const [git = [], ...ours] = samples
    const ratio = (values: number[]): string =>
      median(values.map((value, round) => value / (git[round] ?? NaN))).toFixed(2)
    rows.push([
      label,
      `${figure(median(git))} ${unit}`,
      ...ours.map((values) => `${figure(median(values))} ${unit} (${ratio(values)})`),
    ])
  }
  /** `round` sets the scene, and returns what measures one contender. The order turns, so that none is always first. */
  const measure = async (
    label: string,
    rounds: number,
    round: () => Promise<(one: Contender, index: number) => Promise<number>>,
  ): Promise<void> => {
    const samples = all.map((): number[] => [])
    for (let number = 0; number < rounds; number++) {
      const time = await round()
      for (const [index, one] of [...all.entries(), ...all.entries()].slice(number % 3, (number % 3) + 3)) {
        samples[index]?.push(await time(one, index))
      }
    }
    addRow(label, 'ms', samples)
  }
  const captureAll = async (): Promise<string[]> => {
    const points = []
    for (const one of all) points.push(await one.capture())
    return points
  }

  // Reading every file once gives each contender the same warm cache.
  for (const file of tree.files) readFileSync(join(tree.dir, file))
  await measure('First capture', 1, async () => (one) => timed(one.capture))
  const [peak, sizes] = [stays.memory('VmHWM'), await megabytesOnDisk(all)]
  await execute('sync')
  await captureAll()
  await measure('Capture, no change', tree.rounds, async () => (one) => timed(one.capture))
  await measure('Capture, 10 edits', tree.rounds, async () => {
    edit(pick(10))
    return (one) => timed(one.capture)
  })
  for (const [label, diff] of [
    ['Diff of two points', 'diff'],
    ['The same with line counts', 'diffWithLines'],
  ] as const) {
    await measure(label, tree.rounds, async () => {
      const [from, edited] = [await captureAll(), pick(10)]
      edit(edited)
      const to = await captureAll()
      return (one, index) =>
        timed(async () => check(label, await one[diff](from[index] ?? '', to[index] ?? ''), edited.length))
    })
  }
  await measure('Preview against the live tree', tree.rounds, async () => {
    const [points, edited] = [await captureAll(), pick(10)]
    edit(edited)
    return (one, index) => timed(async () => check('Preview', await one.preview(points[index] ?? ''), edited.length))
  })
  for (const count of [10, 1000].filter((wanted) => wanted <= tree.files.length)) {
    await measure(`Restore ${figure(count)} files, with rescue`, 5, async () => {
      const [points, paths] = [await captureAll(), pick(count)]
      const originals = paths.map((path) => readFileSync(path))
      return async (one, index) => {
        edit(paths)
        const time = await timed(() => one.restore(points[index] ?? ''))
        paths.forEach((path, at) =>
          check(`The bytes of ${path} are restored`, originals[at]?.equals(readFileSync(path)), true),
        )
        return time
      }
    })
  }

  addRow(
    'Store on disk',
    'MB',
    sizes.map((size) => [size]),
  )
  await captureAll()
  const before = await megabytesOnDisk(all)
  for (let capture = 0; capture < 100; capture++) {
    edit(pick(3))
    await captureAll()
  }
  addRow(
    'Growth over 100 captures of 3 edits',
    'MB',
    (await megabytesOnDisk(all)).map((size, index) => [size - (before[index] ?? NaN)]),
  )
  rows.push(['Memory: first capture, then idle', '', '', `${figure(peak)} MB, ${figure(stays.memory('VmRSS'))} MB`])
  await stays.stop()
  printTable(rows)
}

async function editLargeFile(engine: string): Promise<void> {
  const [dir, bytes] = [join(stores, 'large'), randomBytes(100e6)]
  await mkdir(dir)
  const all = [await shadowGit(dir, join(stores, 'git')), oneShot(engine, dir, join(stores, 'one-shot'))]
  const captureAll = async (): Promise<number[]> => {
    writeFileSync(join(dir, 'file'), bytes)
    for (const one of all) await one.capture()
    return megabytesOnDisk(all)
  }
  const before = await captureAll()
  bytes.fill(0, 50e6, 50e6 + 1000)
  const growth = (await captureAll()).map((size, index) => `${figure(size - (before[index] ?? NaN))} MB`)
  printTable([
    ['', 'Shadow git', 'Engine'],
    ['Growth from a 1 KB edit in a 100 MB file', ...growth],
  ])
}

/** A store with the usual history and one with ten times that, in sessions of the usual length, timed in turn. */
async function growHistory(engine: string, tree: Tree): Promise<void> {
  const { pick, edit } = editor(tree)
  const sizes = [10 * USUAL_POINTS, USUAL_POINTS]
  for (const size of sizes) {
    const filler = resident(engine, tree.dir, join(stores, `${size}`))
    for (let point = size; point > 0; point--) {
      edit(pick(1))
      await filler.ask('capture', '--session', `s${Math.ceil(point / USUAL_POINTS)}`, '--turn', `p${point}`)
    }
    await filler.stop()
  }
  const all = sizes.map((size) => oneShot(engine, tree.dir, join(stores, `${size}`)))
  const operations: Record<string, (one: (typeof all)[number]) => Promise<unknown>> = {
    Capture: (one) => one.capture(),
    'Log of one session': (one) => one.ask('log', '--session', 's1'),
    'Diff of two points': (one) => one.diff('p11', 'p1'),
  }
  const rows = [['History', `${USUAL_POINTS} points`, `${figure(10 * USUAL_POINTS)} points`]]
  for (const [label, operation] of Object.entries(operations)) {
    const samples = all.map((): number[] => [])
    for (let round = 0; round < 21; round++) {
      for (const [index, one] of all.entries()) samples[index]?.push(await timed(() => operation(one)))
    }
    const [long = NaN, usual = NaN] = samples.map(median)
    rows.push([label, `${figure(usual)} ms`, `${figure(long)} ms (${(long / usual).toFixed(2)})`])
  }
  printTable(rows)
}
