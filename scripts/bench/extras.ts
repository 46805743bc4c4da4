// How the store grows, and what it costs to lay out one point after another for a bisect.
import { mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { buildEngine } from '../build.ts'
import { announce, TaskError } from '../tools.ts'
import { describeMachine, figure, median, printTable } from './figures.ts'
import { measureGrowth } from './growth.ts'
import { readOptions } from './options.ts'
import { Served } from './served.ts'
import { endShell } from './shell.ts'
import { benchDir, DEFAULT_TREES, editor, prepareTree, type Tree } from './trees.ts'

const scratch = join(benchDir, 'extras')

export function benchExtras(args: string[]): Promise<void> {
  return runAll(args).finally(endShell)
}

async function runAll(args: string[]): Promise<void> {
  const { subjects, rounds = 5, wants } = readOptions(args)
  if (!subjects.every((name) => DEFAULT_TREES.includes(name))) throw new TaskError('Name the tree S, M or L.')
  const engine = await buildEngine()
  console.log(describeMachine())
  for (const name of subjects.length > 0 ? subjects : ['M']) {
    const tree = await prepareTree(name)
    await rm(scratch, { recursive: true, force: true })
    await mkdir(scratch)
    if (wants('growth')) await measureGrowth(engine, tree, scratch)
    if (wants('bisect')) await probe(engine, tree, rounds)
    await rm(scratch, { recursive: true })
  }
}

async function captureTurn(served: Served): Promise<string> {
  const id = crypto.randomUUID()
  await served.call('capture', { session: 'bench', kind: 'turn', turn: id, id, walk: true })
  return id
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
