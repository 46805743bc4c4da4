import type * as wire from './wire.ts'

export type { Coverage, Finding, Health, Removal } from './wire.ts'

export interface SessionUsage extends wire.SessionUsage {
  title?: string
}

export interface Usage extends wire.Usage {
  sessions: SessionUsage[]
}

export interface Status extends wire.FullStatus {
  usage: Usage
}
