import { signal } from '@preact/signals'

const KEY = 'filesnap.dismissed'
const REMEMBERED = 100

function load(): string[] {
  try {
    return localStorage.getItem(KEY)?.split('\n') ?? []
  } catch {
    return []
  }
}

const dismissed = signal(load())

export const isDismissed = (banner: string): boolean => dismissed.value.includes(banner)

/** Hides a banner in this browser, also after a reload. */
export function dismiss(banner: string): void {
  dismissed.value = [...new Set([...load(), ...dismissed.value, banner])].slice(-REMEMBERED)
  try {
    localStorage.setItem(KEY, dismissed.value.join('\n'))
  } catch {
    // Without storage the banner comes back after a reload, which does no harm.
  }
}
