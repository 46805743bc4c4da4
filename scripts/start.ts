// `npm start`: the packed plugin in the real dsh web shell, on a sample project or on the user's own.
import { existsSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Dsh } from '../e2e/support/dsh.ts'
import { chosenVersion, NPM_VERSION } from '../e2e/support/harness.ts'
import { ScriptedModel } from '../e2e/support/model.ts'
import { addWorkspace } from '../e2e/support/session.ts'
import { buildEngine, pack } from './build.ts'
import { playDemo } from './demo/play.ts'
import { DEMO_SETTINGS } from './demo/sample.ts'
import { EXPLANATION } from './demo/turns.ts'
import { ensureHarness } from './setup.ts'
import { announce, cacheDir, fromUserDir, TaskError } from './tools.ts'

const version = chosenVersion ?? NPM_VERSION

export async function start([dir, ...extra]: string[]): Promise<void> {
  if (extra.length > 0 || dir?.startsWith('-')) throw new TaskError('Usage: npm start [-- <directory>]')
  await (dir === undefined ? startDemo() : startOnProject(fromUserDir(dir)))
}

async function startDemo(): Promise<void> {
  await ensureHarness(version)
  const root = await claim('demo')
  const workspace = join(root, 'shortlink')
  const played = join(root, 'played')
  // A play-through that was cut short starts over.
  if (!existsSync(played)) await rm(root, { recursive: true, force: true })

  const model = await ScriptedModel.start(EXPLANATION)
  try {
    await serve(
      await Dsh.create({ version, root, model, settings: DEMO_SETTINGS, keepSettings: true }),
      async (dsh) => {
        if (!existsSync(played)) {
          announce('Playing a conversation through the real agent')
          await playDemo(dsh, workspace, (prompt) => console.error(`  ${prompt}`))
          await writeFile(played, '')
        }
        return [
          'Choose "Rate limiting" in the sidebar. Open its Timeline tab, or click Rewind above any prompt.',
          `The model is scripted, and the sample project is in ${workspace}`,
          'For your own project and the real model, set DEEPSEEK_API_KEY and run: npm start -- <directory>',
        ]
      },
    )
  } finally {
    await model.close()
  }
}

async function startOnProject(dir: string): Promise<void> {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) throw new TaskError(`${dir} is not a directory.`)
  if (!process.env.DEEPSEEK_API_KEY) {
    throw new TaskError(
      `Set DEEPSEEK_API_KEY to work on ${dir}. The scripted model never runs in your own directory.\n` +
        'For the demo, which needs no key, run `npm start` alone.',
    )
  }
  await ensureHarness(version)
  // A home apart from the demo's, so that these conversations never meet the scripted model.
  await serve(
    await Dsh.create({ version, root: await claim('projects'), model: 'real', keepSettings: true }),
    async (dsh) => {
      await addWorkspace(dsh, realpathSync(dir))
      return [`Working on ${dir} with the real model.`]
    },
  )
}

/** Installs a fresh build and runs `dsh web` until a signal. `prepare` returns the lines to print under the URL. */
async function serve(dsh: Dsh, prepare: (dsh: Dsh) => Promise<string[]>): Promise<void> {
  const port = Number(process.env.PORT || 0)
  if (!Number.isInteger(port) || port < 0 || port > 65_535) throw new TaskError('PORT must be a port number.')
  const engine = await buildEngine()
  await installBuild(dsh, engine)
  announce('Starting dsh web')

  let interrupted = false
  const stop = (): void => {
    // Ctrl+C arrives several times: from the terminal, and passed on by npm and run.js.
    if (!interrupted) void dsh.stop()
    interrupted = true
  }
  process.on('SIGINT', stop).on('SIGTERM', stop)
  try {
    await dsh.start(port).catch((error: Error) => Promise.reject(new TaskError(error.message)))
    const lines = await prepare(dsh)
    lines.push(`The settings are in ${dsh.settingsFile}`, 'Ctrl+C stops it. The conversations and settings are kept.')
    console.log(['', `Open ${dsh.loginUrl}`, '', ...lines].join('\n  '))
    await dsh.exited()
    throw new TaskError(`dsh web stopped unexpectedly:\n${dsh.log}`)
  } catch (error) {
    if (!interrupted) throw error
  } finally {
    if (!interrupted) await dsh.stop()
    await dsh.exited()
  }
}

/** pnpm keeps what it has installed if the tarball's path is the same, so each build gets a path of its own. */
async function installBuild(dsh: Dsh, engine: string): Promise<void> {
  const builds = join(dsh.root, 'builds')
  const current = String(Date.now())
  await dsh.install(await pack(join(builds, current), engine))
  for (const name of await readdir(builds)) if (name !== current) await rm(join(builds, name), { recursive: true })
}

/** Returns a directory under .cache for this process alone. Two dsh processes on one home corrupt its session logs. */
async function claim(purpose: string): Promise<string> {
  // A later dsh rewrites the session logs in a format that an earlier one cannot read.
  const name = version === NPM_VERSION ? purpose : `${purpose}-${version}`
  await mkdir(cacheDir, { recursive: true })
  const pidFile = join(cacheDir, `${name}.pid`)
  const owner = existsSync(pidFile) && Number(readFileSync(pidFile, 'utf8'))
  if (owner && isRunning(owner)) {
    throw new TaskError(`npm start is already running as process ${owner}. If that is wrong, delete ${pidFile}`)
  }
  writeFileSync(pidFile, String(process.pid))
  process.on('exit', () => rmSync(pidFile, { force: true }))
  return join(cacheDir, name)
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}
