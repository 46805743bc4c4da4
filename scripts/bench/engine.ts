// The engine against shadow git, in turn, on the same tree and the same edits.
import { randomBytes } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { buildEngine } from '../build.ts'
import { announce, TaskError } from '../tools.ts'
import { oneShot, resident, shadowGit, type Contender, type Rewinder } from './contenders.ts'
import { describeMachine, figure, median, megabytesOnDisk, printTable, timed } from './figures.ts'
import { type Options, readOptions } from './options.ts'
import { findProgram, jujutsu, published } from './peers.ts'
import { endShell, execute } from './shell.ts'
import { benchDir, DEFAULT_TREES, editor, prepareTree, type Tree } from './trees.ts'

const stores = join(benchDir, 'stores')
const USUAL_POINTS = 500
/** Beside shadow git, which every ratio is to. */
const CONTENDERS = ['per-call', 'walking', 'watching', 'jj', 'filesnap-cli'] as const
type Choices = Options<(typeof CONTENDERS)[number]>

export function benchEngine(args: string[]): Promise<void> {
  return runAll(args).finally(endShell)
}

async function runAll(args: string[]): Promise<void> {
  const options = readOptions(args, CONTENDERS)
  const engine = await buildEngine()
  console.log(`${describeMachine()}, ${(await execute('git', '--version')).trim()}`)
  for (const name of options.subjects.length > 0 ? options.subjects : DEFAULT_TREES) {
    const tree = await prepareTree(name)
    announce(`${name}: ${tree.files.length} files`)
    await afresh(async () => {
      const all = await contendersFor(engine, tree, options)
      await compare(all, tree, options).finally(() => Promise.all(all.map((one) => one.stop?.())))
    })
  }
  if (options.subjects.length > 0) return
  if (options.wants('A 100 MB file')) await afresh(() => editLargeFile(engine))
  if (options.wants('History')) await afresh(async () => growHistory(engine, await prepareTree('M')))
}

async function afresh(work: () => Promise<void>): Promise<void> {
  await rm(stores, { recursive: true, force: true })
  await mkdir(stores, { recursive: true })
  await work()
  await rm(stores, { recursive: true })
}

const sizesOf = (all: Contender[]): Promise<number[]> => megabytesOnDisk(all.map(({ store }) => store))

function check(what: string, found: unknown, expected: unknown): void {
  if (found !== expected) throw new TaskError(`${what}: expected ${expected}, and found ${found}.`)
}

/** A peer that is not installed is left out. */
async function contendersFor(engine: string, tree: Tree, { chosen }: Choices): Promise<Contender[]> {
  const { dir } = tree
  const all: Contender[] = [await shadowGit(dir, join(stores, 'git'))]
  const [jj, cli] = [await findProgram('jj'), process.env.FILESNAP_CLI]
  for (const name of chosen) {
    const store = join(stores, name)
    if (name === 'per-call') all.push(oneShot(engine, dir, store))
    else if (name === 'walking' || name === 'watching') all.push(resident(engine, dir, store, name === 'watching'))
    else if (name === 'jj' && jj) all.push(await jujutsu(jj, dir, store))
    else if (name === 'filesnap-cli' && cli) all.push(published(cli, tree, store))
    else announce(`Leaving out ${name}: ${name === 'jj' ? 'it is not on the PATH' : 'FILESNAP_CLI does not name it'}`)
  }
  return all
}

