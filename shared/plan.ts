import type { Remedied, RemedyChoice } from './remedies.ts'
import type * as wire from './wire.ts'
import type { Report, Resolution, Selection, WirePath } from './wire.ts'

export type {
  Carried,
  Conflict,
  FailedPath,
  FolderQuestion,
  GitOutlook,
  Head,
  HeadMove,
  Hunk,
  Overlap,
  PlanKind,
  PlannedFile,
  Report,
  Resolution,
  Restore,
  Selection,
  Unit,
  WhileJob,
} from './wire.ts'

/** What the engine planned, without what the host adds or keeps to itself. */
export type StoredPlan = Omit<wire.Plan, 'session' | 'subject' | 'restore' | 'running'>

export interface Running extends Omit<wire.Running, 'process'> {
  /** The process id, if the work runs in another dsh. Such work cannot be stopped from here. */
  process?: number
}

/** A displayed turn number, or as typed: a turn, a step (`3.2`), a name, a point id or a unique prefix of one. */
export type Target = number | string

/** What becomes of changes that are not the agent's. By default they stay. */
export interface Keeping {
  /** Make the files just what they were, whoever has changed them since. */
  exact?: boolean
  /** The default's name. `false` means `exact`. */
  keepMine?: boolean
}

export type PlanRequest =
  | (Keeping & {
      kind: 'rewind'
      target: Target
      /** Files whose changes during commands are the user's own. */
      claim?: WirePath[]
      /** Restore only these files and folders. */
      paths?: WirePath[]
      /** Rewind the conversation and no files. This also works for a turn that has no point. */
      conversationOnly?: boolean
      /** Leave git-ignored logs and build output that merely changed unselected. By default, unless `exact`. */
      spareByProducts?: boolean
    })
  /** Take back a turn, or only one of its steps. `from` is any conversation of the workspace, and by default this one. */
  | {
      kind: 'revert'
      from?: string
      turn: number
      step?: number
      claim?: WirePath[]
      paths?: WirePath[]
      spareByProducts?: boolean
    }
  /** Merge a turn or a step into the files. */
  | { kind: 'apply'; from?: string; turn: number; step?: number; paths?: WirePath[]; spareByProducts?: boolean }
  /** Go to the latest state of a related conversation. */
  | (Keeping & { kind: 'switch'; branch: string; claim?: WirePath[]; spareByProducts?: boolean })
  | { kind: 'redo' }
  | { kind: 'finish' }
  | { kind: 'roll-back' }

/** A new attempt starts without the logs and the build output of the one before. */
export const forRetry = (request: PlanRequest): PlanRequest =>
  request.kind === 'rewind' ? { spareByProducts: false, ...request } : request

/** What a plan or restore is about, in the user's terms. */
export interface Subject {
  kind: PlanRequest['kind']
  /** The displayed number of the turn that is rewound, reverted or applied, or that holds the step. */
  turn?: number
  /** The turn's key, which is needed because turn numbers repeat across conversations. */
  key?: string
  /** The title of the conversation that holds the turn, if it is not the one that asked. */
  of?: string
  step?: number
  phase?: 'before' | 'after'
  /** The step put a question or a plan to the user, which a fork from before it does again. */
  asks?: true
  /** The start of the turn's prompt. */
  prompt?: string
  /** The kind of the target point. */
  point?: 'turn' | 'step' | 'end' | 'named' | 'rescue' | 'save'
  /** When the target point was captured, if it is a save. Nothing else tells one save from another. */
  savedAt?: number
  /** A named point's name, or a branch's title. */
  name?: string
  /** Only named files were asked for. Their names stay out of the subject, where a purge would miss them. */
  isOfFiles?: true
  /** The conversation that a switch or a redo leads to. */
  leadsTo?: string
  /** The kind of the restore that a redo takes back. The other fields describe that restore. */
  undoes?: PlanRequest['kind']
}

/** A conversation forks before a turn or before a step, and nowhere else. */
export const canForkAt = ({ point, turn, phase }: Subject): boolean =>
  turn !== undefined && (point === 'turn' || (point === 'step' && phase === 'before'))

