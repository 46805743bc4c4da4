// What differs between the formats of dsh's session logs.
// The imports are whole modules, since a named import that a later dsh drops would keep the plugin from loading.
import * as llm from '@deepseek-ai/dsh-llm'
import * as session from '@deepseek-ai/dsh-session'
import type { Notice } from './listeners.ts'
import type { LaterSessionModule } from './dsh-types.ts'

/** The log format of dsh 0.1.7 and later, which refuses the source kind `plugin`. */
const FORMAT_WITH_NAMED_KINDS = 4

export const seedBuilder = (): LaterSessionModule['buildForkSeed'] => (session as LaterSessionModule).buildForkSeed

export function noticeMessage({ text, summary }: Notice): session.UserMessage {
  // The named kind is what dsh's migration makes of earlier notices.
  const producer =
    session.SESSION_FORMAT_VERSION < FORMAT_WITH_NAMED_KINDS
      ? { kind: 'plugin', plugin: 'filesnap' }
      : { kind: 'plugin:filesnap' }
  const source = { ...producer, form: 'notice', summary } as session.UserMessage['source']
  return llm.createUserMessage({ content: [{ type: 'text', text }], source })
}
