import { signal } from '@preact/signals'
import type { Restore } from '../../shared/plan.ts'
import type { Timeline, Turn } from '../../shared/timeline.ts'
import { readSaved, save } from '../saved.ts'

const REMEMBERED = 100

const load = (): string[] => readSaved('dismissed')?.split('\n') ?? []
const dismissed = signal(load())

export const isDismissed = (banner: string): boolean => dismissed.value.includes(banner)

export const movedKey = ({ session, workspace }: Timeline): string => `${session} ${workspace}`
export const redoKey = ({ session, redo }: Timeline): string => `${session} ${redo?.id}`

/** Redo has a banner until the next prompt, unless a more pressing one takes its place. Otherwise it is in the header. */
export function hasRedoBanner(timeline: Timeline): boolean {
  const { redo, turns, unfinished, offDisk } = timeline
  if (!redo || offDisk || (unfinished && !isDismissed(unfinished.id))) return false
  if (timeline.hasMoved && !isDismissed(movedKey(timeline))) return false
  return !hasGoneOn(turns, redo) && !isDismissed(redoKey(timeline))
}

/** Whether the user has sent a new prompt since the restore. */
export function hasGoneOn(turns: Turn[], restore: Pick<Restore, 'at' | 'subject'>): boolean {
  const since = turns.filter(({ origin, at }) => origin === 'user' && at >= restore.at)
  // A retry sends its prompt at once, and what the banner says would go unread.
  const retried = since[0] && since[0].prompt === restore.subject?.prompt ? 1 : 0
  return since.length > retried
}

/** Hides a banner in this browser, also after a reload. */
export function dismiss(banner: string): void {
  dismissed.value = [...new Set([...load(), ...dismissed.value, banner])].slice(-REMEMBERED)
  save('dismissed', dismissed.value.join('\n'))
}
