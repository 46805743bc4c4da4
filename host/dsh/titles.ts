// A fork has a stand-in title until its first prompt names it. dsh names only conversations that have no parent.
import type { Context } from '@deepseek-ai/cordis'
import type { Session } from '@deepseek-ai/dsh-session'
import { excerpt } from '../../shared/text/format.ts'
import { onlyGoesOn } from '../../shared/text/going-on.ts'
import type { Locale } from '../../shared/text/locale.ts'
import type { Adapters } from './adapters.ts'
import { isHandedOver } from './handover.ts'
import type { Listeners } from './listeners.ts'
import { textOf } from './log.ts'

const SUFFIXES: Record<Locale, (turn: number, step: number) => string> = {
  en: (turn, step) => (step > 1 ? ` (before step ${turn}.${step})` : ` (before turn ${turn})`),
  zh: (turn, step) => (step > 1 ? `（步骤 ${turn}.${step} 之前）` : `（第 ${turn} 轮之前）`),
}
/** Matches a stand-in title in either language, since the user may change language before the fork's first prompt. */
const STAND_IN = /( \(before (turn|step) [\d.]+\)|（(第 \d+ 轮|步骤 [\d.]+ )之前）)$/
/** dsh cuts a title here, and what we add to one must survive. */
const MAX_TITLE_BYTES = 80
const MAX_BYTES = 60

const NUMBER = /^\(\d+\) /

export const isStandIn = (title: string): boolean => STAND_IN.test(title)

const nameIn = (title: string): string => title.replace(STAND_IN, '').replace(NUMBER, '')

function shorten(text: string, maxBytes = MAX_BYTES): string {
  let length = maxBytes
  while (Buffer.byteLength(excerpt(text, length)) > maxBytes) length -= 1
  return excerpt(text, length)
}

export function standInTitle(sourceTitle: string, turn: number, step: number | undefined, locale: Locale): string {
  const suffix = SUFFIXES[locale](turn, step ?? 1)
  const room = Math.min(MAX_BYTES, MAX_TITLE_BYTES - Buffer.byteLength(suffix))
  return shorten(nameIn(sourceTitle), room) + suffix
}

/** Attempts share their name. The number goes first, since the sidebar cuts off the end. */
function distinctTitle(words: string, taken: string[]): string {
  const name = shorten(words)
  let title = name
  for (let attempt = 2; taken.includes(title); attempt += 1) title = `(${attempt}) ${name}`
  return title
}

export function nameForks(ctx: Context, families: Listeners['families'], { features, sessions }: Adapters): void {
  const titleOf = (session: Session): string =>
    features.attempt('sessionTitle', () => features.service('sessionTitle')?.get(session)?.title) ?? ''
  const hasStandIn = (session: Session): boolean => isStandIn(titleOf(session))

  ctx.on('session/event', async (session, event) => {
    if (event.type !== 'user/message' || event.data.source.kind !== 'user' || isHandedOver(event.data)) return
    const root = sessions.root(session)
    const prompt = textOf(event.data).trim()
    if (root?.id !== session.id || !root.forked || !prompt || !hasStandIn(session)) return
    // Where the source is put away, the fork takes its place in the sidebar, and is looked for under its name.
    const takesPlace = sessions.canUnarchive()
    if (!takesPlace && onlyGoesOn(prompt)) return
    const name = takesPlace ? nameIn(titleOf(session)) : prompt
    const title = distinctTitle(name, await families.titles(root.id).catch(() => []))
    // The user may have named the fork meanwhile.
    if (hasStandIn(session))
      features.attempt('sessionTitle', () => features.service('sessionTitle')?.rename(session, title))
  })
}
