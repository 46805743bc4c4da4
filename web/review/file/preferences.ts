import { signal } from '@preact/signals'
import { readSaved, save } from '../../saved.ts'
import type { DiffStyle } from '../diff/layout.ts'

export const preferredStyle = signal<DiffStyle>(readSaved('diff-style') === 'unified' ? 'unified' : 'split')

export function preferStyle(style: DiffStyle): void {
  preferredStyle.value = style
  save('diff-style', style)
}

/** For files that are not UTF-8. A project that has one usually has more in the same encoding. */
export const preferredEncoding = signal<string | undefined>(undefined)
