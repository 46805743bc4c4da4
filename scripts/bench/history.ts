// How long a page waits for the reads of a long history: the engine, the host's work, and the JSON between them.
import { existsSync } from 'node:fs'
import { cp, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { runnerImport } from 'vite'
import type { Conversation as Log } from '../../host/dsh/harness.ts'
import { deltaBetween } from '../../shared/delta.ts'
import { QUICKLY_MEASURED_POINTS } from '../../shared/store.ts'
import { buildEngine } from '../build.ts'
import { announce, root, TaskError } from '../tools.ts'
import { BUSY_FILE, Conversation, logsOf, SESSION, type Shape, turnKey } from './conversation.ts'
import { bytes, describeMachine, figure, median, printTable, timed } from './figures.ts'
import { readOptions } from './options.ts'
import { Served } from './served.ts'
import { measureShapes } from './shapes.ts'
import { benchDir } from './trees.ts'

/** The kernel counts in steps of 10 ms, so the mean of many is needed to see less. */
const UPDATES = 40

/** What `host/tests/page-reads.ts` makes. */
interface Host {
  timeline(isLatestEnough: boolean): Promise<unknown>
  latestTurns(limit: number): Promise<unknown>
  fileHistory(path: string): Promise<unknown>
  blame(path: string): Promise<unknown>
}
type MakeHost = (call: Served['call'], logs: Log[]) => Host

interface History {
  dir: string
  store: string
  logs: Log[]
  /** Starts a new engine and a new host for `work`. */
  open<Value>(work: (host: Host, served: Served) => Promise<Value>): Promise<Value>
}

interface Cost {
  waitMs: number
  engineCpuMs: number
  replyBytes: number
}

type Read = (host: Host, served: Served) => Promise<unknown>

/** The store keeps what these work out, so each runs once, before the other reads. */
const FIRST_READS: Record<string, Read> = {
  'A first Timeline, of turns never counted': (host) => host.timeline(true),
  'The rest of those turns': (host) => host.timeline(false),
}
const READS: Record<string, Read> = {
  'Opening the Timeline again': (host) => host.timeline(true),
  'The rest of its turns': (host) => host.timeline(false),
  "The whole workspace's latest turns": (host) => host.latestTurns(50),
  "One file's history": (host) => host.fileHistory(BUSY_FILE),
  'Its blame': (host) => host.blame(BUSY_FILE),
  'Keep-mine plan to turn 1': (_, served) =>
    served.call('plan', { session: SESSION, kind: 'rewind', target: turnKey(1), keepMine: true }),
  'Status, as the panel first shows it': (_, served) =>
    served.call('status', { session: SESSION, maxPoints: QUICKLY_MEASURED_POINTS }),
  'Status with the size of each conversation and file': (_, served) => served.call('status', { session: SESSION }),
}
const UPDATE = "The Timeline's update after one step"

export async function benchHistory(args: string[]): Promise<void> {
  const { subjects, rounds = 5, wants, rebuild } = readOptions(args)
  const wanted = subjects.length > 0 ? subjects : ['200', '2000', '200x10', 'shapes']
  const shapes = wanted.filter((name) => name !== 'shapes').map(parseShape)
  const reads = Object.entries(READS).filter(([label]) => wants(label))
  const labels = [...Object.keys(FIRST_READS), ...reads.map(([label]) => label), ...[UPDATE].filter(wants)]

  const engine = await buildEngine()
  console.log(describeMachine())
  const rows = [['Wait in a new process (engine CPU)'], ...labels.map((label) => [label])]
  for (const shape of shapes) {
    const history = await prepareHistory(engine, shape, rebuild)
    const name = `${figure(shape.conversations)} × ${figure(shape.turns)} turns`
    announce(`Reading ${name}`)
    const costs: Cost[] = []
    for (const read of Object.values(FIRST_READS)) costs.push(await measureRead(history, read, 1))
    await showEveryConversation(history)
    for (const [, read] of reads) costs.push(await measureRead(history, read, rounds))
    if (wants(UPDATE)) costs.push(await measureUpdate(history))
    rows[0]?.push(name, 'Reply')
    for (const [index, { waitMs, engineCpuMs, replyBytes }] of costs.entries())
      rows[index + 1]?.push(`${figure(waitMs)} ms (${figure(engineCpuMs)})`, bytes(replyBytes))
    await rm(history.store, { recursive: true })
  }
  if (shapes.length > 0) printTable(rows)
  if (wanted.includes('shapes')) await measureShapes(engine)
}

function parseShape(name: string): Shape {
  const [, conversations = '1', turns] = /^(?:([1-9]\d*)x)?([1-9]\d*)$/.exec(name) ?? []
  if (!turns) throw new TaskError('Name a number of turns, conversations and their turns as in 200x10, or "shapes".')
  return { conversations: Number(conversations), turns: Number(turns) }
}

/** The history is built once and kept. What is returned has a copy of its store, which measuring may change. */
async function prepareHistory(engine: string, shape: Shape, rebuild: boolean): Promise<History> {
  const home = join(benchDir, 'history', `${shape.conversations}x${shape.turns}`)
  const [dir, kept, store] = [join(home, 'workspace'), join(home, 'data'), join(home, `data-${process.pid}`)]
  if (rebuild || !existsSync(kept)) {
    announce(`Recording ${home}`)
    await rm(home, { recursive: true, force: true })
    await mkdir(dir, { recursive: true })
    const served = new Served(engine, dir, store)
    await new Conversation(served, dir).record(shape).finally(() => served.stop())
    await rename(store, kept)
  }
  await cp(kept, store, { recursive: true })
  // Node cannot run the host's sources by only stripping their types.
  const { module } = await runnerImport<{ pageReads: MakeHost }>(join(root, 'host/tests/page-reads.ts'))
  const logs = logsOf(shape, dir)
  const open: History['open'] = async (work) => {
    const served = new Served(engine, dir, store)
    try {
      // The host starts its engine when it is loaded, and not for a read.
      await served.call('revision', {})
      return await work(module.pageReads(served.call.bind(served), logs), served)
    } finally {
      await served.stop()
    }
  }
  return { dir, store, logs, open }
}

/** A page follows each conversation while it runs, and the store keeps what that works out. */
function showEveryConversation({ logs, open }: History): Promise<void> {
  return open(async (_, served) => {
    for (const { id } of logs) await served.call('timeline', { session: id })
  })
}

async function costOf(served: Served, read: () => Promise<unknown>): Promise<Cost> {
  const cpuMs = served.cpuMs()
  let reply = ''
  const waitMs = await timed(async () => JSON.parse((reply = JSON.stringify(await read()))))
  return { waitMs, engineCpuMs: served.cpuMs() - cpuMs, replyBytes: Buffer.byteLength(reply) }
}

const typical = (costs: Cost[]): Cost => ({
  waitMs: median(costs.map(({ waitMs }) => waitMs)),
  engineCpuMs: costs.reduce((sum, { engineCpuMs }) => sum + engineCpuMs, 0) / costs.length,
  replyBytes: median(costs.map(({ replyBytes }) => replyBytes)),
})

async function measureRead({ open }: History, read: Read, rounds: number): Promise<Cost> {
  const costs: Cost[] = []
  for (let round = 0; round < rounds; round++)
    costs.push(await open((host, served) => costOf(served, () => read(host, served))))
  return typical(costs)
}

function measureUpdate({ dir, logs, open }: History): Promise<Cost> {
  const recorded = logs.flatMap(({ turns }) => turns).length
  return open(async (host, served) => {
    const conversation = new Conversation(served, dir)
    const original = await readFile(join(dir, BUSY_FILE))
    let shown = await host.timeline(false)
    const readDelta = async (): Promise<unknown> => deltaBetween(shown, (shown = await host.timeline(false))) ?? null
    try {
      const costs = []
      for (let update = 0; update < UPDATES; update++) {
        const [turn, step] = [turnKey(recorded + 1 + Math.floor(update / 10)), (update % 10) + 1]
        if (step === 1) await conversation.startTurn(turn)
        await conversation.edit(turn, step, BUSY_FILE)
        costs.push(await costOf(served, readDelta))
      }
      return typical(costs)
    } finally {
      await writeFile(join(dir, BUSY_FILE), original)
    }
  })
}
