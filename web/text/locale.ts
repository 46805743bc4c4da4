import { signal } from '@preact/signals'

export type Locale = 'en' | 'zh'

/** The shell's language. */
export const locale = signal<Locale>('en')

/**
 * A table of strings and sentence-making functions that follows the shell's language.
 * Read its entries while rendering, not at import, so that a component redraws when the language changes.
 */
export function defineText<Table extends object>(tables: { en: Table; zh: NoInfer<Table> }): Readonly<Table> {
  const text = {} as Table
  for (const key of Object.keys(tables.en) as (keyof Table)[]) {
    Object.defineProperty(text, key, { enumerable: true, get: () => tables[locale.value][key] })
  }
  return text
}
