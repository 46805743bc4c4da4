// Where a restore leaves the conversation, and what becomes of the rewound prompt.
import { randomUUID } from 'node:crypto'
import type { Applied, ApplyOptions, Destination, Report } from '../../shared/plan.ts'
import type { Header } from '../dsh/harness.ts'
import type { Parts } from '../parts.ts'
import { messageOf, refuse } from '../support/refusal.ts'
import { adoptFork, checkInto, createFork, type Cut, findCut, forkIfInterrupted } from './forking.ts'
import type { CheckedPlan } from './running.ts'

export interface Landing {
  /** Missing if the conversation stays where it is. */
  session?: string
  /** The id is ours, and `make` creates that conversation. */
  fresh?: boolean
  /** The turn that is rewound, if the conversation forks. */
  cut?: Cut
  /** Runs between the journal and the first write. */
  make?(): Promise<void>
}

/** Refuses a destination, or a retry, that will not do. It changes nothing. */
export async function chooseLanding(
  parts: Parts,
  header: Header,
  plan: CheckedPlan,
  destination: Destination,
  { retry }: ApplyOptions,
): Promise<Landing> {
  const { kind = 'rewind', leadsTo } = plan.subject ?? {}
  const forks = kind === 'rewind' && destination.kind !== 'here'
  if (retry && !forks) throw refuse('retry-needs-fork')
  const interrupted = plan.kind === 'finish' && plan.restore
  if (interrupted) return { make: () => forkIfInterrupted(parts, interrupted) }
  if (!forks) {
    if (plan.kind !== 'nothing') return kind === 'switch' && leadsTo !== header.id ? { session: leadsTo } : {}
    throw refuse('needs-fork')
  }

  const cut = await findCut(parts, await parts.harness.conversations.read(header.id), plan)
  if (retry && cut.turn.origin !== 'user') throw refuse('retry-of-automatic-turn', { turn: cut.turn.turn })
  if (destination.kind === 'into') {
    const { session } = destination
    await checkInto(parts, cut, session, plan)
    return { session, cut, make: () => adoptFork(parts, cut, session) }
  }
  const session = `session-${randomUUID()}`
  return { session, cut, fresh: true, make: () => createFork(parts, cut, session) }
}

/**
 * dsh's New Session reuses any conversation without a turn, such as a fork from before the first. That is right only
 * while the files are that fork's. Otherwise new work would get an old conversation's permissions and prompt.
 */
export async function settleEmptyForks({ families, harness }: Parts, header: Header, landedIn: string): Promise<void> {
  try {
    const { restores } = await families.outline(header, true)
    const forks = restores.filter(({ source, subject }) => source && subject?.kind === 'rewind' && subject.turn === 1)
    for (const { session } of forks) await harness.forks.offerIfEmpty(session, session === landedIn)
  } catch (error) {
    harness.warn(`An empty fork could not be put away: ${messageOf(error)}`)
  }
}

/** Sends the rewound prompt again, or hands it back. No turn starts on files that are a mix of two states. */
export async function passOnPrompt(
  { harness }: Parts,
  { cut }: Landing,
  { restore, outcome, repeated }: Report,
  { retry }: ApplyOptions,
): Promise<Pick<Applied, 'prompt' | 'attachments' | 'retried'>> {
  if (cut?.turn.origin !== 'user') return {}
  const { source, turn } = cut
  if (retry && outcome === 'complete') {
    // The request that this one repeats has dealt with the prompt.
    if (repeated) return {}
    try {
      await harness.prompts.resend(source.id, turn.key, restore.session)
      return { retried: true }
    } catch (error) {
      harness.warn(`The prompt could not be sent again: ${messageOf(error)}`)
    }
  }
  const attachments = turn.hasAttachments ? { session: source.id, turn: turn.key } : undefined
  return { prompt: turn.prompt, attachments, retried: retry ? false : undefined }
}
