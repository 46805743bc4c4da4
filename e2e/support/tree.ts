import { isUtf8 } from 'node:buffer'
import { createHash } from 'node:crypto'
import { chmod, lstat, mkdir, readdir, readFile, readlink, rm, symlink, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'

/** What to put at a path. `null` removes what is there. */
export type Content =
  | string
  | Uint8Array
  | { content: string | Uint8Array; mode: number }
  | { link: string }
  | { directory: true; mode?: number }
  | null

/** What is at a path. Short text is kept as it is, so that a failed comparison shows a readable difference. */
export type Entry =
  | { type: 'file'; mode: string; text: string }
  | { type: 'file'; mode: string; size: number; sha256: string }
  | { type: 'link'; target: string }
  | { type: 'directory'; mode: string }
  | { type: 'special' }

const MAX_TEXT_BYTES = 64 * 1024

/** Writes the given paths under `root`, with their parent directories, and leaves all others alone. */
export async function writeTree(root: string, tree: Record<string, Content>): Promise<void> {
  for (const [name, content] of Object.entries(tree)) {
    const path = join(root, name)
    if (content === null) {
      await rm(path, { recursive: true, force: true })
      continue
    }
    await mkdir(dirname(path), { recursive: true })
    if (typeof content === 'string' || content instanceof Uint8Array) await writeFile(path, content)
    else if ('link' in content) await symlink(content.link, path)
    else {
      await ('content' in content ? writeFile(path, content.content) : mkdir(path, { recursive: true }))
      if (content.mode !== undefined) await chmod(path, content.mode)
    }
  }
}

/** Every path under `root`, for comparison with `toEqual`. Links are not followed. `skip` lists relative paths. */
export async function readTree(root: string, skip: string[] = []): Promise<Record<string, Entry>> {
  const tree: Record<string, Entry> = {}
  const visit = async (prefix: string): Promise<void> => {
    for (const name of (await readdir(join(root, prefix))).sort()) {
      const path = prefix + name
      if (skip.includes(path)) continue
      const entry = await readEntry(join(root, path))
      tree[path] = entry
      if (entry.type === 'directory') await visit(`${path}/`)
    }
  }
  await visit('')
  return tree
}

async function readEntry(path: string): Promise<Entry> {
  const stats = await lstat(path)
  const mode = (stats.mode & 0o7777).toString(8)
  if (stats.isSymbolicLink()) return { type: 'link', target: await readlink(path) }
  if (stats.isDirectory()) return { type: 'directory', mode }
  if (!stats.isFile()) return { type: 'special' }
  const bytes = await readFile(path)
  if (bytes.length <= MAX_TEXT_BYTES && isUtf8(bytes)) return { type: 'file', mode, text: bytes.toString() }
  return { type: 'file', mode, size: bytes.length, sha256: createHash('sha256').update(bytes).digest('hex') }
}
