// What the host needs of dsh, in its own terms. The other files of this folder provide it.
import type { Readable, Writable } from 'node:stream'
import type { BlindSpot, PromptAttachment, Restored, Running } from '../../shared/plan.ts'
import type { ShellFeature } from '../../shared/rpc.ts'
import type { Finding } from '../../shared/store.ts'
import type { Lesson, Steering, TestRun } from '../../shared/timeline.ts'
import type { Languages } from '../support/languages.ts'

export interface Header {
  id: string
  workspace: string
  parent?: string
  /** The conversation began with another conversation's turns. Late versions of dsh do not say whose. */
  forked: boolean
  at: number
}

export interface LoggedTurn {
  turn: number
  key: string
  prompt: string
  hasAttachments?: boolean
  origin: 'user' | 'automatic'
  at: number
  /** The tools that each step called, by the step's number. */
  steps: Map<number, string[]>
  /** The same calls as the chat shows them, for each step in which the model described any. */
  descriptions?: Map<number, string[]>
  /** The start of what the agent said at each step where it said anything. */
  words?: Map<number, string>
  steering?: (Steering & { hasAttachments?: boolean })[]
  models?: string[]
  lastTest?: TestRun
  /** The note that the user left for this attempt, in the rewind or retry that led to it. */
  note?: string
  hasAccount?: true
  /** The ids of each step's calls. */
  calls?: Map<number, string[]>
  /** The steps that put a question or a plan to the user. */
  asking?: number[]
  /** The conversation was forked before this step, and has only the half of the turn that led up to it. */
  cutAt?: number
}

export interface LoggedJob {
  id: string
  label: string
  at: number
}

export interface Conversation extends Header {
  title: string
  turns: LoggedTurn[]
  /** Later versions of dsh can move a conversation to another directory. Its workspace stays the first one. */
  leftWorkspace?: boolean
  /** What will enter with the next prompt. */
  waiting?: Lesson | undefined
  /** The background jobs that the model has started, and of whose end it has not heard. */
  openJobs?: LoggedJob[]
}

export interface Conversations {
  /** Refuses with `unknown-session`, like `read`. */
  header(id: string): Promise<Header>
  /** A conversation that is not open in this process is read from disk, unless `stamp` is the same as last time, or accepts what was read then. */
  read(id: string, stamp?: string | ((known: Conversation) => boolean)): Promise<Conversation>
  /**
   * Lists a workspace's conversations, oldest first and without subagents. `recent` accepts a list from a moment ago.
   */
  list(workspace: string, recent?: boolean): Promise<Header[]>
  isArchived(id: string): boolean
  canUnarchive(): boolean
}

/** A turn by its number, or one of its steps. */
export interface Position {
  turn: number
  step?: number | undefined
}

/** How a stretch of a conversation went. Its texts have not passed the gate. */
export interface Outcome {
  /** The last failure of each command, oldest first. `ending` is such as `exit code 1`. */
  failed: { command: string; ending: string; output: string; passedLater?: boolean }[]
  lastWords: string
}

export interface Forks {
  /**
   * Makes the conversation `id` from all that came before a turn or one of its steps, and flushes it. The fork works in
   * its source's folder, or in `movedTo`.
   */
  create(source: string, before: { key: string; step?: number }, id: string, movedTo?: string): Promise<void>
  /** Starts a turn in `fork`, in which the agent puts the question or the plan of that step to the user again. If it `waits`, the user's next prompt starts that turn. */
  askAgain(source: string, turn: number, step: number, fork: string, waits: boolean): Promise<void>
  /** Gives a fork the subagents that its source had at the cut, and leaves the lesson for its next prompt. */
  equip(source: string, before: Position, id: string, lesson: Lesson): Promise<void>
  /** How all went that a fork from this position lacks. */
  dropped(source: string, from: Position): Promise<Outcome>
  /** Readies a fork that the caller made. */
  adopt(source: string, id: string): Promise<void>
  /** Says whether New Session may lead to this fork, as long as it has no turn. */
  offerIfEmpty(id: string, isOffered: boolean): Promise<void>
  /** Hides a fork whose restore was refused. dsh cannot delete a conversation. */
  discard(id: string): Promise<void>
  /** Gives the source back the model that it last ran on, if another was picked there only for the fork. */
  unpickModel(source: string, fork: string): Promise<void>
}

export interface Sidebar {
  /** Leaves a conversation that is pinned, or has work waiting. */
  putAway(id: string): Promise<void>
  bringBack(id: string): Promise<void>
}

/** The user's prompts, each by its conversation and the key of its turn. */
export interface Prompts {
  attachments(session: string, key: string): Promise<PromptAttachment[]>
  /** Starts a turn in `fork` with the same text, images and files, followed by the turn's steering messages. */
  resend(session: string, key: string, fork: string): Promise<void>
}

/** Something that runs in this process. `session` is its root conversation. */
export interface RunningHere extends Omit<Running, 'process'> {
  id: string
  root: Header
  stop(): Promise<void>
  /** Runs a job's command again, as a job of that conversation, and returns the new job's id. */
  restart?(session: string): Promise<string>
}

export interface ShellRun {
  /** The conversation whose sandbox policy applies. */
  session: string
  command: string
  /** The command runs in this folder, which takes the workspace's place in the sandbox policy. */
  folder: string
  /** Where the command runs instead. */
  workdir?: string
  env?: Record<string, string>
  /** It may write only to `folder` even if the conversation has full access, where the machine has a sandbox. */
  isConfined?: boolean
  signal: AbortSignal
  onOutput(text: string): void
}

/** dsh's own shell. Both methods refuse with `unsupported` where the conversation's sandbox cannot be applied. */
export interface Shell {
  check(session: string): Promise<void>
  /** `denied`: the sandbox refused a write. `wasConfined`: it had less access than the conversation. */
  run(request: ShellRun): Promise<{ exitCode: number | null; denied?: boolean; wasConfined?: boolean }>
}

export interface Child {
  stdin: Writable
  stdout: Readable
  /** Rejects if the program could not be started. */
  done: Promise<{ exitCode: number | null; signal: string | null }>
  stderr(): string
  terminate(): void
}

export interface Launcher {
  spawn(argv: [string, ...string[]]): Promise<Child>
  /** The dsh home. */
  ownData: string
}

export interface Harness {
  conversations: Conversations
  forks: Forks
  sidebar: Sidebar
  prompts: Prompts
  shell: Shell
  languages: Languages
  running(): RunningHere[]
  /** What a restore in this conversation cannot take into account. */
  blindSpots(conversation: Conversation): BlindSpot[]
  findings(shellLacks: ShellFeature[]): Finding[]
  /** Tells other plugins of a restore. Their listeners neither delay nor fail it. */
  announce(restored: Restored): void
  warn(message: string): void
}

/** Whether a conversation has run a turn that the other lacks. To cut one short runs nothing. */
export const goesBeyond = (conversation: Conversation, other: Conversation | undefined): boolean =>
  conversation.turns.slice(sharedTurns(conversation, other)).some(({ cutAt }) => cutAt === undefined)

/** How many turns a fork has in common with its source. One that it has cut short is its own. */
export function sharedTurns(fork: Conversation, source: Conversation | undefined): number {
  const first = fork.turns.findIndex(
    ({ key, cutAt }, index) => source?.turns[index]?.key !== key || source.turns[index].cutAt !== cutAt,
  )
  return first < 0 ? fork.turns.length : first
}
