import type * as wire from './wire.ts'

export type { Coverage, LargeFile, Lifted, Relinked, Removal, WorkspaceUsage } from './wire.ts'

export interface SessionUsage extends wire.SessionUsage {
  title?: string
}

export interface Usage extends wire.Usage {
  sessions: SessionUsage[]
}

export interface Status extends wire.Status {
  usage: Usage
  /** The file that the plugin's settings go in. */
  settingsFile: string
}

export interface Finding extends wire.Finding {
  /** The turns that the finding's points belong to, as far as their conversations can be read. */
  turns?: { turn: number; title: string }[]
}

export interface Health extends wire.Health {
  findings: Finding[]
  /** The engine gave no answer, so nothing is known of the store. A finding says why. */
  unchecked?: boolean
}
