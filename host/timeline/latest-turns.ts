import type { LatestTurns } from '../../shared/history.ts'
import type { Conversation, Conversations } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import { describeTurn } from './folder.ts'

/** The folder's latest turns, newest first. Unlike `readFolder`, this reads only the logs that those turns are in. */
export async function readLatestTurns(
  engine: Engine,
  conversations: Conversations,
  self: Conversation,
  limit: number,
): Promise<LatestTurns> {
  const starts = await engine.call(self, 'latestTurns', { limit: limit + 1 })
  const wanted = starts.slice(0, limit)
  const latestPoints = new Map(wanted.map(({ session, latestPoint }) => [session, latestPoint]))
  latestPoints.delete(self.id)
  const logs = await Promise.allSettled([...latestPoints].map(([id, point]) => conversations.read(id, point)))
  const readable = new Map(logs.flatMap((log) => (log.status === 'fulfilled' ? [[log.value.id, log.value]] : [])))

  const turns = wanted.flatMap(({ key, session }) => {
    const conversation = self.turns.some((turn) => turn.key === key) ? self : readable.get(session)
    const turn = conversation?.turns.find((candidate) => candidate.key === key)
    return conversation && turn
      ? { ...describeTurn({ conversation, turn }, self.id), words: undefined, at: turn.at }
      : []
  })
  return { turns, hasEarlier: starts.length > limit }
}
