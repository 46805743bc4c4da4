import type { Filesnap } from './entry/service.ts'

export type * from '../shared/files.ts'
export type * from '../shared/plan.ts'
export type * from '../shared/refusal.ts'
export type * from '../shared/store.ts'
export type * from '../shared/timeline.ts'
export type { AgentOrId, Filesnap, Point } from './entry/service.ts'

declare module '@deepseek-ai/cordis' {
  interface Context {
    filesnap: Filesnap
  }
}

export const name = 'filesnap'
export { apply, inject } from './harness/mount.ts'
export { Settings as Config } from './settings.ts'
