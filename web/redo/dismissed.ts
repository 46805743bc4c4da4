import { signal } from '@preact/signals'
import { readSaved, save } from '../saved.ts'

const REMEMBERED = 100

const load = (): string[] => readSaved('dismissed')?.split('\n') ?? []
const dismissed = signal(load())

export const isDismissed = (banner: string): boolean => dismissed.value.includes(banner)

/** Hides a banner in this browser, also after a reload. */
export function dismiss(banner: string): void {
  dismissed.value = [...new Set([...load(), ...dismissed.value, banner])].slice(-REMEMBERED)
  save('dismissed', dismissed.value.join('\n'))
}
