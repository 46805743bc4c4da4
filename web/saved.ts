// What this browser remembers. Where storage is blocked or full, a choice lasts for this page only.
import { PACKAGE_NAME } from '../shared/rpc.ts'

export function readSaved(key: string): string | null {
  try {
    return localStorage.getItem(`${PACKAGE_NAME}.${key}`)
  } catch {
    return null
  }
}

export function save(key: string, value: string): void {
  try {
    localStorage.setItem(`${PACKAGE_NAME}.${key}`, value)
  } catch {}
}
