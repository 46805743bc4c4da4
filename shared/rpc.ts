import type { HistoryEndpoints } from './history.ts'
import type { BisectEndpoints } from './bisect.ts'
import type { Comparison, ContentPage, WirePath } from './files.ts'
import type {
  Applied,
  ApplyOptions,
  Carried,
  Carry,
  Destination,
  Plan,
  PlanRequest,
  PromptAttachment,
  Target,
  TypedRestore,
} from './plan.ts'
import type { RemedyEndpoints } from './remedies.ts'
import type { Health, Lifted, Relinked, Removal, Status } from './store.ts'
import type { FileVersion, Mark, TimelineRevision, Timeline, TimelineUpdate } from './timeline.ts'

export const PACKAGE_NAME = 'dsh-filesnap-timeline'
export const RPC_CHANNEL = '/filesnap'
/** The host serves every file of `lib/lazy/` below this path. */
export const LAZY_ROUTE = `/plugins/${PACKAGE_NAME}/lazy/`
export const MAX_CONTENT_PAGE = 4 * 1024 * 1024
export const MAX_NAME_LENGTH = 100

export const SHELL_SLOTS = [
  'shell.overlay',
  'conversation.view',
  'conversation.chat.node',
  'conversation.chat.commandview',
  'conversation.session.header.utilities',
  'conversation.input.dock',
] as const
export const SHELL_SERVICES = ['conversationEvents', 'commandUi'] as const
export const SHELL_FEATURES = [...SHELL_SERVICES, 'navigation', ...SHELL_SLOTS] as const
export type ShellSlot = (typeof SHELL_SLOTS)[number]
export type ShellFeature = (typeof SHELL_FEATURES)[number]

/**
 * Every request also has `session`, the calling conversation, and may have the page's `locale`, in which typed commands
 * are then answered there. Every reply is a `Result` of its value.
 * Lists of files travel as `packing.ts` says.
 */
export interface Endpoints extends HistoryEndpoints, BisectEndpoints, RemedyEndpoints {
  /** The host cannot see the browser's half of dsh, so the page says here what that lacks, for the health check. */
  timeline: {
    /** With `isLatestEnough`, a long conversation's answer has `earlierTurns` and no cursor. */
    request: { shellLacks?: ShellFeature[]; follow?: boolean; isLatestEnough?: boolean }
    value: Timeline & { cursor?: string }
  }
  /** `after` is the cursor of the last update, or of a `timeline` that was asked for with `follow`. */
  timelineUpdate: {
    request: { after: string; shellLacks?: ShellFeature[] }
    value: TimelineUpdate
  }
  /** Waits for the timeline to change. The answer comes with a new revision, with progress, or after 25 s. */
  wait: { request: { revision: string }; value: TimelineRevision }
  /** Compares two point ids. A missing side is the workspace now. */
  compare: { request: { from?: string; to?: string; paths?: WirePath[] }; value: Comparison }
  content: { request: { content: string; offset?: number; length?: number }; value: ContentPage }
  fileHistory: { request: WirePath; value: FileVersion[] }
  plan: { request: { request: PlanRequest }; value: Plan }
  /** Carries the choices that were made in one plan over to another. */
  carry: { request: Carry; value: Carried }
  apply: { request: { plan: string; destination: Destination } & ApplyOptions; value: Applied }
  /** What the work did that this plan's fork would lack, for the user to edit and for the next attempt to read. */
  account: { request: { plan: string }; value: string }
  /** The images and files of the prompt of the turn with this key. */
  promptAttachments: { request: { turn: string }; value: PromptAttachment[] }
  /** What the latest typed command in this conversation restored, if it did, so that the browser can follow it. */
  lastCommand: { request: object; value: TypedRestore | null }
  mark: { request: { name: string }; value: Mark }
  /** Writes the copy of the Git repository that a point holds into an empty or missing folder, to fetch from. */
  exportRepository: { request: { target: Target; to: string }; value: { path: string } }
  /** Takes over the history of the folder that this workspace was moved from. */
  relink: { request: { from: string }; value: Relinked }
  /** With more points than `maxPoints`, the answer comes at once and has `lacksShares`. */
  status: { request: { maxPoints?: number }; value: Status }
  doctor: { request: { verify?: boolean; repair?: boolean }; value: Health }
  /** Frees unused space in this workspace's store, or with `all` in every store. */
  gc: { request: { all?: boolean; olderHalf?: boolean; dryRun?: boolean }; value: Removal }
  /** Deletes the points of the conversation `target`, and of the `others` with it. */
  delete: { request: { target: string; others?: string[]; dryRun?: boolean }; value: Removal }
  /** Deletes a whole store, named by its `store` in the status or by its workspace's path. */
  deleteStore: { request: { store: string; dryRun?: boolean }; value: Removal }
  /** Adds a rule for the path to `.filesnapignore`. */
  exclude: { request: WirePath; value: null }
  /** Lets captures hold a purged path or pattern again. */
  lift: { request: WirePath; value: Lifted }
  /** The path that the latest typed purge wants the user to confirm. Each proposal is handed out only once. */
  proposedPurge: { request: object; value: WirePath | null }
  /** Removes a path or a pattern from every point. */
  purge: { request: WirePath & { dryRun?: boolean }; value: Removal }
}

export type Endpoint = keyof Endpoints
