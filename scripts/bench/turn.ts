// What the plugin adds to a turn in the real dsh: the same scripted turn with it and without it, in turn.
import { mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Dsh } from '../../e2e/support/dsh.ts'
import { ScriptedModel } from '../../e2e/support/model.ts'
import { Session } from '../../e2e/support/session.ts'
import { bash, edit, read, say, write } from '../../e2e/support/steps.ts'
import { buildEngine, pack } from '../build.ts'
import { ensureHarness } from '../setup.ts'
import { announce, fromUserDir, TaskError } from '../tools.ts'
import { describeMachine, figure, median, printTable } from './figures.ts'
import { benchDir, DEFAULT_TREES, prepareTree } from './trees.ts'

const MODEL_MS = 1000
const ROUNDS = 15

export async function benchTurn(args: string[]): Promise<void> {
  const engine = await buildEngine()
  await ensureHarness()
  const scratch = join(benchDir, 'turn')
  await rm(scratch, { recursive: true, force: true })
  await mkdir(scratch, { recursive: true })
  const model = await ScriptedModel.start()
  const plain = await Dsh.create({ root: join(scratch, 'plain'), model })
  const plugged = await Dsh.create({ root: join(scratch, 'plugged'), model })
  try {
    await plugged.install(await pack(scratch, engine))
    await Promise.all([plain.start(), plugged.start()])
    const rows = [['Five steps', 'Without', 'With', 'Added', 'Added before the first request']]
    for (const name of args.length > 0 ? args : ['M', 'L']) {
      const { dir } = await prepareTree(DEFAULT_TREES.includes(name) ? name : fromUserDir(name))
      announce(`Playing turns on ${name}`)
      const sessions = [await Session.create(plain, dir), await Session.create(plugged, dir)] as const
      const rounds = []
      // The first round holds the first capture, and does not count.
      for (let round = 0; round <= ROUNDS; round++)
        rounds.push([await playTurn(sessions[0]), await playTurn(sessions[1])] as const)
      const counted = rounds.slice(1)
      const columns = [
        counted.map(([without]) => without.whole),
        counted.map(([, withIt]) => withIt.whole),
        counted.map(([without, withIt]) => withIt.whole - without.whole),
        counted.map(([without, withIt]) => withIt.firstReply - without.firstReply),
      ]
      rows.push([name, ...columns.map((samples) => `${Math.round(median(samples))} ms`)])
    }
    console.log(`${describeMachine()}; the model answers after ${figure(MODEL_MS)} ms`)
    printTable(rows)
  } finally {
    await Promise.all([plain.stop(), plugged.stop(), model.close()])
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 })
  }
}

/** Times come from the harness's own log. */
async function playTurn(session: Session): Promise<{ whole: number; firstReply: number }> {
  const file = `bench-${crypto.randomUUID()}.txt`
  const steps = [write(file, 'one\n'), read(file), edit(file, 'one', 'two'), bash(`rm ${file}`), say('Done.')]
  await session.begin(
    `Work on ${file}`,
    steps.map((step) => ({ ...step, delayMs: MODEL_MS })),
  )
  // Polling during the turn would be in the figure.
  await sleep(steps.length * MODEL_MS + 1000)
  await session.idle()
  const events = await session.events()
  const turn = events.slice(events.findLastIndex(({ type }) => type === 'turn/start'))
  const since = (type: string): number => {
    const event = turn.find((candidate) => candidate.type === type)
    if (!event || !turn[0]) throw new TaskError(`The turn logged no ${type}.`)
    return event.time - turn[0].time
  }
  return { whole: since('turn/end'), firstReply: since('assistant/message') }
}
