export const LOCALES = ['en', 'zh'] as const
export type Locale = (typeof LOCALES)[number]

let readLocale = (): Locale => 'en'

/** The language of whatever is being worded now. */
export const currentLocale = (): Locale => readLocale()

/** For the page, which has one reader. The host has many, and stays in English outside `inLocale`. */
export function followLocale(source: () => Locale): void {
  readLocale = source
}

/** Words something for one reader. `write` must not wait: the language ends when it returns. */
export function inLocale<Text>(locale: Locale, write: () => Text): Text {
  const outer = readLocale
  readLocale = () => locale
  try {
    return write()
  } finally {
    readLocale = outer
  }
}

/**
 * A table of strings and sentence-making functions that follows the current language.
 * Read its entries while rendering, not at import, so that a component redraws when the language changes.
 */
export function defineText<Table extends object>(tables: { en: Table; zh: NoInfer<Table> }): Readonly<Table> {
  const text = {} as Table
  for (const key of Object.keys(tables.en) as (keyof Table)[]) {
    Object.defineProperty(text, key, { enumerable: true, get: () => tables[currentLocale()][key] })
  }
  return text
}
