import type { LatestTurns } from '../../shared/history.ts'
import type { Conversation, Conversations } from '../dsh/harness.ts'
import type { Families } from './families.ts'
import { describeTurn } from './folder.ts'

/** The folder's latest turns, newest first. Unlike `readFolder`, this reads only the logs that those turns are in. */
export async function readLatestTurns(
  conversations: Conversations,
  families: Families,
  self: Conversation,
  limit: number,
): Promise<LatestTurns> {
  const { points } = await families.outline(self, true)
  const latestPoints = new Map(points.map(({ session, id }) => [session, id]))
  const starts = points.filter(({ kind }) => kind === 'turn').reverse()
  const wanted = starts.slice(0, limit)
  const others = new Set(wanted.map(({ session }) => session).filter((session) => session !== self.id))
  const logs = await Promise.allSettled([...others].map((id) => conversations.read(id, latestPoints.get(id))))
  const readable = new Map(logs.flatMap((log) => (log.status === 'fulfilled' ? [[log.value.id, log.value]] : [])))

  const turns = wanted.flatMap(({ id: key, session }) => {
    const conversation = self.turns.some((turn) => turn.key === key) ? self : readable.get(session)
    const turn = conversation?.turns.find((candidate) => candidate.key === key)
    return conversation && turn
      ? { ...describeTurn({ conversation, turn }, self.id), words: undefined, at: turn.at }
      : []
  })
  return { turns, hasEarlier: starts.length > limit }
}
