// The types of every dsh service that the host uses, and what versions after 0.1.0 add to them.
import type {} from '@deepseek-ai/cordis-plugin-loader'
import type {} from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-agent-default-model'
import type {} from '@deepseek-ai/dsh-agent-presets'
import type {} from '@deepseek-ai/dsh-cmdline'
import type {} from '@deepseek-ai/dsh-commands'
import type { FsTarget } from '@deepseek-ai/dsh-fs'
import type {} from '@deepseek-ai/dsh-host-webserver'
import type {} from '@deepseek-ai/dsh-jobs'
import type {} from '@deepseek-ai/dsh-permission-presets'
import type { Session, SessionEvent, SessionHeader } from '@deepseek-ai/dsh-session'
import type {} from '@deepseek-ai/dsh-session-projection'
import type {} from '@deepseek-ai/dsh-session-query'
import type {} from '@deepseek-ai/dsh-session-title'
import type {} from '@deepseek-ai/dsh-subprocess'
import type {} from '@deepseek-ai/dsh-tools'
import type {} from '@deepseek-ai/dsh-user-approval'
import type {} from '@deepseek-ai/dsh-workspace'
import type { TurnsProjection } from '../../shared/timeline.ts'

export type LaterHeader = SessionHeader & { isSeeded?: boolean }

export interface LaterSessionQuery {
  observeSession?(id: string): Promise<{ header: SessionHeader; events: readonly SessionEvent[] } & Partial<Disposable>>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    workingDirectory?: { get(session: Session): string | undefined }
  }
  interface Events {
    'fs/delete-intent'(target: FsTarget, actor: object | undefined, next: () => Promise<unknown>): Promise<unknown>
  }
}

declare module '@deepseek-ai/dsh-session-projection/types' {
  interface SessionProjectionMap {
    filesnap: TurnsProjection
  }
}
