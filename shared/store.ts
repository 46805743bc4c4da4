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

/** The store's panel waits for the shares of conversations and files up to this many points. Beyond that they follow. */
export const QUICKLY_MEASURED_POINTS = 4000

/** The user is told once that a store has passed this size. */
export const LARGE_STORE_BYTES = 2 * 1024 ** 3

/** The file whose versions take most of the store, if one does. */
export const dominantFile = ({ largest, usage }: Status): wire.LargeFile | undefined =>
  largest.find(({ bytes }) => bytes > usage.diskBytes / 2)

export interface Finding extends wire.Finding {
  /** The turns that the finding's points belong to, as far as their conversations can be read. */
  turns?: { turn: number; title: string }[]
}

export interface Health extends wire.Health {
  findings: Finding[]
  /** The engine gave no answer, so nothing is known of the store. A finding says why. */
  unchecked?: boolean
}
