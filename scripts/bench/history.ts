// What the reads of a long history cost the engine.
import { existsSync } from 'node:fs'
import { cp, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { buildEngine } from '../build.ts'
import { announce, TaskError } from '../tools.ts'
import { BUSY_FILE, Conversation, SESSION, turnKey } from './conversation.ts'
import { bytes, describeMachine, figure, printTable } from './figures.ts'
import { readOptions } from './options.ts'
import { Served } from './served.ts'
import { measureShapes } from './shapes.ts'
import { benchDir } from './trees.ts'

/** The kernel counts in steps of 10 ms, so the mean of many is needed to see less. */
const UPDATES = 40

interface History {
  dir: string
  store: string
  turns: number
}

interface Cost {
  cpuMs: number
  replyBytes: number
}

const openTimeline = (served: Served): Promise<unknown> => served.call('timeline', { session: SESSION })

const READS: Record<string, (served: Served) => Promise<unknown>> = {
  'Opening the Timeline': openTimeline,
  "One file's history": (served) => served.call('fileHistory', { path: BUSY_FILE }),
  'Its blame': (served) => served.call('blame', { session: SESSION, path: BUSY_FILE }),
  'Keep-mine plan to turn 1': (served) =>
    served.call('plan', { session: SESSION, kind: 'rewind', target: turnKey(1), keepMine: true }),
  Status: (served) => served.call('status', { session: SESSION }),
}
/** The store keeps what this works out, so it comes before the other reads. */
const FIRST_LOOK = 'Counting turns that no Timeline has shown'
const UPDATE = "The Timeline's update after one step"

export async function benchHistory(args: string[]): Promise<void> {
  const { subjects, rounds = 3, wants, rebuild } = readOptions(args)
  const wanted = subjects.length > 0 ? subjects : ['200', '2000', 'shapes']
  const sizes = wanted.filter((name) => name !== 'shapes').map(Number)
  if (!sizes.every((turns) => Number.isInteger(turns) && turns > 0))
    throw new TaskError('Name numbers of turns, or "shapes".')
  const labels = [...Object.keys(READS), UPDATE].filter(wants)

  const engine = await buildEngine()
  console.log(describeMachine())
  const rows = [['Engine CPU: cold, then warm'], ...[FIRST_LOOK, ...labels].map((label) => [label])]
  for (const turns of sizes) {
    const history = await prepareHistory(engine, turns, rebuild)
    announce(`Reading ${turns} turns`)
    rows[0]?.push(`${figure(turns)} turns`, 'Reply')
    const measure = async (label: string): Promise<Cost[]> => {
      if (label === FIRST_LOOK) return (await measureRead(engine, history, openTimeline, 1)).slice(0, 1)
      const read = READS[label]
      return read ? measureRead(engine, history, read, rounds) : [await measureUpdate(engine, history)]
    }
    for (const [index, label] of [FIRST_LOOK, ...labels].entries()) {
      const costs = await measure(label)
      const times = costs.map(({ cpuMs }) => `${figure(cpuMs)} ms`)
      rows[index + 1]?.push(times.join(', '), bytes(costs[0]?.replyBytes ?? NaN))
    }
    await rm(history.store, { recursive: true })
  }
  if (sizes.length > 0) printTable(rows)
  if (wanted.includes('shapes')) await measureShapes(engine)
}

/** The history is built once and kept. What is returned has a copy of its store, which measuring may change. */
async function prepareHistory(engine: string, turns: number, rebuild: boolean): Promise<History> {
  const home = join(benchDir, 'history', String(turns))
  const [dir, kept, store] = [join(home, 'workspace'), join(home, 'data'), join(home, `data-${process.pid}`)]
  if (rebuild || !existsSync(kept)) {
    announce(`Recording ${turns} turns in ${home}`)
    await rm(home, { recursive: true, force: true })
    await mkdir(dir, { recursive: true })
    const served = new Served(engine, dir, store)
    const conversation = new Conversation(served, dir)
    try {
      conversation.createProject()
      for (let turn = 1; turn <= turns; turn++) await conversation.playTurn(turn)
    } finally {
      await served.stop()
    }
    await rename(store, kept)
  }
  await cp(kept, store, { recursive: true })
  return { dir, store, turns }
}

async function costOf(served: Served, work: () => Promise<unknown>): Promise<Cost> {
  const [cpuMs, replyBytes] = [served.cpuMs(), served.replyBytes]
  await work()
  return { cpuMs: served.cpuMs() - cpuMs, replyBytes: served.replyBytes - replyBytes }
}

function mean(costs: Cost[]): Cost {
  const of = (field: keyof Cost): number => costs.reduce((sum, cost) => sum + cost[field], 0) / costs.length
  return { cpuMs: of('cpuMs'), replyBytes: of('replyBytes') }
}

/** Cold is the first call of a new process, and warm is the same call again. */
async function measureRead(
  engine: string,
  { dir, store }: History,
  read: (served: Served) => Promise<unknown>,
  rounds: number,
): Promise<Cost[]> {
  const [cold, warm]: [Cost[], Cost[]] = [[], []]
  for (let round = 0; round < rounds; round++) {
    const served = new Served(engine, dir, store)
    try {
      for (const costs of [cold, warm]) costs.push(await costOf(served, () => read(served)))
    } finally {
      await served.stop()
    }
  }
  return [mean(cold), mean(warm)]
}

async function measureUpdate(engine: string, { dir, store, turns }: History): Promise<Cost> {
  const served = new Served(engine, dir, store)
  const conversation = new Conversation(served, dir)
  const original = await readFile(join(dir, BUSY_FILE))
  let after: string | undefined
  const readTimeline = async (): Promise<void> => {
    const request = { session: SESSION, after }
    after = ((await served.call('timeline', request)) as { cursor?: string }).cursor
  }
  try {
    await readTimeline()
    const costs = []
    for (let update = 0; update < UPDATES; update++) {
      const [turn, step] = [turnKey(turns + 1 + Math.floor(update / 10)), (update % 10) + 1]
      if (step === 1) await conversation.startTurn(turn)
      await conversation.edit(turn, step, BUSY_FILE)
      costs.push(await costOf(served, readTimeline))
    }
    return mean(costs)
  } finally {
    await served.stop()
    await writeFile(join(dir, BUSY_FILE), original)
  }
}
