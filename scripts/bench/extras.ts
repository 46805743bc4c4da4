// What it costs to hold a copy of the repository, and to lay out one point after another for a bisect.
import { cp, mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { execa } from 'execa'
import { buildEngine } from '../build.ts'
import { announce, TaskError } from '../tools.ts'
import { describeMachine, figure, median, megabytesOnDisk, printTable, timed } from './figures.ts'
import { readOptions } from './options.ts'
import { Served } from './served.ts'
import { benchDir, DEFAULT_TREES, editor, once, prepareTree, type Tree } from './trees.ts'

const scratch = join(benchDir, 'extras')

export async function benchExtras(args: string[]): Promise<void> {
  const { subjects, rounds = 5, wants } = readOptions(args)
  if (!subjects.every((name) => DEFAULT_TREES.includes(name))) throw new TaskError('Name the tree S, M or L.')
  const engine = await buildEngine()
  console.log(describeMachine())
  for (const name of subjects.length > 0 ? subjects : ['L']) {
    const tree = await prepareTree(name)
    await rm(scratch, { recursive: true, force: true })
    await mkdir(scratch)
    if (wants('repository')) await holdRepository(engine, tree, rounds)
    if (wants('bisect')) await probe(engine, tree, rounds)
    await rm(scratch, { recursive: true })
  }
}

async function captureTurn(served: Served): Promise<string> {
  const id = crypto.randomUUID()
  await served.call('capture', { session: 'bench', kind: 'turn', turn: id, id, walk: true })
  return id
}

async function git(dir: string, gitDir: string, ...args: string[]): Promise<void> {
  const settings = ['user.name=bench', 'user.email=bench@example.com', 'gc.auto=0'].flatMap((one) => ['-c', one])
  const env = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_DIR: gitDir, GIT_WORK_TREE: dir }
  await execa('git', [...settings, ...args], { cwd: dir, env })
}

/** One commit of the whole tree, in one pack, as after a shallow clone. */
function repositoryOf({ name, dir }: Tree): Promise<string> {
  return once(`${name}.git`, async (draft) => {
    await git(dir, draft, 'init', '--quiet')
    await git(dir, draft, '-c', 'core.bigFileThreshold=1', '-c', 'core.compression=1', 'add', '-A')
    await git(dir, draft, 'commit', '--quiet', '--message', 'Everything')
    await git(dir, draft, 'repack', '-adq', '--window=0')
  })
}

async function holdRepository(engine: string, tree: Tree, rounds: number): Promise<void> {
  const [repository, { pick, edit }] = [join(tree.dir, '.git'), editor(tree)]
  await cp(await repositoryOf(tree), repository, { recursive: true })
  announce(`Holding the repository of ${tree.name}`)
  const stores = [join(scratch, 'without'), join(scratch, 'data')] as const
  const both = [
    new Served(engine, tree.dir, stores[0], { flags: ['--max-repository-bytes', '0'] }),
    new Served(engine, tree.dir, stores[1]),
  ]
  const [size = NaN] = await megabytesOnDisk([repository])
  const rows = [[`${tree.name}, with a .git of ${figure(size)} MB`, 'Not held', 'Held']]
  const measure = async (label: string, count: number, before?: () => Promise<void>): Promise<void> => {
    const samples = both.map((): number[] => [])
    for (let round = 0; round < count; round++) {
      await before?.()
      for (const [index, served] of both.entries()) samples[index]?.push(await timed(() => captureTurn(served)))
    }
    rows.push([label, ...samples.map((times) => `${figure(median(times))} ms`)])
  }
  const commit = async (): Promise<void> => {
    const paths = pick(10)
    edit(paths)
    await git(tree.dir, repository, 'commit', '--quiet', '--message', 'More', ...paths)
  }
  try {
    await measure('First capture', 1)
    const { repository: held } = await both[1]!.call('status', {})
    if (!held?.held) throw new TaskError(`The repository is not held: ${held?.reason}.`)
    const sizes = await megabytesOnDisk([...stores])
    await measure("A turn's capture, no change", rounds)
    await measure("A turn's capture after a commit of 10 files", rounds, commit)
    rows.push(['Store on disk', ...sizes.map((megabytes) => `${figure(megabytes)} MB`)])
  } finally {
    await Promise.all(both.map((served) => served.stop()))
    await rm(repository, { recursive: true })
  }
  printTable(rows)
}

async function probe(engine: string, tree: Tree, rounds: number): Promise<void> {
  announce(`Probes of a bisect on ${tree.name}`)
  const [served, { pick, edit }] = [new Served(engine, tree.dir, join(scratch, 'data')), editor(tree)]
  const rows = [[`A bisect on ${tree.name}`, 'Time', 'Paths written']]
  let after: string | undefined
  const measure = async (label: string, count: number, edits: number): Promise<void> => {
    const [times, written]: [number[], number[]] = [[], []]
    for (let round = 0; round < count; round++) {
      edit(pick(edits))
      const request = { point: await captureTurn(served), to: join(scratch, 'probe'), after }
      const started = performance.now()
      const checkedOut = await served.call('checkout', request)
      times.push(performance.now() - started)
      written.push(checkedOut.written)
      after = checkedOut.token
    }
    rows.push([label, `${figure(median(times))} ms`, median(written).toLocaleString('en-US')])
  }
  try {
    await measure('The first probe', 1, 1)
    await measure('The next, 10 files away', rounds, 10)
    if (tree.files.length >= 1000) await measure('The next, 1,000 files away', rounds, 1000)
  } finally {
    await served.stop()
  }
  printTable(rows)
}
