// Joins the engine's origins of a file's lines with what the session logs say about those turns.
import type { Blame, BlamedFile, BlamedLine } from '../../shared/history.ts'
import { isNotOurs, type WirePath } from '../../shared/files.ts'
import { MAX_CONTENT_PAGE } from '../../shared/rpc.ts'
import type { Conversation, Header } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import type { Families } from './families.ts'
import { describeTurn, readFolder } from './folder.ts'

export async function readBlame(
  engine: Engine,
  families: Families,
  self: Conversation,
  request: WirePath & { at?: string },
  signal?: AbortSignal,
): Promise<Blame> {
  const blame = await engine.call(self, 'blame', { ...request, session: self.id }, { signal })

  const { turns } = await readFolder(families, self)
  const origins = blame.origins.map(({ turn: key, step, ...origin }) => {
    const found = key && !isNotOurs(origin.author) ? turns.get(key) : undefined
    return { ...origin, turn: found && describeTurn(found, self.id, step) }
  })
  return { ...blame, origins }
}

/** Puts each line's text beside its origin. */
export async function withText(engine: Engine, header: Header, path: string, blame: Blame): Promise<BlamedFile> {
  const { state, origins, rewritten } = blame
  const bytes = state.kind === 'file' ? await readContent(engine, header, state.content, state.size) : Buffer.alloc(0)
  const texts = bytes.toString('utf8').split(/\r?\n/)
  const lines = blame.lines.map((origin, index): BlamedLine => {
    const turn = origin === null ? undefined : origins[origin]?.turn
    const session = turn?.session === header.id ? undefined : turn?.session
    const text = texts[index] ?? ''
    return { line: index + 1, text, turn: turn?.turn, step: turn?.step, session, origin: origin ?? undefined }
  })
  return { path, lines, origins, ...(rewritten && { rewritten }) }
}

async function readContent(engine: Engine, header: Header, content: string, size: number): Promise<Buffer> {
  const pages: Buffer[] = []
  for (let offset = 0; offset < size; offset += MAX_CONTENT_PAGE) {
    const { base64 } = await engine.call(header, 'content', { content, offset, length: MAX_CONTENT_PAGE })
    pages.push(Buffer.from(base64, 'base64'))
  }
  return Buffer.concat(pages)
}
