// What the adapters tell the host of dsh's events. The folders above provide it.
import type { Doubt } from '../../shared/files.ts'
import type { Header, RunningHere } from './harness.ts'

/**
 * Puts our listener before all others. Only the first listener sees a step's final messages, hears of intents at all,
 * and can wait for a capture without using up the tool's own timeout.
 */
export const FIRST = { prepend: true }

/** A command, a job or an approval prompt. What changes while one is open is not taken for the user's. */
export interface Activity {
  label: string
  doubt?: Doubt
  elsewhere?: string[]
  /** The engine's, once it has been told. */
  id?: number
}

/** What a command's text says of the files that it may write. */
export interface Reach {
  /** It only tests, reads or waits. */
  isPassive: boolean
  /** It is passive, and runs none of the project's code. */
  onlyReads: boolean
  /** The folders outside the workspace that it may change. */
  elsewhere: string[]
}

export interface ToolUse extends Partial<Reach> {
  /**
   * `declared`: it names each file before it writes. `command`: it may write anything.
   * `indirectly`: it sets off work that may write unannounced, as an agent outside dsh does.
   */
  writes: 'nothing' | 'declared' | 'indirectly' | 'command'
  label: string
  bySubagent: boolean
}

export interface Notice {
  /** The notice as the model reads it. */
  text: string
  /** The text of the notice's folded row in the chat. */
  summary: string
}

/** Hears what one conversation and its subagents do. */
export interface TurnListener {
  readonly runningTurn: string | undefined
  readonly failure: string | undefined
  startTurn(key: string, number: number): void
  joinTurn(key: string, step: number): void
  startStep(step: number): void
  endTurn(): void
  startTool(use: ToolUse): Activity | undefined
  begin(activity: Activity): Activity
  finish(activity: Activity): void
  closeFinished(): void
  declare(label: string, path: string): Promise<number | null>
  closeDeclarations(declarations: number[]): void
  ready(): Promise<void>
  settled(): Promise<void>
}

export interface Listeners {
  recorders: {
    of(header: Header): TurnListener
    sync(running: RunningHere[]): void
    settled(header: Header): Promise<void>
  }
  leases: {
    admit(agent: string, signal: AbortSignal): Promise<void>
    open(header: Header, label: string): Promise<void>
    close(session: string): void
  }
  notices: { beforeStep(header: Header, step: number, signal: AbortSignal): Promise<Notice | undefined> }
  families: { register(headers: Header[]): Promise<void>; titles(session: string): Promise<string[]> }
  attempts: { beforePrompt(session: string): Promise<void>; prompted(session: string): Promise<void> }
  isDisplaced(header: Header): Promise<boolean>
  revisions: { touch(workspace: string): void }
}
