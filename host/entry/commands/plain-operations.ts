// dsh logs a typed command's answer and uploads the log. So a command gets only the operations that are listed here, whose
// values hold no file's content and no command's output. One that needs another belongs in `quoting.ts`.
import type { Endpoints } from '../../../shared/rpc.ts'
import type { Header } from '../../dsh/harness.ts'
import type { Answers } from '../answers.ts'
import type { Operations } from '../../operations.ts'

type PlainEndpoint =
  | 'timeline'
  | 'plan'
  | 'mark'
  | 'exportRepository'
  | 'relink'
  | 'status'
  | 'doctor'
  | 'gc'
  | 'delete'
  | 'deleteStore'
  | 'lift'
  | 'purge'

type PlainMember =
  'restore' | 'previewedPlan' | 'latestPrompt' | 'changeOf' | 'compareTargets' | 'sessions' | 'proposedPurges'

export interface PlainOperations extends Pick<Operations, PlainMember> {
  answers: Pick<Answers, 'export' | 'exportPatches'>
  run<Name extends PlainEndpoint>(
    header: Header,
    name: Name,
    request: Endpoints[Name]['request'],
    signal?: AbortSignal,
  ): Promise<Endpoints[Name]['value']>
}
