import { signal } from '@preact/signals'
import { PACKAGE_NAME } from '../../shared/rpc.ts'
import type { DiffStyle } from './diff/layout.ts'

const STYLE_KEY = `${PACKAGE_NAME}.diff-style`

function savedStyle(): DiffStyle {
  try {
    return localStorage.getItem(STYLE_KEY) === 'unified' ? 'unified' : 'split'
  } catch {
    return 'split'
  }
}

export const preferredStyle = signal(savedStyle())

export function preferStyle(style: DiffStyle): void {
  preferredStyle.value = style
  try {
    localStorage.setItem(STYLE_KEY, style)
  } catch {
    // Storage is blocked or full, so the choice lasts for this page only.
  }
}

/** For files that are not UTF-8. A project that has one usually has more in the same encoding. */
export const preferredEncoding = signal<string | undefined>(undefined)
