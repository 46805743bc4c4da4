// What the plugin adds to a turn in the real dsh: the same scripted turn with it and without it, in turn.
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { quote } from 'shlex'
import { Dsh } from '../../e2e/support/dsh.ts'
import { chosenVersion, MAIN_VERSION } from '../../e2e/support/harness.ts'
import { ScriptedModel } from '../../e2e/support/model.ts'
import { Session } from '../../e2e/support/session.ts'
import { bash, edit, read, say, write } from '../../e2e/support/steps.ts'
import { buildEngine, pack } from '../build.ts'
import { ensureHarness } from '../setup.ts'
import { announce, TaskError } from '../tools.ts'
import { describeMachine, figure, median, printTable, timed } from './figures.ts'
import { readOptions } from './options.ts'
import { Served } from './served.ts'
import { benchDir, prepareTree } from './trees.ts'

const MODEL_MS = 1000
/** `walking` has no watcher, as on macOS and Windows. */
const MODES = ['watching', 'walking'] as const
const scratch = join(benchDir, 'turn')

interface Times {
  whole: number
  firstReply: number
  tools: number
}

export async function benchTurn(args: string[]): Promise<void> {
  const { subjects, rounds = 15, chosen: modes } = readOptions(args, MODES)
  const engine = await buildEngine()
  const version = chosenVersion ?? MAIN_VERSION
  await ensureHarness(version)
  await rm(scratch, { recursive: true, force: true })
  await mkdir(scratch, { recursive: true })
  const tarball = await pack(scratch, engine)
  const model = await ScriptedModel.start()
  const plain = await Dsh.create({ version, root: join(scratch, 'plain'), model })
  const plugged = new Map<string, Dsh>()
  try {
    for (const mode of modes) {
      const settings = mode === 'walking' ? { command: await withoutWatcher(engine) } : undefined
      const dsh = await Dsh.create({ version, root: join(scratch, mode), model, settings })
      plugged.set(mode, dsh)
      await dsh.install(tarball)
    }
    const all = [plain, ...plugged.values()]
    await Promise.all(all.map((dsh) => dsh.start()))
    const rows = [
      ['Five steps', 'Without', 'Added', 'Before the first reply', 'In tools', 'One walk', 'Walks: waited for, in all'],
    ]
    for (const name of subjects.length > 0 ? subjects : ['M', 'L']) {
      const { dir } = await prepareTree(name)
      announce(`Playing turns on ${name}`)
      const sessions = await Promise.all(all.map((dsh) => Session.create(dsh, dir)))
      // This round holds the first capture, and does not count.
      for (const session of sessions) await playTurn(session)
      const capturesBefore = await countCaptures()
      const samples = sessions.map((): Times[] => [])
      for (let round = 0; round < rounds; round++) {
        for (const [index, session] of sessions.entries()) samples[index]?.push(await playTurn(session))
      }
      const walks = ((await countCaptures()) - capturesBefore) / rounds

      const [without = [], ...others] = samples
      for (const [index, [mode, dsh]] of [...plugged].entries()) {
        const added = (part: keyof Times): number =>
          median(without.map((times, round) => (others[index]?.[round]?.[part] ?? NaN) - times[part]))
        const times = [median(without.map(({ whole }) => whole)), added('whole'), added('firstReply'), added('tools')]
        const row = [`${name}, ${mode}`, ...times.map((ms) => `${Math.round(ms).toLocaleString('en-US')} ms`)]
        if (mode === 'walking') {
          const walk = await timeWalk(engine, dir, dsh.dataDir)
          row.push(`${figure(walk)} ms`, `${(added('tools') / walk).toFixed(2)}, ${figure(walks)}`)
        }
        rows.push(row)
      }
    }
    console.log(`${describeMachine()}; the model answers after ${figure(MODEL_MS)} ms`)
    printTable(rows)
  } finally {
    await Promise.all([...[plain, ...plugged.values()].map((dsh) => dsh.stop()), model.close()])
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 })
  }
}

const requestLog = join(scratch, 'requests')

/** A script that runs the engine without its watcher, and notes what it is asked. */
async function withoutWatcher(engine: string): Promise<string> {
  const script = join(scratch, 'walking-engine')
  const line = `tee -a ${quote(requestLog)} | FILESNAP_NO_WATCHER=1 ${quote(engine)} "$@"`
  await writeFile(script, `#!/bin/sh\n${line}\n`, { mode: 0o755 })
  return script
}

/** Without a watcher, each is a walk. */
async function countCaptures(): Promise<number> {
  const requests = await readFile(requestLog, 'utf8').catch(() => '')
  return requests.split('\n').filter((line) => line.includes('"call":"capture"')).length
}

async function timeWalk(engine: string, dir: string, store: string): Promise<number> {
  const served = new Served(engine, dir, store, { watcher: false })
  const times = []
  try {
    for (let round = 0; round < 8; round++) {
      times.push(await timed(() => served.call('capture', { session: 'bench', kind: 'step' })))
    }
  } finally {
    await served.stop()
  }
  return median(times.slice(1))
}

/** Times come from the harness's own log. */
async function playTurn(session: Session): Promise<Times> {
  const file = `bench-${crypto.randomUUID()}.txt`
  const steps = [write(file, 'one\n'), read(file), edit(file, 'one', 'two'), bash(`rm ${file}`), say('Done.')]
  await session.begin(
    `Work on ${file}`,
    steps.map((step) => ({ ...step, delayMs: MODEL_MS })),
  )
  // Polling during the turn would be in the figure, and so would its last capture in the next turn's.
  await sleep(steps.length * MODEL_MS + 1200)
  await session.idle()
  const events = await session.events()
  const turn = events.slice(events.findLastIndex(({ type }) => type === 'turn/start'))
  const timesOf = (type: string): number[] => {
    const times = turn.filter((event) => event.type === type).map(({ time }) => time - (turn[0]?.time ?? NaN))
    if (times.length === 0) throw new TaskError(`The turn logged no ${type}.`)
    return times
  }
  const sumOf = (type: string): number => timesOf(type).reduce((sum, time) => sum + time)
  return {
    whole: sumOf('turn/end'),
    firstReply: Math.min(...timesOf('assistant/message')),
    tools: sumOf('tool/result') - sumOf('tool/call'),
  }
}
