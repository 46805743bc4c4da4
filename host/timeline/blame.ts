// Joins the engine's changes to a file, and origins of its lines, with what the session logs say about those turns.
import type { Blame, BlamedFile, BlamedLine, HistoryEndpoints } from '../../shared/history.ts'
import { isNotOurs, type WirePath } from '../../shared/files.ts'
import { MAX_CONTENT_PAGE } from '../../shared/rpc.ts'
import type { FileVersion } from '../../shared/timeline.ts'
import type { Conversations, Header } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import { describeTurn, turnsBehind } from './folder.ts'

export async function readFileHistory(
  engine: Engine,
  conversations: Conversations,
  header: Header,
  path: WirePath,
  signal?: AbortSignal,
): Promise<FileVersion[]> {
  const versions = await engine.call(header, 'fileHistory', path, { signal })
  const turns = await turnsBehind(conversations, await conversations.read(header.id), versions)
  return versions.map((version) => {
    const found = turns.get(version.turn ?? '')
    if (!found || found.conversation.id === header.id) return version
    const { turn, prompt, title } = describeTurn(found, header.id)
    return { ...version, elsewhere: { turn, prompt, title } }
  })
}

export async function readBlame(
  engine: Engine,
  conversations: Conversations,
  header: Header,
  request: HistoryEndpoints['blame']['request'],
  signal?: AbortSignal,
): Promise<Blame> {
  const blame = await engine.call(header, 'blame', { ...request, session: header.id }, { signal })
  const turns = await turnsBehind(conversations, await conversations.read(header.id), blame.origins)
  const origins = blame.origins.map(({ turn: key, step, ...origin }) => {
    const found = key && !isNotOurs(origin.author) ? turns.get(key) : undefined
    return { ...origin, turn: found && describeTurn(found, header.id, step) }
  })
  return { ...blame, origins }
}

/** Puts each line's text beside its origin. */
export async function withText(engine: Engine, header: Header, blame: Blame): Promise<BlamedFile> {
  const { path, state, origins, rewritten } = blame
  const bytes = state.kind === 'file' ? await readContent(engine, header, state.content, state.size) : Buffer.alloc(0)
  const texts = bytes.toString('utf8').split(/\r?\n/)
  const lines = blame.lines.map((origin, index): BlamedLine => {
    const turn = origin === null ? undefined : origins[origin]?.turn
    const session = turn?.session === header.id ? undefined : turn?.session
    const text = texts[index] ?? ''
    return { line: index + 1, text, turn: turn?.turn, step: turn?.step, session, origin: origin ?? undefined }
  })
  return { path: path.path, lines, origins, ...(rewritten && { rewritten }) }
}

async function readContent(engine: Engine, header: Header, content: string, size: number): Promise<Buffer> {
  const pages: Buffer[] = []
  for (let offset = 0; offset < size; offset += MAX_CONTENT_PAGE) {
    const { base64 } = await engine.call(header, 'content', { content, offset, length: MAX_CONTENT_PAGE })
    pages.push(Buffer.from(base64, 'base64'))
  }
  return Buffer.concat(pages)
}
