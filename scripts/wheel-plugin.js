// Loaded into the executable of DeepSeek's wheel: copies the packages inside it to `tree`, and ends it.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

const ROOTS = [
  '/snapshot/node',
  '/snapshot/deepseek-harness/python/sdk-runtime/src/deepseek_harness_runtime/runtime/node',
]

/** The executable lists some files that it does not hold. @type {(path: string) => Buffer | string[] | undefined} */
function read(path) {
  try {
    return statSync(path).isDirectory() ? readdirSync(path) : readFileSync(path)
  } catch {
    return undefined
  }
}

/** @type {(from: string, to: string) => void} */
function copy(from, to) {
  const content = read(from)
  if (Array.isArray(content)) {
    for (const name of content) copy(join(from, name), join(to, name))
  } else if (content) {
    mkdirSync(dirname(to), { recursive: true })
    writeFileSync(to, content, { mode: 0o755 })
  }
}

/** @type {(ctx: unknown, config: { tree: string }) => never} */
export function apply(_ctx, { tree }) {
  for (const root of ROOTS) if (existsSync(root)) copy(root, tree)
  process.exit(0)
}
