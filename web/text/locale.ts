import { signal } from '@preact/signals'
import { followLocale, type Locale } from '../../shared/text/locale.ts'

export { defineText, type Locale } from '../../shared/text/locale.ts'

/** The shell's language. */
export const locale = signal<Locale>('en')

followLocale(() => locale.value)
