// Joins the engine's origins of a file's lines with what the session logs say about those turns.
import type { Blame, BlamedFile, BlamedLine, OriginTurn } from '../../shared/history.ts'
import { isNotOurs, type WirePath } from '../../shared/files.ts'
import { MAX_CONTENT_PAGE } from '../../shared/rpc.ts'
import { excerpt } from '../../shared/text/format.ts'
import type { Conversation, Header, LoggedTurn } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import type { Families } from './families.ts'
import { PROMPT_LENGTH } from './subjects.ts'

export async function readBlame(
  engine: Engine,
  families: Families,
  self: Conversation,
  request: WirePath & { at?: string },
  signal?: AbortSignal,
): Promise<Blame> {
  const blame = await engine.call(self, 'blame', { ...request, session: self.id }, { signal })

  const isOwn = ({ turn }: { turn?: string }): boolean => !turn || self.turns.some(({ key }) => key === turn)
  const others = blame.origins.every(isOwn) ? [] : await families.everyone(self)
  const origins = blame.origins.map(({ turn: key, step, ...origin }) => {
    // Another conversation's work counts as outside, and is an agent's all the same.
    const isAgents = !isNotOurs(origin.author) || 'session' in origin.author
    return { ...origin, turn: key && isAgents ? describeTurn([self, ...others], key, step) : undefined }
  })
  return { ...blame, origins }
}

/** The first of `conversations` is the one that asks. */
function describeTurn(conversations: Conversation[], key: string, step: number | undefined): OriginTurn | undefined {
  for (const [index, { id, title, turns }] of conversations.entries()) {
    const turn = turns.find((candidate) => candidate.key === key)
    if (!turn) continue
    const prompt = excerpt(turn.prompt, PROMPT_LENGTH)
    const words = wordsAt(turn, step)
    return { session: id, title: index > 0 ? title : undefined, key, turn: turn.turn, step, prompt, words }
  }
  return undefined
}

/** An agent often says what it is about to do and then works in silence, or explains only at the end. */
export function wordsAt({ words }: LoggedTurn, step = Infinity): string | undefined {
  const said = [...(words ?? [])]
  return (said.findLast(([saidAt]) => saidAt <= step) ?? said.at(-1))?.[1]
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
