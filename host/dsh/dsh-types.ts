// The types of every dsh service that the host uses, and what versions after 0.1.0 add to them.
import type {} from '@deepseek-ai/cordis-plugin-loader'
import type { Agent, ModelSelection } from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-agent-default-model'
import type {} from '@deepseek-ai/dsh-agent-presets'
import type {} from '@deepseek-ai/dsh-cmdline'
import type {} from '@deepseek-ai/dsh-commands'
import type { FsTarget } from '@deepseek-ai/dsh-fs'
import type {} from '@deepseek-ai/dsh-host-webserver'
import type {} from '@deepseek-ai/dsh-jobs'
import type {} from '@deepseek-ai/dsh-permission-presets'
import type { SessionEvent, SessionHeader } from '@deepseek-ai/dsh-session'
import type {} from '@deepseek-ai/dsh-session-projection'
import type {} from '@deepseek-ai/dsh-session-query'
import type {} from '@deepseek-ai/dsh-session-title'
import type {} from '@deepseek-ai/dsh-subprocess'
import type {} from '@deepseek-ai/dsh-tools'
import type {} from '@deepseek-ai/dsh-user-approval'
import type {} from '@deepseek-ai/dsh-workspace'
import type { TurnsProjection } from '../../shared/timeline.ts'

export type LaterHeader = SessionHeader & { isSeeded?: boolean }

export interface LaterSession {
  /** Later versions have this method in place of `events`. */
  snapshotEvents?(): readonly SessionEvent[]
}

export interface LaterSessionQuery {
  observeSession?(
    id: string,
  ): Promise<
    { header: SessionHeader; events: readonly SessionEvent[]; persistedEventCount?: number } & Partial<Disposable>
  >
}

export interface LaterSessionModule {
  /** Marks the end of the inherited events, and closes a turn that is still open there. */
  buildForkSeed?(events: readonly SessionEvent[], lastIndex: number): SessionEvent[]
}

/** What `workspaceRegistry` gains in 0.2. */
export interface LaterRegistry {
  pinnedSessionIds?: readonly string[]
  unarchiveSession?(id: string): Promise<void>
}

/** What stands behind the model picker from 0.1.5, as `sessionController.agents`. It leaves the default model alone. */
export interface AgentModels {
  selectForNextRequest(agent: Agent, selection: ModelSelection): void
}

interface JobView {
  id: string
  kind: string
  label: string
  status: string
  /** This field is called `ownerSession` before 0.1.7. */
  owner?: string
  ownerSession?: string
}

/** The `jobs` service. Its `Caller` is an agent, and from 0.1.7 a session's id. */
export interface JobRegistry<Caller = Agent | string> {
  /** Replaces `onJobsChanged` from 0.1.7. */
  events?: { subscribe(filter: { owners: 'all' }, listener: (event: { type: string }) => void): () => void }
  onJobsChanged(listener: () => void): () => void
  list(caller: Caller): JobView[]
  kill(job: string, caller: Caller, reason: string): unknown
  wait(job: string, timeoutMs: number, caller: Caller): Promise<unknown>
}

/** The `planMode` service of dsh-plan-mode. */
export interface PlanMode {
  get(agent: Agent): { active: boolean; pending?: boolean }
}

/** Later versions add fields, which are passed on. */
export interface SandboxPolicy {
  mode: string
  workspaceRoot: string
}

/** The `sandboxPolicy` service of dsh-sandbox-policy. */
export interface SandboxPolicies {
  resolve(request: { mode?: string }): SandboxPolicy
}

interface ShellProcess {
  done: Promise<void>
  exitCode: number | null
  signal: string | null
  sandbox?: { denied: boolean; runnerFailed?: boolean }
  readOutput(): { delta: string }
}

interface ShellRequest {
  command: string
  workdir: string
  env?: Record<string, string>
  signal: AbortSignal
  onExpiry: 'none'
  sandboxPolicy?: SandboxPolicy
}

/** The `shell` service of dsh-shell, which runs Bash or PowerShell. `execute` replaced `start` in 0.1.7. */
export type ShellExecutor = {
  /** The mode is missing if the executor confines nothing. */
  sandboxMode?: string
  resolve(request: ShellRequest): object
} & ({ execute(spec: object): Promise<ShellProcess> } | { start(spec: object): ShellProcess })

type ShellCall<Payload, Value> = (request: {
  rpcId: string
  payload: Payload
}) => Promise<{ result: { value?: Value; error?: { message: string } } }>

/** What the web shell of dsh 0.1.0 offers the model picker, as `apiProxy.sessions`. */
export interface ShellModels {
  models: ShellCall<{ sessionId: string }, { current: ModelSelection }>
  selectModel: ShellCall<{ sessionId: string } & ModelSelection, unknown>
}

declare module '@deepseek-ai/cordis' {
  interface Events {
    'fs/delete-intent'(target: FsTarget, actor: object | undefined, next: () => Promise<unknown>): Promise<unknown>
  }
}

declare module '@deepseek-ai/dsh-session/types' {
  interface SessionEventMap {
    /** Stands in for the `user/message` of a turn that continues a failed one. */
    'agent/retry': { inputId: string }
    'working-directory/change': { cwd: string }
    /** The name of `working-directory/change` after 0.2.2-rc.3. */
    'workspace-root/change': { cwd: string }
  }
}

declare module '@deepseek-ai/dsh-session-projection/types' {
  interface SessionProjectionMap {
    filesnap: TurnsProjection
  }
}
