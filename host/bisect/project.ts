// What a search reads from, and changes in, the project in its copy.
import { existsSync } from 'node:fs'
import { lstat, readFile, rm, writeFile } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { z } from 'zod'

const Manifest = z.object({ scripts: z.record(z.string(), z.string()).optional() })
export type Manifest = z.infer<typeof Manifest>

const MANIFEST = 'package.json'
const SEARCH_PATHS = /^(\w*PATH|VIRTUAL_ENV|CONDA_PREFIX|UV_PROJECT_ENVIRONMENT|\w+_DIR)$/

const textOf = (path: string): Promise<string> => readFile(path, 'utf8').catch(() => '')

/** Keeps every field, in its order. */
export async function readManifest(folder: string): Promise<Manifest | undefined> {
  try {
    const manifest: unknown = JSON.parse((await textOf(join(folder, MANIFEST))).trim())
    return Manifest.safeParse(manifest).success ? (manifest as Manifest) : undefined
  } catch {
    return undefined
  }
}

/** Gives the copy today's test scripts, and any script that it lacks. Returns the file's name if that changed it. */
export async function carryScripts(folder: string, today: Manifest): Promise<string[]> {
  const path = join(folder, MANIFEST)
  const [own, exists] = [await readManifest(folder), await lstat(path).then(Boolean, () => false)]
  const carried = Object.entries(today.scripts ?? {}).filter(
    ([name, line]) => !own?.scripts?.[name] || (/^(pre|post)?test/.test(name) && own.scripts[name] !== line),
  )
  if (carried.length === 0 || (exists && !own)) return []
  const manifest = own ? { ...own, scripts: { ...own.scripts, ...Object.fromEntries(carried) } } : today
  // It may be a link that leads out of the copy.
  await rm(path, { force: true })
  await writeFile(path, `${JSON.stringify(manifest, null, 2)}\n`)
  return [MANIFEST]
}

const TEST_COMMANDS = { 'Cargo.toml': 'cargo test', 'go.mod': 'go test ./...', 'pytest.ini': 'pytest' }

export async function findTestCommand(folder: string): Promise<string | null> {
  const script = (await readManifest(folder))?.scripts?.test
  // `npm init` writes a script that only fails.
  if (script && !script.includes('no test specified')) return 'npm test'
  return Object.entries(TEST_COMMANDS).find(([file]) => existsSync(join(folder, file)))?.[1] ?? null
}

/** The project's own way to build. A Makefile's first target may do anything, unless it is a file. */
export async function findBuild(folder: string): Promise<string | undefined> {
  if ((await readManifest(folder))?.scripts?.build) return 'npm run build'
  const targets = [...(await textOf(join(folder, 'Makefile'))).matchAll(/^(\w[\w./-]*)\s*:(?!=)/gm)].map(
    ([, name]) => name!,
  )
  const target = ['build', 'all'].find((name) => targets.includes(name))
  if (target) return `make -B ${target}`
  return targets[0] && existsSync(join(folder, targets[0])) ? 'make -B' : undefined
}

/** Makes a command or a variable name the copy wherever it names the workspace. */
export function relocate(text: string, workspace: string, folder: string): string {
  const literal = workspace.replace(/[^\w/]/g, '\\$&')
  return text.replace(new RegExp(`(?<![\\w./-])${literal}(?![\\w.-])`, 'g'), () => folder)
}

/** dsh may have been started with the workspace's environment active. */
export function environmentOf(workspace: string, folder: string, lent: string[]): Record<string, string> {
  const env: Record<string, string> = {}
  for (const [name, value = ''] of Object.entries(process.env)) {
    const relocated = SEARCH_PATHS.test(name) ? relocate(value, workspace, folder) : value
    if (relocated !== value) env[name] = relocated
  }
  const has = (...path: string[]): boolean => existsSync(join(folder, ...path))
  // An environment elsewhere may have the workspace as an editable install, which only this path comes before.
  if ((has('pyproject.toml') || has('setup.py')) && !lent.some((path) => has(path, 'pyvenv.cfg'))) {
    const sources = has('src') && !has('src', '__init__.py') ? join(folder, 'src') : folder
    env.PYTHONPATH = [env.PYTHONPATH ?? process.env.PYTHONPATH, sources].filter(Boolean).join(delimiter)
  }
  return env
}
