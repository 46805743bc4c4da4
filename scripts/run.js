// The entry of every npm script. Plain JavaScript with no dependencies, because it runs on a fresh clone and on
// Node 20. It provides a newer Node and the npm packages, then hands over to tasks.ts.
import { spawn, spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('..', import.meta.url))
const isWindows = process.platform === 'win32'
const parent = process.ppid

/** Output goes to stderr, since `npm pack` prints its result on stdout. @type {(...argv: string[]) => boolean} */
function succeeds(command, ...args) {
  // On Windows npm is a batch file, which only a shell runs. So an argument with a space needs quotes.
  return spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], shell: isWindows }).status === 0
}

/** @type {(message: string) => never} */
function fail(message) {
  console.error(message)
  process.exit(1)
}

/** The path of a Node that dsh runs on: 22.19 or later, except 23. @returns {string} */
function suitableNode() {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number)
  if (major >= 24 || (major === 22 && minor >= 19)) return process.execPath

  // Not in the checkout, which may be in the temporary directory: bubblewrap hides that from the agent's commands.
  const dir = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'dsh-filesnap-timeline', 'node')
  const prefix = isWindows ? `"${dir}"` : dir
  const places = ['bin/node', 'node.exe', 'node_modules/node/bin/node', 'node_modules/node/bin/node.exe']
  const installed = () => places.map((place) => join(dir, place)).find(existsSync)
  if (!installed()) {
    console.error(`dsh does not run on Node ${process.versions.node}. Installing Node 24 into ${dir}.`)
    if (!succeeds('micromamba', 'create', '--yes', '--quiet', '--prefix', prefix, '-c', 'conda-forge', 'nodejs=24')) {
      succeeds('npm', 'install', '--prefix', prefix, '--no-audit', '--no-fund', 'node@24')
    }
  }
  return installed() ?? fail('Could not install Node 24. Install Node 22.19 or later and try again.')
}

/** Whether node_modules holds what the lockfile asks for. @returns {boolean} */
function packagesAreCurrent() {
  /** @type {(file: string) => Record<string, { version: string, optional?: boolean }>} */
  const packages = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {})
  const have = packages(join(root, 'node_modules/.package-lock.json'))
  const want = Object.entries(packages(join(root, 'package-lock.json')))
  return want.every(([path, { version, optional }]) => !path || optional || have[path]?.version === version)
}

const node = suitableNode()
process.env.PATH = [dirname(node), join(root, 'node_modules/.bin'), process.env.PATH].join(delimiter)

// With scripts, `prepare` would build what the task is about to build.
if (!packagesAreCurrent() && !succeeds('npm', 'ci', '--ignore-scripts', '--no-audit', '--no-fund')) {
  fail('Could not install the npm packages.')
}

const task = spawn(node, [join(root, 'scripts/tasks.ts'), ...process.argv.slice(2)], { stdio: 'inherit' })
// On Windows, Ctrl+C reaches the task by itself, and a signal would end it before it has cleared up.
process.on('SIGINT', () => isWindows || task.kill('SIGINT'))
process.on('SIGTERM', () => task.kill('SIGTERM'))
// npm passes a signal only to the shell between it and us, and some shells then end without passing it on.
const orphanCheck = setInterval(() => {
  if (process.ppid === parent || !process.env.npm_lifecycle_event) return
  clearInterval(orphanCheck)
  task.kill('SIGTERM')
}, 200)
task.on('exit', (code) => process.exit(code ?? 1))
