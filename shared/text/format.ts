// Counts, lists and excerpts, in the current language.
import { currentLocale, defineText } from './locale.ts'

/** Each with its measure word. */
const CHINESE_NOUNS = {
  file: '个文件',
  path: '个路径',
  point: '个还原点',
  'named point': '个命名还原点',
  rescue: '个救援点',
  turn: '轮',
  'later turn': '个后续轮次',
  'more line': '行',
  'unprotected path': '个未受保护的路径',
}

const text = defineText({
  en: {
    count: (amount: number, noun: keyof typeof CHINESE_NOUNS) =>
      `${formatNumber(amount)} ${noun}${amount === 1 ? '' : 's'}`,
    comma: ', ',
    more: (rest: number) => ` and ${rest} more`,
    space: ' ',
    quoted: (words: string) => `"${words}"`,
    aside: (words: string) => ` (${words})`,
    labelled: (label: string, words: string) => `${label}: ${words}`,
  },
  zh: {
    count: (amount, noun) => `${formatNumber(amount)} ${CHINESE_NOUNS[noun]}`,
    comma: '、',
    more: (rest) => `，另有 ${rest} 项`,
    space: '',
    quoted: (words) => `“${words}”`,
    aside: (words) => `（${words}）`,
    labelled: (label, words) => `${label}：${words}`,
  },
})

export const formatNumber = (value: number): string => value.toLocaleString(currentLocale())

export const count = (amount: number, noun: keyof typeof CHINESE_NOUNS): string => text.count(amount, noun)

const UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB']

export function size(bytes: number): string {
  let amount = bytes
  let unit = 0
  // From 999.5 a size would round to 1,000.
  for (; amount >= 999.5 && unit < UNITS.length - 1; unit++) amount /= 1024
  return `${amount.toLocaleString(currentLocale(), { maximumFractionDigits: amount < 10 ? 1 : 0 })} ${UNITS[unit]}`
}

export function listed(items: readonly string[], limit = 20): string {
  return items.slice(0, limit).join(text.comma) + (items.length > limit ? text.more(items.length - limit) : '')
}

/** Joins those that are there. */
export const sentences = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(text.space)

export const inQuotes = (words: string): string => text.quoted(words)

/** In brackets, to follow a word. Nothing if there are no words. */
export const aside = (words: string | false | undefined): string => (words ? text.aside(words) : '')

export const labelled = (label: string, words: string): string => text.labelled(label, words)

/** The start of a text, on one line, cut between characters. */
export function excerpt(whole: string, length = 60): string {
  const characters = Array.from(
    whole
      .trimStart()
      .slice(0, 4 * length)
      .replace(/\s+/g, ' ')
      .trimEnd(),
  )
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : characters.join('')
}

/** A control character's picture (␊), or else the character's code. */
export function visibleCharacter(character: string): string {
  const code = character.charCodeAt(0)
  return code < 0x20 ? String.fromCharCode(0x2400 + code) : `‹U+${code.toString(16).toUpperCase().padStart(4, '0')}›`
}

/** For a page: spells out the characters of a name that are invisible or would reorder it. */
export const visibleName = (name: string): string =>
  name.replace(/[\p{Cc}\p{Bidi_Control}\u200b\ufeff]/gu, visibleCharacter)
