import type { Locale } from '../../shared/text/locale.ts'

/** The engine's own exit codes. */
export const EXIT = { done: 0, partial: 1, refused: 2, usage: 3 } as const

/** Control characters, line separators and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

/** Spells out what a terminal would act on. The escapes are JSON's, so this also keeps a line of JSON valid. */
export const visible = (text: string): string =>
  text.replace(
    UNSAFE,
    (character) => SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )

/** A person at a terminal reads the system's language. A script that reads the output always gets English. */
export function terminalLocale({ env, stdout, stderr }: Pick<NodeJS.Process, 'env' | 'stdout' | 'stderr'>): Locale {
  const system = env.LC_ALL || env.LC_MESSAGES || env.LANG || new Intl.DateTimeFormat().resolvedOptions().locale
  return stdout.isTTY && stderr.isTTY && system.startsWith('zh') ? 'zh' : 'en'
}
