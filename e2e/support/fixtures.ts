import { cp, mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { test as base, expect, type TestInfo } from '@playwright/test'
import { Dsh, type DshOptions, type Profile } from './dsh.ts'
import { MAIN_VERSION } from './harness.ts'
import { ScriptedModel } from './model.ts'
import { addWorkspace, listSessions, Session } from './session.ts'
import { Shell } from './shell.ts'

export interface PrivateDshOptions extends Pick<DshOptions, 'settings' | 'patch' | 'env'> {
  /** The profiles that have the plugin. The default is the web profile. */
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

/** What a project of the Playwright configuration chooses. */
export interface ProjectOptions {
  dshVersion: string
  /** Hides bubblewrap from dsh, which then confines commands with Landlock. */
  landlock: boolean
}

interface WorkerFixtures extends ProjectOptions {
  scratch: string
  workerModel: ScriptedModel
  /** Makes a home with a copy of each profile, so that a worker installs the plugin only once. */
  prepareDsh: (options: PrivateDshOptions) => Promise<Dsh>
  /** Starts on first use, so that tests with a private dsh do not pay for it. */
  sharedDsh: () => Promise<Dsh>
}

export const test = base.extend<TestFixtures, WorkerFixtures>({
  dshVersion: [MAIN_VERSION, { scope: 'worker', option: true }],
  landlock: [false, { scope: 'worker', option: true }],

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

  prepareDsh: [
    async ({ scratch, workerModel: model, dshVersion: version, landlock }, use) => {
      const bin = await mkdtemp(join(scratch, 'bin-'))
      await writeFile(join(bin, 'bwrap'), '#!/bin/sh\nexit 1\n', { mode: 0o755 })
      const sandbox = landlock && { PATH: bin + delimiter + process.env.PATH }
      // pnpm records the paths of the tarball and of its store, so all homes lie side by side and share one store.
      const create = async (options: PrivateDshOptions) => {
        const env = { npm_config_store_dir: join(scratch, 'pnpm-store'), ...sandbox, ...options.env }
        return Dsh.create({ ...options, version, env, root: await mkdtemp(join(scratch, 'dsh-')), model })
      }
      const template = await create({})
      const installed = new Set<Profile>()
      await use(async (options) => {
        const dsh = await create(options)
        for (const profile of options.profiles ?? ['web']) {
          if (!installed.has(profile)) await template.install(tarball(), profile)
          installed.add(profile)
          await cp(template.profileDir(profile), dsh.profileDir(profile), { recursive: true, verbatimSymlinks: true })
        }
        return dsh
      })
    },
    { scope: 'worker' },
  ],

  sharedDsh: [
    async ({ prepareDsh }, use) => {
      let dsh: Dsh | undefined
      await use(async () => {
        dsh ??= await prepareDsh({})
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

  // Asking for `model` clears the scripts of the test before.
  createDsh: async ({ prepareDsh, model: _model }, use, testInfo) => {
    const created: Dsh[] = []
    await use(async (options = {}) => {
      const dsh = await prepareDsh(options)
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
