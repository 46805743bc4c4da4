// dsh cannot delete a conversation, only archive it. Before 0.2 nothing brings an archived one back.
import type { Context } from '@deepseek-ai/cordis'
import type { SessionId } from '@deepseek-ai/dsh-session'
import type { LaterRegistry } from './dsh-types.ts'
import type { Features } from './features.ts'
import type { Sidebar } from './harness.ts'

export function createSidebar(ctx: Context, features: Features): Sidebar {
  const later = (): LaterRegistry | undefined => features.service('workspaceRegistry') as LaterRegistry | undefined
  return {
    async putAway(id) {
      const isWanted = later()?.pinnedSessionIds?.includes(id) || ctx.agents.get(id as SessionId)?.inbox.hasPending
      if (isWanted) return
      try {
        await features.service('workspaceRegistry')?.archiveSession(id as SessionId)
      } catch (error) {
        // dsh knows of more work than we do, such as a reminder.
        if (Object(error).name !== 'WorkspaceActiveSessionError') throw error
      }
    },
    bringBack: async (id) => later()?.unarchiveSession?.(id),
  }
}
