import { signal } from '@preact/signals'
import { readSaved, save } from '../../saved.ts'
import type { DiffStyle } from '../diff/layout.ts'
import type { Entry } from '../entries.ts'

export const preferredStyle = signal<DiffStyle>(readSaved('diff-style') === 'unified' ? 'unified' : 'split')

export function preferStyle(style: DiffStyle): void {
  preferredStyle.value = style
  save('diff-style', style)
}

export const prefersNoWhitespace = signal(readSaved('whitespace') === 'hidden')

export function preferNoWhitespace(hidden: boolean): void {
  prefersNoWhitespace.value = hidden
  save('whitespace', hidden ? 'hidden' : 'shown')
}

const encodings = signal<ReadonlyMap<string, string | undefined>>(new Map())
const fileKey = (session: string, { key }: Pick<Entry, 'key'>): string => `${session} ${key}`

/**
 * The encoding that the user chose for a file that is not UTF-8. The choice holds for every version of that one file.
 */
export const encodingOf = (session: string, entry: Pick<Entry, 'key'>): string | undefined =>
  encodings.value.get(fileKey(session, entry))

export function chooseEncoding(session: string, entry: Pick<Entry, 'key'>, encoding: string | undefined): void {
  encodings.value = new Map(encodings.peek()).set(fileKey(session, entry), encoding)
}
