// A fork has a stand-in title until its first prompt names it. dsh names only conversations that have no parent.
import type { Context } from '@deepseek-ai/cordis'
import type { Session } from '@deepseek-ai/dsh-session'
import type { Header } from '../harness.ts'
import type { Parts } from '../parts.ts'
import { excerpt } from '../support/english.ts'
import type { Adapters } from './adapters.ts'
import { textOf } from './log.ts'

const STAND_IN = / \(before turn \d+\)$/
/** dsh cuts a title at 80 bytes, and what is added to this must survive. */
const MAX_BYTES = 60

function shorten(text: string): string {
  let length = MAX_BYTES
  while (Buffer.byteLength(excerpt(text, length)) > MAX_BYTES) length -= 1
  return excerpt(text, length)
}

export const standInTitle = (sourceTitle: string, turn: number): string =>
  `${shorten(sourceTitle.replace(STAND_IN, ''))} (before turn ${turn})`

/** Retries share their prompt. The number goes first, since the sidebar cuts off the end. */
function distinctTitle(prompt: string, taken: string[]): string {
  const name = shorten(prompt)
  let title = name
  for (let attempt = 2; taken.includes(title); attempt += 1) title = `(${attempt}) ${name}`
  return title
}

export function nameForks(ctx: Context, { families }: Parts, { features, sessions }: Adapters): void {
  const hasStandIn = (session: Session): boolean =>
    STAND_IN.test(features.attempt('sessionTitle', () => features.service('sessionTitle')?.get(session)?.title) ?? '')

  async function relativesTitles({ id }: Header): Promise<string[]> {
    const self = await sessions.read(id)
    return (await families.members(self, await families.outline(self))).map(({ title }) => title)
  }

  ctx.on('session/event', async (session, event) => {
    if (event.type !== 'user/message' || event.data.source.kind !== 'user') return
    const root = sessions.root(session)
    const prompt = textOf(event.data).trim()
    if (root?.id !== session.id || !root.forked || !prompt || !hasStandIn(session)) return
    const title = distinctTitle(prompt, await relativesTitles(root).catch(() => []))
    // The user may have named it meanwhile.
    if (hasStandIn(session))
      features.attempt('sessionTitle', () => features.service('sessionTitle')?.rename(session, title))
  })
}
