// The sentences of all refusals and findings are a third of the shell's budget, so they load when one is first needed.
import { signal } from '@preact/signals'
import type { Refusal } from '../../shared/refusal.ts'

const wording = signal<typeof import('../../shared/text/wording.ts') | undefined>(undefined)

/** If it fails, headlines and English messages stand in. */
export async function loadWording(): Promise<void> {
  wording.value = await import('../../shared/text/wording.ts').catch(() => undefined)
}

function loaded(): typeof wording.value {
  if (!wording.value) void loadWording()
  return wording.value
}

/** A view that calls this is drawn again once the sentences are there. */
export const translate = (message: string): string => loaded()?.translate(message) ?? message

export const wordsOf = (refusal: Refusal): [cause: string, next: string] | undefined => loaded()?.wordsOf(refusal)
