import type { Locale } from '../../shared/text/locale.ts'

/** Which language each conversation is read in. Unless the user has chosen one, only the page knows it. */
export class Languages {
  readonly #bySession = new Map<string, Locale>()
  readonly #listeners = new Set<() => void>()
  #latest: Locale = 'en'

  /** Of the page that spoke last, for what dsh shows alike in every conversation. */
  get latest(): Locale {
    return this.#latest
  }

  /** English for a conversation that no page has shown, as one that a script drives. */
  of(session: string): Locale {
    return this.#bySession.get(session) ?? 'en'
  }

  shown(session: string, locale: Locale): void {
    this.#bySession.set(session, locale)
    if (locale === this.#latest) return
    this.#latest = locale
    for (const listener of this.#listeners) listener()
  }

  /** Returns a function that removes the listener. */
  onLatestChanged(listener: () => void): () => void {
    this.#listeners.add(listener)
    return () => void this.#listeners.delete(listener)
  }
}
