// Sentences with `{holes}`. They are data, so that facts can be put into one and also read back out of it.
import type { Fact, Facts, Refusal } from '../refusal.ts'
import type { Locale } from './locale.ts'

export const HOLE = /\{(\w+)\}/g

export type HolesOf<Template> = Template extends `${string}{${infer Name}}${infer Rest}` ? Name | HolesOf<Rest> : never

export interface FromEngine {
  /** The engine's whole message, where it differs from `en`: its advice is for the `filesnap` program. */
  engine?: string
}

export type RefusalText = Record<Locale, readonly [cause: string, next: string]> &
  FromEngine & { code: Refusal['code'] }

export type Phrase = Record<Locale, string> & FromEngine

export const fill = (template: string, facts: Facts, format: (name: string, fact: Fact) => string): string =>
  template.replace(HOLE, (_hole, name: string) => format(name, facts[name] ?? ''))

const patterns = new Map<string, RegExp>()

/** What stands in the holes, if the whole of `message` fits the template. */
export function readFacts(template: string, message: string): Facts | undefined {
  const pattern = patterns.get(template) ?? toPattern(template)
  patterns.set(template, pattern)
  const match = pattern.exec(message)
  if (!match) return undefined
  // By position, since a template may have one hole twice and a pattern cannot have one name twice.
  return Object.fromEntries([...template.matchAll(HOLE)].map(([, name], index) => [name, match[index + 1]]))
}

function toPattern(template: string): RegExp {
  const literal = template.replace(/[$()*+.?[\\\]^|]/g, '\\$&')
  return new RegExp(`^${literal.replace(HOLE, '(.*?)')}$`, 's')
}
