// A prompt may hold a secret, and a title is made from a prompt. So the store keeps a turn's key and a branch's id, and
// the words come from dsh's logs.
import type { Subject } from '../../shared/plan.ts'
import { excerpt } from '../../shared/text/format.ts'
import type { Conversation } from '../dsh/harness.ts'

export const PROMPT_LENGTH = 200

export function withoutWords({ prompt: _prompt, of, name, ...subject }: Subject): Subject {
  return { ...subject, of: of === undefined ? undefined : '', name: subject.point === 'named' ? name : undefined }
}

/** Whether the subject's prompt or title is in another conversation than this one. */
export const needsOthers = ({ kind, key }: Subject, self: Conversation): boolean =>
  kind === 'switch' || (key !== undefined && !self.turns.some((turn) => turn.key === key))

/**
 * Fills in a subject's prompt and titles, as far as these conversations have them. Parents must come before their
 * forks.
 */
export function withWords(subject: Subject, conversations: Conversation[]): Subject {
  const branch = subject.kind === 'switch' && conversations.find(({ id }) => id === subject.leadsTo)
  if (branch) return { ...subject, name: branch.title }
  for (const { title, turns } of conversations) {
    const turn = turns.find(({ key }) => key === subject.key)
    if (turn)
      return { ...subject, prompt: excerpt(turn.prompt, PROMPT_LENGTH), ...(subject.of === '' && { of: title }) }
  }
  return subject
}
