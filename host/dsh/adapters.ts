import type { Languages } from '../support/languages.ts'
import type { Features } from './features.ts'
import type { Jobs } from './jobs.ts'
import type { Reads } from './reads.ts'
import type { Sessions } from './sessions.ts'

/** The views of dsh that the hooks share. They hide how its versions differ. */
export interface Adapters {
  features: Features
  sessions: Sessions
  jobs: Jobs
  reads: Reads
  languages: Languages
  warn(message: string): void
}
