// The prompts that let the agent go on in a fork from the middle of a turn, when the user has typed none.
import type { Locale } from './locale.ts'

export const GOING_ON: Record<Locale, { goOn: string; askAgain: string }> = {
  en: { goOn: 'Go on from here.', askAgain: 'Ask me again.' },
  zh: { goOn: '请从这里继续。', askAgain: '请重新问我。' },
}

export const onlyGoesOn = (prompt: string): boolean =>
  Object.values(GOING_ON).some(({ goOn, askAgain }) => prompt === goOn || prompt === askAgain)
