import { appendFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Dsh } from '../../e2e/support/dsh.ts'
import { Session } from '../../e2e/support/session.ts'
import { createSample } from './sample.ts'
import * as turns from './turns.ts'

export interface Demo {
  main: Session
  /** Branched after turn 2, with one turn of its own. */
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

  await sleep(SETTLE_MS)
  const branch = await main.branch()
  await branch.rename('Limits across servers')
  await play(branch, turns.sketchRedis)

  await play(main, turns.writeTests)
  await play(main, turns.renameStore)

  // The user's own edit, between two turns.
  await sleep(SETTLE_MS)
  await appendFile(join(workspace, 'NOTES.md'), '- Ask Mei whether 20 a minute is enough for the mobile app.\n')

  await play(main, turns.deleteLegacy)
  await play(main, turns.recolourLogo)

  // A visitor may open any directory in the shell. With the scripts gone, no prompt can make the model change it.
  dsh.model.reset()
  return { main, branch }
}
