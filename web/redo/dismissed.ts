import { signal } from '@preact/signals'
import type { Restore } from '../../shared/plan.ts'
import { onlyGoesOn } from '../../shared/text/going-on.ts'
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

type Dated = Pick<Restore, 'at' | 'subject'>

const promptsSince = (turns: Turn[], restore: Dated): string[] =>
  turns.filter(({ origin, at }) => origin === 'user' && at >= restore.at).map(({ prompt }) => prompt)

/** Whether the rewound prompt was the next to be sent. */
export const isRetried = (turns: Turn[], restore: Dated): boolean =>
  restore.subject?.prompt !== undefined && promptsSince(turns, restore)[0] === restore.subject.prompt

/** Whether the user has sent a new prompt since the restore. */
export function hasGoneOn(turns: Turn[], restore: Dated): boolean {
  const prompts = promptsSince(turns, restore)
  // A retry and a rewind to a question send a prompt at once, and what the banner says would go unread.
  const isAutomatic = isRetried(turns, restore) || (restore.subject?.asks && onlyGoesOn(prompts[0] ?? ''))
  return prompts.length > (isAutomatic ? 1 : 0)
}

/** Hides a banner in this browser, also after a reload. */
export function dismiss(banner: string): void {
  dismissed.value = [...new Set([...load(), ...dismissed.value, banner])].slice(-REMEMBERED)
  save('dismissed', dismissed.value.join('\n'))
}
