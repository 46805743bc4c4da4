import { mkdir, mkdtemp, realpath, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { chromium, type Browser } from '@playwright/test'
import { launchOptions } from '../e2e/support/chromium.ts'
import { Dsh } from '../e2e/support/dsh.ts'
import { chosenVersion, MAIN_VERSION } from '../e2e/support/harness.ts'
import { ScriptedModel } from '../e2e/support/model.ts'
import { buildEngine, pack } from './build.ts'
import { ensureChromium, ensureHarness } from './setup.ts'

export interface Stage {
  dsh: Dsh
  browser: Browser
  /** Makes an empty directory. */
  workspace(name: string): Promise<string>
}

/** Runs `play` with a fresh build in a private `dsh web`, the scripted model and a browser, and leaves nothing behind. */
export async function onStage(settings: Record<string, unknown>, play: (stage: Stage) => Promise<void>): Promise<void> {
  const engine = await buildEngine()
  const version = chosenVersion ?? MAIN_VERSION
  await ensureHarness(version)
  await ensureChromium()

  const root = await realpath(await mkdtemp(join(tmpdir(), 'filesnap-')))
  const workspace = async (name: string): Promise<string> => {
    await mkdir(join(root, name))
    return join(root, name)
  }
  const model = await ScriptedModel.start()
  const dsh = await Dsh.create({ version, root: join(root, 'dsh'), model, settings })
  let browser: Browser | undefined
  try {
    await dsh.install(await pack(root, engine))
    await dsh.start()
    const options = launchOptions()
    // Subpixel text has coloured fringes on any other screen, and makes a picture larger.
    browser = await chromium.launch({ ...options, args: [...(options.args ?? []), '--disable-lcd-text'] })
    await play({ dsh, browser, workspace })
  } finally {
    await browser?.close()
    await dsh.stop()
    await model.close()
    await rm(root, { recursive: true, force: true, maxRetries: 3 })
  }
}