/**
 * What a restore cannot take into account. `jobs`: this dsh does not show its background jobs. `directory`: the
 * conversation has moved to a directory outside its workspace.
 */
export type BlindSpot = 'jobs' | 'directory'

export interface Plan extends StoredPlan {
  subject: Subject
  blindSpots?: BlindSpot[]
  /** The folder that the plan writes to, if the conversation's folder has moved. */
  movedTo?: string
  /** The plan may write to the wrong folder, and so needs `force`. */
  folderQuestion?: wire.FolderQuestion
  /** The running work that would make `apply` refuse this plan right now. */
  running: Running[]
  /** For a plan that writes no files: what runs in this conversation, and goes on writing unless it is stopped. */
  stillRunning?: Running[]
}

/** The same request planned again, with the user's choices carried over to the new plan's indexes. */
export interface Refreshed {
  plan: Plan
  selection: Selection
  resolutions: Resolution[]
  /** The indexes of the files that the user should look at again before confirming. */
  news: number[]
}

export type Carry = Extract<wire.Call, { carry: unknown }>['carry']

/** Where the conversation goes on. `here` restores only files. Plans other than rewinds ignore the destination. */
export type Destination = { kind: 'fork' } | { kind: 'into'; session: string } | { kind: 'here' }

export const MAX_NOTE_LENGTH = 4000
export const MAX_ACCOUNT_LENGTH = 40_000

export interface ApplyOptions extends RemedyChoice {
  selection?: Selection
  resolutions?: Resolution[]
  /** Stop what is running, and also take back what it wrote until then. Any other new change gives `plan-stale`. */
  stop?: boolean
  /** Background jobs that may go on: all, or those with these labels. They neither refuse the restore nor are stopped. */
  leaveRunning?: boolean | string[]
  /** Send the rewound prompt again in the fork, with its images and files. */
  retry?: boolean
  /** For the model, with the fork's next prompt. By default a retry repeats the note that its turn had. */
  note?: string
  /** Tell the model what the dropped work did. A text stands in for the account that would be written. */
  account?: boolean | string
  /** Bring back the Git repository, if the plan offers that. */
  withRepository?: boolean
  /** Let a redo overwrite its conflicts, and any restore go ahead despite `otherProject` or `folderQuestion`. */
  force?: boolean
}

/** The browser's `apply` does not wait for remedies, and so lacks what `Remedied` has. */
export interface Applied extends Report, Partial<Remedied> {
  movedTo?: Plan['movedTo']
  blindSpots?: BlindSpot[]
  /** The conversation to show next: the fork, the branch, the source after a redo, or the same one. */
  session: string
  /** The whole rewound prompt or steering message, for the fork's composer. It is left out once it has been sent again. */
  prompt?: string
  /** Where to fetch the rewound prompt's images and files, if it has any. */
  attachments?: { session: string; turn: string }
  /** The prompt was sent again. A retry holds it back if the files are only partly restored. */
  retried?: boolean
  /** The agent has been told to put the rewound step's question or plan to the user again. */
  asksAgain?: true
  /** After a redo: the keys of the fork's turns whose work it took off the disk. They stay in that fork. */
  laterTurns?: string[]
  /** The Git repository is gone, was not asked for, and can still be brought back. */
  repository?: Plan['repository']
  /** The work that was not stopped, and may go on writing. */
  stillRunning?: Running[]
}

/** A restore that was typed. If it moves the page, its answer stays behind. */
export interface TypedRestore extends Applied {
  /** The lines of the answer that no banner has. */
  news: string[]
}

/** What the event `filesnap/restored` carries. */
export interface Restored extends Report {
  workspace: string
  /** The conversation that asked. */
  from: string
  /** The conversation that goes on. */
  session: string
}

export interface PromptAttachment {
  name: string
  /** Only an image has a media type. */
  mediaType?: string
  /** The content is missing if dsh no longer has the attachment, or if it is too large to pass on. */
  base64?: string
}
