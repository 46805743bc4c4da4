import type { UnrecordedTools } from './capture/unrecorded-tools.ts'
import type { Leases } from './capture/leases.ts'
import type { Notices } from './restore/notice.ts'
import type { Recorders } from './capture/recorders.ts'
import type { Engine } from './engine/engine.ts'
import type { Harness } from './dsh/harness.ts'
import type { Settings } from './settings.ts'
import type { Families } from './timeline/families.ts'
import type { Revisions } from './timeline/revisions.ts'

/** The parts of one loaded plugin. `index.ts` makes them. */
export interface Parts {
  settings: Settings
  harness: Harness
  engine: Engine
  leases: Leases
  unrecorded: UnrecordedTools
  recorders: Recorders
  notices: Notices
  families: Families
  revisions: Revisions
}
