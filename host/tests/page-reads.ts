// The host's side of a page's reads, for `npm run bench:history`. The logs are in memory, as those of open conversations are.
import { Leases } from '../capture/leases.ts'
import type { Recorders } from '../capture/recorders.ts'
import type { Conversation, Conversations } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import { readBlame, readFileHistory } from '../timeline/blame.ts'
import { Families } from '../timeline/families.ts'
import { readLatestTurns } from '../timeline/latest-turns.ts'
import { Revisions } from '../timeline/revisions.ts'
import { Timelines } from '../timeline/timeline.ts'

/** The reads of the first of `logs`, in a host that has just started. */
export function pageReads(call: (name: string, request: object) => Promise<unknown>, logs: Conversation[]) {
  const [self] = logs
  const engine = {
    call: (_header, name, request) => call(name, request),
    progress: () => undefined,
    isDamaged: () => false,
  } as Engine
  const read = async (id: string) => logs.find((log) => log.id === id)
  const conversations: Conversations = {
    header: read,
    read,
    list: async () => logs,
    isArchived: () => false,
    canUnarchive: () => true,
  }
  const families = new Families(engine, conversations)
  const idle = { turnState: () => ({ capturing: false, running: false }) } as unknown as Recorders
  const timelines = new Timelines(engine, conversations, families, idle, new Revisions(engine, new Leases(engine)))
  return {
    timeline: (isLatestEnough: boolean) => timelines.read(self, isLatestEnough),
    latestTurns: (limit: number) => readLatestTurns(engine, conversations, self, limit),
    fileHistory: (path: string) => readFileHistory(engine, conversations, self, { path }),
    blame: (path: string) => readBlame(engine, conversations, self, { path }),
  }
}