async function compare(all: Contender[], tree: Tree, { wants, rounds = tree.rounds }: Choices): Promise<void> {
  const rewinders = all.filter((one): one is Rewinder => 'restore' in one)
  const { pick, edit } = editor(tree)
  const rows = [[tree.name, ...all.map(({ name }) => name)]]
  const addRow = (label: string, unit: string, samples: number[][]): void => {
    const [git = [], ...ours] = samples
    const ratio = (values: number[]): string =>
      median(values.map((value, round) => value / (git[round] ?? NaN))).toFixed(2)
    rows.push([
      label,
      `${figure(median(git))} ${unit}`,
      ...ours.map((values) => (values.length > 0 ? `${figure(median(values))} ${unit} (${ratio(values)})` : '')),
    ])
  }
  /** `round` sets the scene, and returns what measures one contender. The order turns, so that none is always first. */
  const measure = async <One extends Contender>(
    label: string,
    among: One[],
    count: number,
    round: () => Promise<(one: One, index: number) => Promise<number>>,
  ): Promise<void> => {
    const samples = all.map((): number[] => [])
    for (let number = 0; number < count; number++) {
      const [time, entries, first] = [await round(), [...among.entries()], number % among.length]
      for (const [index, one] of [...entries.slice(first), ...entries.slice(0, first)]) {
        samples[all.indexOf(one)]?.push(await time(one, index))
      }
    }
    addRow(label, 'ms', samples)
  }
  const measureIfWanted: typeof measure = async (label, ...rest) => {
    if (wants(label)) await measure(label, ...rest)
  }
  const captureAll = async (among: Contender[] = rewinders): Promise<string[]> => {
    const points = []
    for (const one of among) points.push(await one.capture())
    return points
  }

  // Reading every file once gives each contender the same warm cache.
  for (const file of tree.files) readFileSync(join(tree.dir, file))
  await measure('First capture', all, 1, async () => (one) => timed(one.capture))
  const [peaks, sizes] = [all.map((one) => one.memory?.('VmHWM')), await sizesOf(all)]
  await execute('sync')
  await captureAll(all)
  await measureIfWanted('Capture, no change', all, rounds, async () => (one) => timed(one.capture))
  await measureIfWanted('Capture, 10 edits', all, rounds, async () => {
    edit(pick(10))
    return (one) => timed(one.capture)
  })
  for (const [label, diff] of [
    ['Diff of two points', 'diff'],
    ['The same with line counts', 'diffWithLines'],
  ] as const) {
    await measureIfWanted(label, rewinders, rounds, async () => {
      const [from, edited] = [await captureAll(), pick(10)]
      edit(edited)
      const to = await captureAll()
      return (one, index) =>
        timed(async () => check(label, await one[diff](from[index] ?? '', to[index] ?? ''), edited.length))
    })
  }
  await measureIfWanted('Preview against the live tree', rewinders, rounds, async () => {
    const [points, edited] = [await captureAll(), pick(10)]
    edit(edited)
    return (one, index) => timed(async () => check('Preview', await one.preview(points[index] ?? ''), edited.length))
  })
  for (const count of [10, 1000].filter((wanted) => wanted <= tree.files.length)) {
    await measureIfWanted(`Restore ${figure(count)} files, with rescue`, rewinders, Math.min(rounds, 5), async () => {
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
  const growth = 'Growth over 100 captures of 3 edits'
  if (wants(growth)) {
    // The engine stores the same however it is run, so the last way that was named stands for the others.
    const growing = rewinders.filter((_, index) => index === 0 || index === rewinders.length - 1)
    await captureAll(growing)
    const before = await sizesOf(all)
    for (let capture = 0; capture < 100; capture++) {
      edit(pick(3))
      await captureAll(growing)
    }
    const added = (await sizesOf(all)).map((size, index) => size - (before[index] ?? NaN))
    addRow(
      growth,
      'MB',
      all.map((one, index) => (growing.some((grown) => grown === one) ? [added[index] ?? NaN] : [])),
    )
  }
  const memory = all.map((one, index) =>
    one.memory ? `${figure(peaks[index] ?? NaN)} MB, ${figure(one.memory('VmRSS'))} MB` : '',
  )
  rows.push(['Memory: first capture, then idle', ...memory])
  printTable(rows)
}

async function editLargeFile(engine: string): Promise<void> {
  const [dir, bytes] = [join(stores, 'large'), randomBytes(100e6)]
  await mkdir(dir)
  const all = [await shadowGit(dir, join(stores, 'git')), oneShot(engine, dir, join(stores, 'one-shot'))]
  const captureAll = async (): Promise<number[]> => {
    writeFileSync(join(dir, 'file'), bytes)
    for (const one of all) await one.capture()
    return sizesOf(all)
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
