// What may be written to this dsh's session logs. dsh checks an event only as it saves it, and a refusal then fails the
// turn and blocks the events behind it. So nothing is written to a format that we have not read.
// The imports are whole modules, since a named import that a later dsh drops would keep the plugin from loading.
import * as llm from '@deepseek-ai/dsh-llm'
import * as session from '@deepseek-ai/dsh-session'
import type { Notice } from '../capture/notice.ts'
import type { LaterSessionModule } from './dsh-types.ts'

/** Of dsh 0.1.0. */
export const TESTED_FORMAT = 0
/** Of dsh 0.1.7 to 0.2.3. */
const LATEST_FORMAT = 4

export const logFormat = (): number => session.SESSION_FORMAT_VERSION ?? Infinity

export const isKnownFormat = (): boolean => logFormat() <= LATEST_FORMAT

export const seedBuilder = (): LaterSessionModule['buildForkSeed'] => (session as LaterSessionModule).buildForkSeed

/** Up to format 3, a fork's seed is a plain prefix of its source's events. */
export const knowsSeeds = (): boolean => logFormat() < LATEST_FORMAT || (isKnownFormat() && seedBuilder() !== undefined)

export function noticeMessage({ text, summary }: Notice): session.UserMessage | undefined {
  if (!isKnownFormat()) return undefined
  // Format 4 refuses the kind `plugin`. This is what its migration makes of our earlier notices.
  const producer = logFormat() < LATEST_FORMAT ? { kind: 'plugin', plugin: 'filesnap' } : { kind: 'plugin:filesnap' }
  const source = { ...producer, form: 'notice', summary } as session.UserMessage['source']
  return llm.createUserMessage({ content: [{ type: 'text', text }], source })
}
