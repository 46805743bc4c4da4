import { setTimeout as sleep } from 'node:timers/promises'
import type { Dsh } from '../../e2e/support/dsh.ts'
import { Session } from '../../e2e/support/session.ts'
import { rewindInto, succeed } from '../../e2e/support/timeline.ts'
import { createSample, editByHand } from './sample.ts'
import * as turns from './turns.ts'

export interface Demo {
  main: Session
  /** Rewound to before turn 3, with one turn of its own. */
  branch: Session
}

/** Long enough for the capture that closes a turn, which would otherwise credit the next change to that turn. */
const SETTLE_MS = 1000

/** Creates the sample project in `workspace` and plays the demo there. Give `dsh` the DEMO_SETTINGS. */
export async function playDemo(dsh: Dsh, workspace: string, onTurn?: (prompt: string) => void): Promise<Demo> {
  const play = async (session: Session, { prompt, steps }: turns.Turn): Promise<void> => {
    onTurn?.(prompt)
    await session.play(prompt, steps)
  }

  await createSample(workspace)
  const main = await Session.create(dsh, workspace)
  await play(main, turns.addLimiter)
  await main.rename('Rate limiting')
  await play(main, turns.limitPerClient)
  await play(main, turns.writeTests)

  // A detour: rewind, try something else, and come back.
  const branch = await rewindInto(main, 3, 'Limits across servers')
  await play(branch, turns.sketchRedis)
  await succeed(branch, '/redo')
  await play(main, turns.renameStore)

  await sleep(SETTLE_MS)
  await editByHand(workspace)

  await play(main, turns.tidyUp)
  await succeed(main, '/rewind mark ready for review')
  await play(main, turns.recolourLogo)
  await play(main, turns.countVisits)

  // A visitor may open any directory in the shell. With the scripts gone, no prompt can make the model change it.
  dsh.model.reset()
  return { main, branch }
}
