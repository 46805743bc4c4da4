import type { Fact } from '../../refusal.ts'
import type { HolesOf } from '../templates.ts'
import { ARGUMENT_REFUSALS } from './arguments.ts'
import { BISECT_REFUSALS } from './bisect.ts'
import { FAILURES } from './failures.ts'
import { RESTORE_REFUSALS } from './restores.ts'
import { TARGET_REFUSALS } from './targets.ts'
import { UPKEEP_REFUSALS } from './upkeep.ts'

type Refusals = typeof ARGUMENT_REFUSALS &
  typeof TARGET_REFUSALS &
  typeof RESTORE_REFUSALS &
  typeof BISECT_REFUSALS &
  typeof UPKEEP_REFUSALS &
  typeof FAILURES

/** Every cause of a refusal, with its broad code and its words. */
export const REFUSALS: Refusals = {
  ...ARGUMENT_REFUSALS,
  ...TARGET_REFUSALS,
  ...RESTORE_REFUSALS,
  ...BISECT_REFUSALS,
  ...UPKEEP_REFUSALS,
  ...FAILURES,
}

export type RefusalReason = keyof Refusals

export type CodeOf<Reason extends RefusalReason> = Refusals[Reason]['code']

/** One for each hole in its sentences. */
export type FactsOf<Reason extends RefusalReason> = Record<HolesOf<Refusals[Reason]['en'][number]>, Fact>
