import { mkdir, mkdtemp, realpath, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test as base, expect, type TestInfo } from '@playwright/test'
import { Dsh, type DshOptions, type Profile } from './dsh.ts'
import { ScriptedModel } from './model.ts'
import { addWorkspace, listSessions, Session } from './session.ts'
import { Shell } from './shell.ts'

export interface PrivateDshOptions extends Pick<DshOptions, 'settings' | 'patch' | 'env'> {
  /** Where to install the plugin. The default is the web profile. */
  profiles?: Profile[]
}

interface TestFixtures {
  /** Set with `test.use` to make `dsh` private to each test, for settings or restarts. `{}` is enough. */
  privateDsh: PrivateDshOptions | undefined
  /** A running `dsh web` with the packed plugin. The tests of a worker share one, unless `privateDsh` is set. */
  dsh: Dsh
  /** Makes a private dsh with the plugin installed and nothing started. */
  createDsh: (options?: PrivateDshOptions) => Promise<Dsh>
  model: ScriptedModel
  /** An empty directory. */
  workspace: string
  /** A new conversation in `workspace`. */
  session: Session
  /** The test's page, not yet opened. */
  shell: Shell
  /** Uncaught errors of every tab. Any that is left at the end fails the test. */
  pageErrors: Error[]
}

interface WorkerFixtures {
  scratch: string
  workerModel: ScriptedModel
  /** Starts on first use, so that tests with a private dsh do not pay for it. */
  sharedDsh: () => Promise<Dsh>
}

export const test = base.extend<TestFixtures, WorkerFixtures>({
  // Outside the repository, or the workspaces would inherit its ignore rules and its agent instructions.
  scratch: [
    async ({}, use) => {
      const dir = await realpath(await mkdtemp(join(tmpdir(), 'filesnap-worker-')))
      await use(dir)
      await rm(dir, { recursive: true, force: true, maxRetries: 3 })
    },
    { scope: 'worker' },
  ],

  workerModel: [
    async ({}, use) => {
      const model = await ScriptedModel.start()
      await use(model)
      await model.close()
    },
    { scope: 'worker' },
  ],

  sharedDsh: [
    async ({ scratch, workerModel }, use) => {
      let dsh: Dsh | undefined
      await use(async () => {
        dsh ??= await installDsh(scratch, workerModel, {})
        if (!dsh.pid) await dsh.start()
        return dsh
      })
      await dsh?.stop()
    },
    { scope: 'worker' },
  ],

  privateDsh: [undefined, { option: true }],

  model: async ({ workerModel }, use) => {
    workerModel.reset()
    await use(workerModel)
  },

  workspace: async ({ scratch }, use) => {
    const dir = join(await mkdtemp(join(scratch, 'test-')), 'project')
    await mkdir(dir)
    await use(dir)
  },

  createDsh: async ({ scratch, model }, use, testInfo) => {
    const created: Dsh[] = []
    await use(async (options = {}) => {
      const dsh = await installDsh(scratch, model, options)
      created.push(dsh)
      return dsh
    })
    for (const dsh of created) {
      await dsh.stop()
      await attachOnFailure(testInfo, dsh.log)
    }
  },

  dsh: async ({ privateDsh, createDsh, sharedDsh, workspace }, use, testInfo) => {
    if (privateDsh) {
      const dsh = await createDsh(privateDsh)
      await dsh.start()
      return use(dsh)
    }
    const dsh = await sharedDsh()
    const logStart = dsh.log.length
    await use(dsh)
    await attachOnFailure(testInfo, dsh.log.slice(logStart))
    await clearAway(dsh, workspace)
  },

  session: async ({ dsh, workspace }, use) => use(await Session.create(dsh, workspace)),

  shell: async ({ page, dsh }, use) => {
    await use(new Shell(page, dsh))
    // A page that is still open would react to the clean-up of its dsh.
    await page.close()
  },

  pageErrors: async ({}, use) => {
    const errors: Error[] = []
    await use(errors)
    expect(errors, 'uncaught errors in the page').toEqual([])
  },

  context: async ({ context, pageErrors }, use) => {
    context.on('weberror', (event) => pageErrors.push(event.error()))
    await use(context)
  },
})

/** The packed plugin that this run tests. */
export function tarball(): string {
  const path = process.env.FILESNAP_TARBALL
  if (!path) throw new Error('FILESNAP_TARBALL is not set. Run the tests with `npm run e2e`, which packs the plugin.')
  return path
}

async function installDsh(scratch: string, model: ScriptedModel, options: PrivateDshOptions): Promise<Dsh> {
  const dsh = await Dsh.create({ ...options, root: await mkdtemp(join(scratch, 'dsh-')), model })
  for (const profile of options.profiles ?? ['web']) await dsh.install(tarball(), profile)
  return dsh
}

/** Leaves the shared dsh with nothing running and an empty sidebar for the next test. */
async function clearAway(dsh: Dsh, workspace: string): Promise<void> {
  for (const { sessionId, cwd, running } of await listSessions(dsh)) {
    if (cwd !== workspace) continue
    // Best effort: the shell refuses both for a subagent's session.
    if (running) await dsh.api('session.cancel', { sessionId }).catch(() => {})
    await dsh.api('workspace.archiveSession', { sessionId }).catch(() => {})
  }
  await dsh.api('workspace.delete', { workspaceId: await addWorkspace(dsh, workspace) })
}

async function attachOnFailure(testInfo: TestInfo, log: string): Promise<void> {
  if (testInfo.status !== testInfo.expectedStatus && log) await testInfo.attach('dsh web', { body: log })
}
