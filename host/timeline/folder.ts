// The history of the folder: the points of all its conversations in order of time, joined with what their logs say.
import type { OriginTurn } from '../../shared/history.ts'
import { excerpt } from '../../shared/text/format.ts'
import type { Conversation, Conversations, LoggedTurn } from '../dsh/harness.ts'
import type { Outline } from '../engine/protocol.ts'
import type { Families } from './families.ts'
import { PROMPT_LENGTH } from './subjects.ts'

export interface FolderTurn {
  /** The asking conversation if it has the turn, and else the one that ran it. */
  conversation: Conversation
  turn: LoggedTurn
}

export interface Folder {
  /** Its `points` are all that the folder has, oldest first. */
  stored: Outline
  /** By their keys. A turn is missing if no log has it any more. */
  turns: Map<string, FolderTurn>
}

export async function readFolder(families: Families, self: Conversation): Promise<Folder> {
  const stored = await families.outline(self, true)
  return { stored, turns: turnsOf([self, ...(await families.related(self, stored, true))]) }
}

/** The turns of these changes, by their keys. It reads only the logs that have them, and those only once. */
export async function turnsBehind(
  conversations: Conversations,
  self: Conversation,
  changes: { session?: string; turn?: string }[],
): Promise<Folder['turns']> {
  const own = turnsOf([self])
  const others = changes.filter(({ turn }) => turn !== undefined && !own.has(turn))
  const reads = [...Map.groupBy(others, ({ session }) => session)].map(([session, wanted]) => {
    const hasAll = (known: Conversation): boolean => {
      const turns = turnsOf([known])
      return wanted.every(({ turn = '' }) => turns.has(turn))
    }
    // A log that is gone or damaged leaves only its own turns without words.
    return session === undefined ? [] : conversations.read(session, hasAll).catch(() => [])
  })
  return turnsOf([self, ...(await Promise.all(reads)).flat()])
}

/** A turn that several conversations have goes to the first of them. */
function turnsOf(conversations: Conversation[]): Map<string, FolderTurn> {
  const turns = new Map<string, FolderTurn>()
  for (const conversation of conversations)
    for (const turn of conversation.turns) if (!turns.has(turn.key)) turns.set(turn.key, { conversation, turn })
  return turns
}

/** Names a turn or one of its steps for the conversation `asker`. */
export function describeTurn({ conversation, turn }: FolderTurn, asker: string, step?: number): OriginTurn {
  return {
    session: conversation.id,
    title: conversation.id === asker ? undefined : conversation.title,
    key: turn.key,
    turn: turn.turn,
    step,
    prompt: excerpt(turn.prompt, PROMPT_LENGTH),
    words: wordsAt(turn, step),
  }
}

/** An agent often says what it is about to do and then works in silence, or explains only at the end. */
export function wordsAt({ words }: LoggedTurn, step = Infinity): string | undefined {
  const said = [...(words ?? [])]
  return (said.findLast(([saidAt]) => saidAt <= step) ?? said.at(-1))?.[1]
}
